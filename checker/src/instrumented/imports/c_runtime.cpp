// The harmless functions of glibc and libgcc. The commonest of them have hooks instead, in
// hooks/strings.cpp.
#include <dlfcn.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <cmath>
#include <csignal>
#include <cstdio>
#include <ctime>
#include <string>
#include <unordered_map>

#include "instrumented/imports/effects.hpp"
#include "instrumented/imports/formats.hpp"
#include "instrumented/imports/text_effects.hpp"
#include "instrumented/system/call.hpp"
#include "platform/runtime_libraries.hpp"

namespace fencepost::detail::instrumented {
namespace effects {
namespace {

using wide = wchar_t;
using enum values;

[[noreturn]] void refuse_on(const library_call& call, const char* what) {
  const ordinary_heap scope;
  refuse(std::string(call.name) + what);
}

// A model cannot read back what it prints there. Any other file would outlive the execution.
template <int At>
void console(const library_call& call) {
  const FILE* const stream = call.pointer<FILE>(At);
  if (stream != stdout && stream != stderr && stream != nullptr) {
    refuse_on(call, " on a stream other than stdout and stderr");
  }
}

void console_descriptor(const library_call& call) {
  if (call.number(0) != STDOUT_FILENO && call.number(0) != STDERR_FILENO) {
    refuse_on(call, " on a file other than stdout and stderr");
  }
}

void only_asks_for_locale(const library_call& call) {
  if (call.pointer(1) != nullptr) refuse_on(call, " to change the locale");
}

// With no state of the caller's, these functions use one that all threads share.
template <int At>
void shift_state(const library_call& call) {
  if (call.pointer(At) == nullptr) refuse_on(call, " without an mbstate_t");
  out<At, sizeof(std::mbstate_t)>(call);
}

void reads_multibyte(const library_call& call) {
  read_string(call.pointer(1), std::min<std::size_t>(call.size(2), MB_CUR_MAX));
}

void writes_multibyte(const library_call& call) {
  if (call.pointer(0) != nullptr) writes(call.pointer(0), MB_CUR_MAX);
}

void reads_items(const library_call& call) { reads(call.pointer(0), call.size(1) * call.size(2)); }

void sorts_items(const library_call& call) {
  if (call.size(1) > 1) writes(call.pointer(0), call.size(1) * call.size(2));
}

void writes_frames(const library_call& call) {
  writes(call.pointer(0), std::max(call.number(1), 0) * sizeof(void*));
}

void writes_sign_of_gamma(const library_call& /*call*/) { writes(&signgam, sizeof signgam); }

// The checker's own free() and realloc() end in these when the C library has called them.
void only_for_c_library(const library_call& call) {
  const std::uintptr_t from = this_thread().entry().return_address();
  if (platform::owner_of_code(from) != platform::library_kind::c_runtime) refuse_call(call);
}

// oneTBB loads its allocator at its first allocation, and uses malloc if that is not installed.
// Blocks from the model's heap are checked, and their addresses are the same in every execution.
void finds_no_allocator(const library_call& call) {
  const std::string_view path = call.pointer(0) != nullptr ? call.pointer(0) : "";
  if (!path.substr(path.rfind('/') + 1).starts_with("libtbbmalloc.so")) refuse_call(call);
  call.arguments.return_null_instead();
}

// No call of the loader in a model leaves an error, and an older one is not the model's.
void finds_no_error(const library_call& call) { call.arguments.return_null_instead(); }

constexpr std::size_t attributes = sizeof(pthread_attr_t);
constexpr std::size_t signals = sizeof(sigset_t);
// The registers, and whether a signal mask follows. A cancellation buffer has no room for one.
constexpr std::size_t jump_buffer = 68;

struct harmless_row {
  std::string_view names;  // separated by spaces
  call_effect effect;
};

// A function of <math.h> is listed without the suffix for its type.
constexpr std::string_view pure_mathematics =
    "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp10 exp2 "
    "expm1 fabs fdim finite floor fma fmax fmin fmod hypot ilogb isinf isnan j0 j1 jn ldexp llrint "
    "llround log log10 log1p log2 logb lrint lround nearbyint nextafter nextdown nexttoward nextup "
    "pow remainder rint round roundeven scalbln scalbn sin sinh sqrt tan tanh tgamma trunc y0 y1 "
    "yn cabs cacos cacosh carg casin casinh catan catanh ccos ccosh cexp cimag clog conj cpow "
    "cproj creal csin csinh csqrt ctan ctanh __finite __fpclassify __isinf __isnan __issignaling "
    "__signbit";

constexpr std::string_view character_classes =
    "isalnum isalpha isascii isblank iscntrl isdigit isgraph islower isprint ispunct isspace "
    "isupper isxdigit toascii tolower toupper iswalnum iswalpha iswblank iswcntrl iswctype "
    "iswdigit iswgraph iswlower iswprint iswpunct iswspace iswupper iswxdigit towctrans towlower "
    "towupper btowc wctob wcwidth __ctype_b_loc __ctype_tolower_loc __ctype_toupper_loc "
    "__ctype_get_mb_cur_max";

// A row for `name` also serves `name_l`, which takes a locale as its last argument.
constexpr harmless_row harmless_rows[]{
    // Numbers
    {pure_mathematics, no_effect},
    {"abs labs llabs imaxabs div ldiv lldiv imaxdiv ffs ffsl ffsll htonl htons ntohl ntohs "
     "fegetround",
     no_effect},
    {"frexp frexpf frexpl remquo remquof remquol modff lgamma_r lgammaf_r lgammal_r rand_r",
     out<0, 4>},
    {"modf", out<0, 8>},
    {"modfl", out<0, 16>},
    {"sincosf", all<out<0, 4>, out<1, 4>>},
    {"sincos", all<out<0, 8>, out<1, 8>>},
    {"sincosl", all<out<0, 16>, out<1, 16>>},
    {"lgamma lgammaf lgammal", writes_sign_of_gamma},
    {"nan nanf nanl", in_string<0>},
    {"erand48 jrand48 nrand48", out<0, 6>},
    {"__divmodti4 __udivmodti4", out<4, 16>},
    {"atof atoi atol atoll", reads_number<char>},
    {"strtod strtof strtold strtol strtoll strtoul strtoull strtoimax strtoumax strtoq strtouq",
     parses_number<char>},
    {"wcstod wcstof wcstold wcstol wcstoll wcstoul wcstoull wcstoimax wcstoumax",
     parses_number<wide>},

    // Bytes and strings
    {character_classes, no_effect},
    {"mempcpy __mempcpy __memcpy_chk __memmove_chk __mempcpy_chk",
     all<in_array<1, 2>, out_array<0, 2>>},
    {"bcopy", all<in_array<0, 2>, out_array<1, 2>>},
    {"memccpy", copies_to_character},
    {"__memset_chk", out_array<0, 2>},
    {"bzero explicit_bzero __explicit_bzero_chk", out_array<0, 1>},
    {"__memcmpeq", all<in_array<0, 2>, in_array<1, 2>>},
    {"memrchr", in_array<0, 2>},
    {"rawmemchr", finds_character<char, unlimited>},
    {"memmem", all<in_array<0, 1>, in_array<2, 3>>},
    {"__strcpy_chk __stpcpy_chk", copies_string<char>},
    {"stpncpy __stpncpy_chk __strncpy_chk", all<in_string<1, char, 2>, out_array<0, 2>>},
    {"strlcpy __strlcpy_chk", copies_what_fits<char>},
    {"__strcat_chk", appends_string<char>},
    {"__strncat_chk", appends_string<char, 2>},
    {"strlcat __strlcat_chk strxfrm", all<in_string<1>, out_array<0, 2>>},
    {"index rindex strchrnul basename wctype wctrans", in_string<0>},
    {"strcasecmp strcasestr strcoll strverscmp fnmatch", all<in_string<0>, in_string<1>>},
    {"strncasecmp", all<in_string<0, char, 2>, in_string<1, char, 2>>},
    {"strspn", spans_set<char, true>},
    {"strcspn strpbrk", spans_set<char, false>},
    {"strtok_r __strtok_r", cuts_token<char>},
    {"strsep", cuts_field},
    {"qsort qsort_r", sorts_items},
    // Only the comparison reads the items.
    {"bsearch", no_effect},

    // Wide strings
    {"wmemcpy wmemmove wmempcpy __wmemcpy_chk __wmemmove_chk __wmempcpy_chk",
     all<in_array<1, 2, wide>, out_array<0, 2, wide>>},
    {"wmemset __wmemset_chk", out_array<0, 2, wide>},
    {"wmemcmp", all<in_array<0, 2, wide>, in_array<1, 2, wide>>},
    {"wmemchr", finds_character<wide, 2>},
    {"wcslen wcschr wcschrnul wcsrchr", in_string<0, wide>},
    {"wcsnlen wcswidth", in_string<0, wide, 1>},
    {"wcscmp wcscasecmp wcscoll wcsstr", all<in_string<0, wide>, in_string<1, wide>>},
    {"wcsncmp wcsncasecmp", all<in_string<0, wide, 2>, in_string<1, wide, 2>>},
    {"wcscpy wcpcpy __wcscpy_chk __wcpcpy_chk", copies_string<wide>},
    {"wcsncpy wcpncpy __wcsncpy_chk __wcpncpy_chk",
     all<in_string<1, wide, 2>, out_array<0, 2, wide>>},
    {"wcscat __wcscat_chk", appends_string<wide>},
    {"wcsncat __wcsncat_chk", appends_string<wide, 2>},
    {"wcsxfrm", all<in_string<1, wide>, out_array<0, 2, wide>>},
    {"wcsspn", spans_set<wide, true>},
    {"wcscspn wcspbrk", spans_set<wide, false>},
    {"wcstok", cuts_token<wide>},
    {"mbstowcs __mbstowcs_chk", widens_string},
    {"wcstombs __wcstombs_chk", narrows_string},
    {"mbrtowc mbrtoc32", all<shift_state<3>, reads_multibyte, out<0, sizeof(wide)>>},
    {"wcrtomb c32rtomb __wcrtomb_chk", all<shift_state<2>, writes_multibyte>},
    {"mbsinit", in<0, sizeof(std::mbstate_t)>},

    // Formatting
    {"sprintf", prints_to_buffer<unlimited, 1, dots>},
    {"vsprintf", prints_to_buffer<unlimited, 1, list>},
    {"__sprintf_chk", prints_to_buffer<unlimited, 3, dots>},
    {"__vsprintf_chk", prints_to_buffer<unlimited, 3, list>},
    {"snprintf", prints_to_buffer<1, 2, dots>},
    {"vsnprintf", prints_to_buffer<1, 2, list>},
    {"__snprintf_chk", prints_to_buffer<1, 4, dots>},
    {"__vsnprintf_chk", prints_to_buffer<1, 4, list>},
    {"swprintf", prints_to_buffer<1, 2, dots, wide>},
    {"vswprintf", prints_to_buffer<1, 2, list, wide>},
    {"__swprintf_chk", prints_to_buffer<1, 4, dots, wide>},
    {"__vswprintf_chk", prints_to_buffer<1, 4, list, wide>},
    {"sscanf", scans<dots>},
    {"vsscanf", scans<list>},
    {"swscanf", scans<dots, wide>},
    {"vswscanf", scans<list, wide>},

    // Output
    {"printf", prints<0, dots>},
    {"vprintf", prints<0, list>},
    {"__printf_chk", prints<1, dots>},
    {"__vprintf_chk", prints<1, list>},
    {"fprintf", all<console<0>, prints<1, dots>>},
    {"vfprintf", all<console<0>, prints<1, list>>},
    {"__fprintf_chk", all<console<0>, prints<2, dots>>},
    {"__vfprintf_chk", all<console<0>, prints<2, list>>},
    {"dprintf", all<console_descriptor, prints<1, dots>>},
    {"vdprintf", all<console_descriptor, prints<1, list>>},
    {"wprintf", prints<0, dots, wide>},
    {"vwprintf", prints<0, list, wide>},
    {"fwprintf", all<console<0>, prints<1, dots, wide>>},
    {"vfwprintf", all<console<0>, prints<1, list, wide>>},
    {"putchar putchar_unlocked putwchar isatty fileno fileno_unlocked", no_effect},
    {"puts perror", in_string<0>},
    {"putc fputc putc_unlocked fputc_unlocked putwc fputwc", console<1>},
    {"fputs fputs_unlocked", all<console<1>, in_string<0>>},
    {"fputws", all<console<1>, in_string<0, wide>>},
    {"fwrite fwrite_unlocked", all<console<3>, reads_items>},
    {"fflush fflush_unlocked ferror clearerr __overflow", console<0>},

    // The calendar, the locale and messages
    {"difftime tzset localeconv nl_langinfo strerror strerrordesc_np strerrorname_np", no_effect},
    {"gmtime_r localtime_r", all<in<0, sizeof(std::time_t)>, out<1, sizeof(std::tm)>>},
    {"mktime timegm", out<0, sizeof(std::tm)>},
    {"asctime_r", all<in<0, sizeof(std::tm)>, out<1, 26>>},
    {"ctime_r", all<in<0, sizeof(std::time_t)>, out<1, 26>>},
    {"strftime", all<in_string<2>, in<3, sizeof(std::tm)>, out_array<0, 1>>},
    {"wcsftime", all<in_string<2, wide>, in<3, sizeof(std::tm)>, out_array<0, 1, wide>>},
    {"strptime", all<in_string<0>, in_string<1>, out<2, sizeof(std::tm)>>},
    {"strerror_r __xpg_strerror_r", out_array<1, 2>},
    {"setlocale", only_asks_for_locale},

    // What does not change while the process runs
    {"sysconf __sysconf getpagesize getauxval get_nprocs get_nprocs_conf get_phys_pages getpid "
     "getppid getuid geteuid getgid getegid gnu_get_libc_version sched_get_priority_max "
     "sched_get_priority_min __libc_current_sigrtmin __libc_current_sigrtmax pthread_equal "
     "thrd_equal",
     no_effect},
    {"getenv secure_getenv access", in_string<0>},
    {"getrlimit getrlimit64", out<1, sizeof(rlimit)>},
    {"uname", out<0, sizeof(utsname)>},
    {"gethostname", out_array<0, 1>},

    // Attribute objects and sets
    {"pthread_attr_init pthread_attr_destroy pthread_attr_setdetachstate pthread_attr_setguardsize "
     "pthread_attr_setinheritsched pthread_attr_setschedpolicy pthread_attr_setscope "
     "pthread_attr_setstack pthread_attr_setstacksize",
     out<0, attributes>},
    {"pthread_attr_setschedparam", all<in<1, 4>, out<0, attributes>>},
    {"pthread_attr_setaffinity_np", all<in_array<2, 1>, out<0, attributes>>},
    {"pthread_attr_getdetachstate pthread_attr_getinheritsched pthread_attr_getschedparam "
     "pthread_attr_getschedpolicy pthread_attr_getscope",
     all<in<0, attributes>, out<1, 4>>},
    {"pthread_attr_getguardsize pthread_attr_getstacksize", all<in<0, attributes>, out<1, 8>>},
    {"pthread_attr_getstack", all<in<0, attributes>, out<1, 8>, out<2, 8>>},
    {"pthread_attr_getaffinity_np", all<in<0, attributes>, out_array<2, 1>>},
    {"pthread_mutexattr_init pthread_mutexattr_destroy pthread_mutexattr_setprioceiling "
     "pthread_mutexattr_setprotocol pthread_mutexattr_setpshared pthread_mutexattr_setrobust "
     "pthread_mutexattr_settype pthread_condattr_init pthread_condattr_destroy "
     "pthread_condattr_setclock pthread_condattr_setpshared pthread_barrierattr_init "
     "pthread_barrierattr_destroy pthread_barrierattr_setpshared",
     out<0, 4>},
    {"pthread_mutexattr_getprioceiling pthread_mutexattr_getprotocol pthread_mutexattr_getpshared "
     "pthread_mutexattr_getrobust pthread_mutexattr_gettype pthread_condattr_getclock "
     "pthread_condattr_getpshared pthread_barrierattr_getpshared",
     all<in<0, 4>, out<1, 4>>},
    {"pthread_rwlockattr_init pthread_rwlockattr_destroy pthread_rwlockattr_setkind_np "
     "pthread_rwlockattr_setpshared",
     out<0, 8>},
    {"pthread_rwlockattr_getkind_np pthread_rwlockattr_getpshared", all<in<0, 8>, out<1, 4>>},
    {"sigemptyset sigfillset sigaddset sigdelset", out<0, signals>},
    {"sigismember sigisemptyset", in<0, signals>},
    {"sigandset sigorset", all<in<1, signals>, in<2, signals>, out<0, signals>>},
    {"__sched_cpucount", in_array<1, 0>},

    // What compiled code relies on
    {"__errno_location __tls_get_addr __stack_chk_fail __chk_fail __fdelt_chk dl_iterate_phdr",
     no_effect},
    {"getcontext makecontext setcontext swapcontext", switch_context},
    {"setjmp _setjmp __sigsetjmp", out<0, jump_buffer>},
    {"longjmp _longjmp siglongjmp __longjmp_chk", in<0, jump_buffer>},
    {"backtrace", writes_frames},
    {"dladdr", out<1, sizeof(Dl_info)>},
    {"dlopen", finds_no_allocator},
    {"dlerror", finds_no_error},
    {"__libc_malloc __libc_calloc __libc_realloc __libc_memalign __libc_free", only_for_c_library},

    // The checker reports a process that ends in the middle of a search.
    {"abort raise __assert_perror_fail", no_effect},
};

using effect_map = std::unordered_map<std::string_view, call_effect>;

const effect_map& harmless_c_functions() {
  static constinit effect_map* by_name = nullptr;
  if (by_name != nullptr) return *by_name;
  by_name = new effect_map(1024);
  for (const auto& [names, effect] : harmless_rows) {
    for (std::size_t start = 0; start < names.size();) {
      const std::size_t end = std::min(names.find(' ', start), names.size());
      by_name->emplace(names.substr(start, end - start), effect);
      start = end + 1;
    }
  }
  return *by_name;
}

bool is_word_in(std::string_view words, std::string_view name) {
  for (std::size_t at = words.find(name); at != words.npos; at = words.find(name, at + 1)) {
    const std::size_t end = at + name.size();
    if ((at == 0 || words[at - 1] == ' ') && (end == words.size() || words[end] == ' '))
      return true;
  }
  return false;
}

// Such as __udivti3, __popcountdi2 and __floattidf.
bool is_compilers_arithmetic(std::string_view name, std::string_view version) {
  return version.starts_with("GCC_") && name.starts_with("__") &&
         (name.ends_with('2') || name.ends_with('3') || name.starts_with("__fix") ||
          name.starts_with("__float"));
}

// Takes off what tells apart the editions of one function, as in __isoc99_sscanf and __strtod_l.
std::string_view listed_name(std::string_view name) {
  for (const std::string_view edition : {"__isoc99_", "__isoc23_"}) {
    if (name.starts_with(edition)) name.remove_prefix(edition.size());
  }
  if (!name.ends_with("_l")) return name;
  name.remove_suffix(2);
  return name.starts_with("__") ? name.substr(2) : name;
}

}  // namespace
}  // namespace effects

call_effect effect_in_c_runtime(std::string_view name, std::string_view version) {
  const auto& listed = effects::harmless_c_functions();
  if (const auto row = listed.find(effects::listed_name(name)); row != listed.end()) {
    return row->second;
  }
  const bool is_mathematics =
      (name.ends_with('f') || name.ends_with('l')) &&
      effects::is_word_in(effects::pure_mathematics, name.substr(0, name.size() - 1));
  return is_mathematics || name.starts_with("_Unwind_") || name == "__gcc_personality_v0" ||
                 effects::is_compilers_arithmetic(name, version)
             ? no_effect
             : refuse_call;
}

bool is_harmless_in_cxx_runtime(std::string_view name) {
  return effects::is_word_in(
      "newlocale __newlocale __duplocale freelocale __freelocale uselocale __uselocale fesetround "
      "gettext dgettext mbrtowc wcrtomb mbsrtowcs mbsnrtowcs wcsnrtombs",
      name);
}

}  // namespace fencepost::detail::instrumented
