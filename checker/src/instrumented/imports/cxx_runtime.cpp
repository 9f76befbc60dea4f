// The compiled functions of libstdc++ and libfmt. They are harmless as a class, since their own
// calls of the C library are watched too. This lists the exceptions, and the accesses that matter
// most among those that they make themselves.
#include <iostream>
#include <map>
#include <sstream>
#include <string>
#include <thread>

#include "instrumented/imports/effects.hpp"
#include "instrumented/machine_code/users_objects.hpp"

namespace fencepost::detail::instrumented {
namespace effects {
namespace {

// Any use of a stream changes its state and its buffer. Threads may share the standard ones.
template <class Stream>
void uses_stream(const library_call& call) {
  using character = typename Stream::char_type;
  const std::basic_ios<character>& state = *call.pointer<Stream>(0);
  const std::basic_streambuf<character>* const buffer = state.rdbuf();
  const std::initializer_list<const std::ios_base*> standard{&std::cout,  &std::cerr,  &std::clog,
                                                             &std::wcout, &std::wcerr, &std::wclog};
  if (std::ranges::count(standard, &state) == 0) writes(&state, sizeof state);
  if (buffer == nullptr || in_runtime_library(buffer)) return;
  using string_buffer = std::basic_stringbuf<character>;
  // typeid would crash on a buffer of the user's that was built without type information.
  static constinit const string_buffer* example = nullptr;
  if (example == nullptr) {
    const ordinary_heap scope;
    example = new string_buffer();
  }
  const auto table_of = [](const void* object) { return *static_cast<const void* const*>(object); };
  writes(buffer, table_of(buffer) == table_of(example) ? sizeof(string_buffer) : sizeof *buffer);
}

// A step of a std::map's iterator. Rebalancing may change any link that it follows, and counts as a
// write of the tree's header: see hooks/containers.cpp.
void steps_through_tree(const library_call& call) {
  constexpr int deepest = 128;
  const auto* node = call.pointer<const std::_Rb_tree_node_base>(0);
  reads(node, sizeof *node);
  for (int depth = 0; depth < deepest && node->_M_parent != nullptr; ++depth) {
    if (node->_M_color == std::_S_red && node->_M_parent->_M_parent == node) {
      return reads(node, sizeof *node);
    }
    node = node->_M_parent;
  }
}

// std::thread::join clears the object only once the thread has ended, which may read it till then.
void joins_thread_object(const library_call& call) {
  const auto* const joined = call.pointer<const std::thread>(0);
  reads(joined, sizeof *joined);
  this_thread().cleared_by_join = joined->joinable() ? joined : nullptr;
}

// The characters from the first argument up to the second.
template <void (*Access)(const void*, std::size_t)>
void uses_range(const library_call& call) {
  if (call.pointer(1) > call.pointer(0)) Access(call.pointer(0), call.pointer(1) - call.pointer(0));
}

template <std::size_t Size>
constexpr call_effect parses = all<uses_range<reads>, out<2, Size>>;

constexpr call_effect output = uses_stream<std::ostream>;
constexpr call_effect input = uses_stream<std::istream>;

template <std::size_t Size>
constexpr call_effect extracts = all<input, out<1, Size>>;

// The place and length of the characters, without those that are stored in the string itself.
constexpr std::size_t string_header = 2 * sizeof(void*);
constexpr std::size_t stream_pointers = 7 * sizeof(void*);

struct prefix_row {
  std::string_view prefix;  // of the mangled name
  call_effect effect;
};

// The first row that matches counts.
constexpr prefix_row cxx_rows[]{
    // These have a state that the whole process shares, or one that no hook sees.
    {"_ZNSt13random_device", refuse_call},
    {"_ZNSt6locale6global", refuse_call},
    {"_ZNSt8ios_base6xalloc", refuse_call},
    {"_ZNSt3pmr20set_default_resource", refuse_call},
    {"_ZSt13set_terminate", refuse_call},
    {"_ZSt14set_unexpected", refuse_call},
    {"_ZSt15set_new_handler", refuse_call},
    {"_ZN9__gnu_cxx12__atomic_add", refuse_call},
    {"_ZN9__gnu_cxx18__exchange_and_add", refuse_call},
    {"_ZN9__gnu_cxx17__pool_alloc_base", refuse_call},
    {"_ZN9__gnu_cxx6__poolI", refuse_call},
    {"_ZN9__gnu_cxx9free_list", refuse_call},

    {"_ZNSols", output},
    {"_ZNSo9_M_insert", output},
    {"_ZNSo3put", output},
    {"_ZNSo5flush", output},
    {"_ZNSo5seekp", output},
    {"_ZNSo5tellp", output},
    {"_ZNSo5write", all<output, in_array<1, 2>>},
    {"_ZSt16__ostream_insertIc", all<output, in_array<1, 2>>},
    {"_ZSt4endlIc", output},
    {"_ZStlsISt11char_traitsIcEERSt13basic_ostream", output},
    {"_ZStlsIcSt11char_traitsIcESaIcEERSt13basic_ostream", all<output, in<1, string_header>>},
    {"_ZNSt13basic_ostreamIwSt11char_traitsIwEEls", uses_stream<std::wostream>},
    {"_ZNSt13basic_ostreamIwSt11char_traitsIwEE9_M_insert", uses_stream<std::wostream>},
    {"_ZSt16__ostream_insertIw", uses_stream<std::wostream>},

    {"_ZNSirsERs", extracts<2>},
    {"_ZNSirsERi", extracts<4>},
    {"_ZNSi10_M_extractIb", extracts<1>},
    {"_ZNSi10_M_extractIt", extracts<2>},
    {"_ZNSi10_M_extractIj", extracts<4>},
    {"_ZNSi10_M_extractIf", extracts<4>},
    {"_ZNSi10_M_extractIe", extracts<16>},
    {"_ZNSi10_M_extractI", extracts<8>},
    {"_ZNSirsERb", extracts<1>},
    {"_ZNSirsERt", extracts<2>},
    {"_ZNSirsERj", extracts<4>},
    {"_ZNSirsERf", extracts<4>},
    {"_ZNSirsERe", extracts<16>},
    {"_ZNSirsER", extracts<8>},
    {"_ZNSirs", input},
    {"_ZNSi3get", input},
    {"_ZNSi4peek", input},
    {"_ZNSi4read", input},
    {"_ZNSi5seekg", input},
    {"_ZNSi6ignore", input},
    {"_ZNSi7getline", input},
    {"_ZStrsIcSt11char_traitsIcEERSt13basic_istreamIT_T0_ES6_RS3_", extracts<1>},
    {"_ZStrsIcSt11char_traitsIcESaIcEERSt13basic_istreamIT_T0_ES7_RNSt7__cxx11",
     extracts<sizeof(std::string)>},
    {"_ZSt7getlineIcSt11char_traitsIcESaIcEERSt13basic_istreamIT_T0_ES7_RNSt7__cxx11",
     extracts<sizeof(std::string)>},

    // str() returns its string through the first argument. Each stream has its buffer at an offset.
    {"_ZNKSt7__cxx1115basic_stringbufIcSt11char_traitsIcESaIcEE3strEv", in<1, stream_pointers>},
    {"_ZNKSt7__cxx1119basic_ostringstreamIcSt11char_traitsIcESaIcEE3strEv",
     in<1, sizeof(void*) + stream_pointers>},
    {"_ZNKSt7__cxx1118basic_stringstreamIcSt11char_traitsIcESaIcEE3strEv",
     in<1, 3 * sizeof(void*) + stream_pointers>},

    {"_ZSt8to_chars", uses_range<writes>},
    {"_ZSt10from_charsPKcS0_Rf", parses<sizeof(float)>},
    {"_ZSt10from_charsPKcS0_Rd", parses<sizeof(double)>},
    {"_ZSt10from_charsPKcS0_Re", parses<sizeof(long double)>},

    // Every call of a memory resource reads its first word.
    {"_ZNSt3pmr28unsynchronized_pool_resource", out<0, sizeof(void*)>},
    {"_ZNSt3pmr25monotonic_buffer_resource", out<0, sizeof(void*)>},

    {"_ZSt18_Rb_tree_increment", steps_through_tree},
    {"_ZSt18_Rb_tree_decrement", steps_through_tree},
    {"_ZNSt6thread4join", joins_thread_object},
    {"_ZNSt6thread6detach", out<0, sizeof(std::thread)>},
    {"__dynamic_cast", in<0, sizeof(void*)>},
    {"_ZSt11_Hash_bytes", in_array<0, 1>},
    // They are const, but store the size at which the table next grows.
    {"_ZNKSt8__detail20_Prime_rehash_policy", out<0, 16>},
};

// Code that is compiled as C++17 or earlier calls these members of std::string in the library.
call_effect effect_on_string(std::string_view member, bool is_const) {
  const auto is_one_of = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::any_of(names, [&](auto name) { return member.starts_with(name); });
  };
  // These return an object through their first argument.
  if (is_one_of({"6substr", "6rbegin", "4rend", "7crbegin", "5crend", "13get_allocator"})) {
    return in<1, string_header>;
  }
  if (is_const) return in<0, string_header>;
  if (is_one_of({"4swap", "aSEOS4_", "C1EOS4_", "C2EOS4_"})) {
    return all<out<0, sizeof(std::string)>, out<1, sizeof(std::string)>>;
  }
  if (is_one_of({"9_M_assign", "aSERKS4_", "C1ERKS4_", "C2ERKS4_"})) {
    return all<out<0, sizeof(std::string)>, in<1, string_header>>;
  }
  if (is_one_of({"C1",
                 "C2",
                 "D1",
                 "D2",
                 "aS",
                 "pL",
                 "5clear",
                 "5erase",
                 "6append",
                 "6assign",
                 "6insert",
                 "6resize",
                 "7replace",
                 "7reserve",
                 "8pop_back",
                 "8_M_erase",
                 "9push_back",
                 "9_M_append",
                 "9_M_mutate",
                 "10_M_replace",
                 "12_M_construct",
                 "13shrink_to_fit",
                 "14_M_replace_aux"})) {
    return out<0, sizeof(std::string)>;
  }
  return is_one_of({"ix", "2at", "3end", "4back", "4data", "5begin", "5front"})
             ? in<0, string_header>
             : no_effect;
}

}  // namespace
}  // namespace effects

call_effect effect_in_cxx_runtime(std::string_view name) {
  for (const auto& [prefix, effect] : effects::cxx_rows) {
    if (name.starts_with(prefix)) return effect;
  }
  constexpr std::string_view string = "St7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE";
  const bool is_const = name.starts_with("_ZNK");
  if (!name.starts_with("_ZN")) return no_effect;
  name.remove_prefix(is_const ? 4 : 3);
  return name.starts_with(string) ? effects::effect_on_string(name.substr(string.size()), is_const)
                                  : no_effect;
}

}  // namespace fencepost::detail::instrumented
