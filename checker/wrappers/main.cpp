// fencepost-cc and fencepost-c++: run the real compiler with the flags that make a program's own
// tests into models. docs/existing-tests.md is their reference.
#include <cstdio>
#include <exception>

#include "compiler.hpp"
#include "installation.hpp"
#include "object_file.hpp"
#include "request.hpp"
#include "settings.hpp"

namespace fencepost::wrapper {
namespace {

words listed(std::string_view setting) { return split(setting, ';'); }

// These go before the build's own, since the prelude must come before any header that it forces.
words header_flags(const request& asked, const installation& own) {
  words flags{"-isystem", own.includes.front() + "/fencepost/assert"};
  for (const std::string& folder : own.includes) {
    // To name this one would put it before the folders of the C++ library.
    if (folder != "/usr/include") append(flags, {"-isystem", folder});
  }
  append(flags, {"-include", "fencepost/instrumented/prelude.h", "-DFENCEPOST_INSTRUMENTED"});
  // Preprocessed text that is not for a compiler should hold nothing of ours.
  if (asked.makes != product::preprocessed || asked.output.ends_with(".i") ||
      asked.output.ends_with(".ii")) {
    flags.emplace_back("-DFENCEPOST_MARK_OBJECT");
  }
  return flags;
}

words hook_flags(const request& asked, const installation& own, bool is_clang) {
  words flags = listed(settings::common_flags);
  append(flags, listed(is_clang ? settings::clang_flags : settings::gcc_flags));
  // What these say depends on the optimiser, so our flags could make a build's -Werror fail.
  if (!is_clang) {
    append(flags, {"-Wno-inline", "-Wno-maybe-uninitialized", "-Wno-array-bounds",
                   "-Wno-stringop-overflow", "-Wno-stringop-overread"});
  }
  if (!asked.links()) return flags;
  // The same command must not link the sanitizer's runtime. GCC has no flag for that, so a specs
  // file gives -fsanitize=thread to the compiler proper alone.
  if (is_clang) {
    flags.emplace_back("-fno-sanitize-link-runtime");
  } else {
    std::erase(flags, "-fsanitize=thread");
    flags.push_back("-specs=" + own.libraries + "/fencepost.specs");
  }
  return flags;
}

words link_flags(const request& asked, const installation& own) {
  if (asked.makes > product::shared_library) return {};
  words flags = listed(settings::link_flags);
  if (asked.makes == product::shared_library) return flags;
  append(flags, listed(settings::program_link_flags));
  append(flags, {"-x", "none", "-Wl,--no-whole-archive,-Bdynamic,--as-needed"});
  // The linker takes the main of hooked_main only if the program has none.
  for (const char* name : {"program", "hooked_main", "hooked"}) {
    flags.push_back(own.libraries + "/libfencepost_" + name + ".a");
  }
  append(flags, listed(settings::libraries));
  return flags;
}

words arguments_for(const compiler& real, const words& given) {
  const request asked(given);
  if (!asked.has_input) return asked.arguments;
  const installation own;
  if (asked.links()) {
    for (const std::string& file : asked.object_files) require_our_flags(file);
  }
  words all = asked.arguments;
  if (asked.has_sources) {
    const bool is_clang = real.is_clang();
    const auto quiet_if_unused = [&](words flags) {
      if (!is_clang) return flags;
      flags.insert(flags.begin(), "--start-no-unused-arguments");
      flags.emplace_back("--end-no-unused-arguments");
      return flags;
    };
    all = quiet_if_unused(header_flags(asked, own));
    append(all, asked.arguments);
    append(all, quiet_if_unused(hook_flags(asked, own, is_clang)));
  }
  append(all, link_flags(asked, own));
  return all;
}

}  // namespace

}  // namespace fencepost::wrapper

int main(int argc, char** argv) {
  using namespace fencepost::wrapper;
  constexpr std::string_view name = FENCEPOST_WRAPPER_NAME;
  try {
    const compiler real(name.ends_with("++"));
    real.run(arguments_for(real, {argv + 1, argv + argc}));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s: error: %s.\n", name.data(), error.what());
    return 1;
  }
}
