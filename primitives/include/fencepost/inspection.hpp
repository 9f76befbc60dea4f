// Exports a runtime's globals and bitmaps by name, for fencepost-inspect to read from outside the
// process or from its core file. docs/inspect.md gives the format.
//
//   fencepost::inspection_table table;
//   table.add_colour_state(colours);
//   table.add_global("bytes_moved", bytes_moved);
//   table.add_bitmap("marks", marks);
//   table.publish();
//
// One thread at a time may use a table. It holds addresses, so whatever it names must outlive it:
// declare it last. Exporting costs the runtime nothing afterwards.
//
// The reader is another process, which no model can hold. So this header is not on the seam, and
// its few atomic operations are sequentially consistent.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include <fencepost/failure.hpp>
#include <fencepost/fallible/interner.hpp>
#include <fencepost/fallible/vector.hpp>
#include <fencepost/heap_region.hpp>

namespace fencepost::inspection {

inline constexpr std::string_view symbol = "fencepost_inspection";
inline constexpr std::array<char, 8> magic{'F', 'E', 'N', 'C', 'E', 'P', 'S', 'T'};
inline constexpr std::uint64_t version = 1;

inline constexpr std::size_t most_entries = 65'536;  // globals, and bitmaps
inline constexpr std::size_t longest_name = 255;     // in bytes

// `anchor` and `fact` are the only layouts that a reader knows. It learns the rest from the facts.
struct anchor {
  std::array<char, 8> magic;
  std::uint64_t version;
  std::atomic<std::uint64_t> revision;  // changes before a table's memory is given up
  std::atomic<std::uint64_t> facts;     // the address of the first, or 0 if nothing is published
};

// A run of these ends with an empty key.
struct fact {
  std::array<char, 24> key;
  std::uint64_t value;
};

}  // namespace fencepost::inspection

extern "C" {
[[gnu::used,
  gnu::visibility("default")]] inline constinit fencepost::inspection::anchor fencepost_inspection{
    fencepost::inspection::magic, fencepost::inspection::version, 0, 0};
}

namespace fencepost {

// Each add_* throws std::invalid_argument for a name that is empty, too long or taken, and
// std::logic_error while the table is published. If memory runs out it throws std::bad_alloc, where
// its try_ form returns false. A call that fails adds nothing.
class inspection_table {
 public:
  inspection_table() = default;
  inspection_table(const inspection_table&) = delete;
  inspection_table& operator=(const inspection_table&) = delete;
  ~inspection_table() { withdraw(); }

  // An integer, bool or enumeration, bare or in an atomic or a cell. It is read where it lies.
  //
  // It may have one `guard`: a counter that is odd while the variable changes, and higher
  // afterwards. Globals that share one are reported as they all stood at one moment, or not at all.
  template <class Variable, class... Counter>
  void add_global(std::string_view name, const Variable& variable, const Counter&... guard) {
    require_memory(try_add_global(name, variable, guard...));
  }

  template <class Variable, class... Counter>
  [[nodiscard]] bool try_add_global(std::string_view name, const Variable& variable,
                                    const Counter&... guard) {
    static_assert(sizeof...(Counter) <= 1, "a global has at most one guard");
    static_assert(((sizeof(Counter) == 4 || sizeof(Counter) == 8) && ...),
                  "a guard has 32 or 64 bits");
    return try_add(globals_, name,
                   {.address = address_of(&variable),
                    .guard = (address_of(&guard) + ... + 0),
                    .guard_bytes = (sizeof(Counter) + ... + 0),
                    .type_text = type_of<Variable>()});
  }

  // A temporary would be gone before anybody read it: use add_constant.
  template <class Variable, class... Counter>
  void add_global(std::string_view, const Variable&&, const Counter&...) = delete;
  template <class Variable, class... Counter>
  bool try_add_global(std::string_view, const Variable&&, const Counter&...) = delete;

  // The ten globals of a colour_state, guarded by its flip counter.
  template <class ColourState>
  void add_colour_state(const ColourState& state) {
    require_memory(try_add_colour_state(state));
  }

  template <class ColourState>
  [[nodiscard]] bool try_add_colour_state(const ColourState& state) {
    const auto [counter, globals] = state.exported();
    std::size_t length = 0;
    for (const auto& global : globals) {
      check_name(global.name, globals.size());
      length += std::string_view(global.name).size();
    }
    bool added = names_.try_reserve(globals.size(), length) && globals_.try_reserve(globals.size());
    for (const auto& global : globals) {
      added = added && try_add(globals_, global.name,
                               {.address = address_of(global.address),
                                .guard = address_of(counter.address),
                                .guard_bytes = counter.size,
                                .type_text = integer_type(false, global.size)});
    }
    return added;
  }

  template <class Value>
  void add_constant(std::string_view name, Value value) {
    require_memory(try_add_constant(name, value));
  }

  template <class Value>
  [[nodiscard]] bool try_add_constant(std::string_view name, Value value) {
    // Its own bytes come first, in either byte order.
    const std::size_t shift = std::endian::native == std::endian::big ? 64 - 8 * sizeof(Value) : 0;
    return try_add(
        globals_, name,
        {.type_text = type_of<Value>(), .constant = static_cast<std::uint64_t>(value) << shift});
  }

  // A tricolour_bitmap or a mark_bitmap. `starts` names a mark_bitmap, added earlier, which has a
  // bit set wherever a live object starts; with it a reader can tell white from free space.
  template <class Bitmap>
  void add_bitmap(std::string_view name, const Bitmap& bitmap, std::string_view starts = {}) {
    require_memory(try_add_bitmap(name, bitmap, starts));
  }

  template <class Bitmap>
  [[nodiscard]] bool try_add_bitmap(std::string_view name, const Bitmap& bitmap,
                                    std::string_view starts = {}) {
    if constexpr (requires { bitmap.view().word_address(0); }) {
      return try_add_words(name, {"tricolour"}, bitmap.region(), bitmap.view().word_address(0),
                           starts);
    } else {
      static_assert(
          requires { bitmap.is_marked(0); }, "use a tricolour_bitmap or a mark_bitmap");
      return try_add_words(name, {"mark"}, bitmap.region(), address_of(bitmap.words_address()),
                           starts);
    }
  }

  // Makes this the process's table, in place of any other.
  void publish() noexcept {
    withdraw();
    fill_in_addresses();
    facts_ = {{
        {{"global.entries"}, address_of(globals_.begin())},
        {{"global.count"}, globals_.size()},
        {{"global.stride"}, sizeof(global_entry)},
        {{"global.name"}, offsetof(global_entry, name)},
        {{"global.type"}, offsetof(global_entry, type)},
        {{"global.address"}, offsetof(global_entry, address)},
        {{"global.guard"}, offsetof(global_entry, guard)},
        {{"global.guard_bytes"}, offsetof(global_entry, guard_bytes)},
        {{"bitmap.entries"}, address_of(bitmaps_.begin())},
        {{"bitmap.count"}, bitmaps_.size()},
        {{"bitmap.stride"}, sizeof(bitmap_entry)},
        {{"bitmap.name"}, offsetof(bitmap_entry, name)},
        {{"bitmap.encoding"}, offsetof(bitmap_entry, encoding)},
        {{"bitmap.words"}, offsetof(bitmap_entry, words)},
        {{"bitmap.begin"}, offsetof(bitmap_entry, begin)},
        {{"bitmap.bytes"}, offsetof(bitmap_entry, bytes)},
        {{"bitmap.granule_bytes"}, offsetof(bitmap_entry, granule_bytes)},
        {{"bitmap.starts"}, offsetof(bitmap_entry, starts)},
        {},
    }};
    published_ = true;
    fencepost_inspection.facts = address_of(facts_.data());
  }

  // Afterwards more may be added, and what was named may be destroyed.
  void withdraw() noexcept {
    if (!published_) return;
    std::uint64_t own = address_of(facts_.data());
    fencepost_inspection.facts.compare_exchange_strong(own, 0);
    // Even if another table has taken over, a reader may still be inside this one.
    ++fencepost_inspection.revision;
    published_ = false;
  }

 private:
  // Text is copied into the entries, because a core file leaves read-only data out.
  using short_text = std::array<char, 16>;

  // A reader knows the members before `name_number`. Those that point into this table are filled
  // in when it is published, since their targets move while it grows.
  struct global_entry {
    std::uint64_t name = 0, type = 0, address = 0, guard = 0, guard_bytes = 0;
    std::size_t name_number = 0;
    short_text type_text{};
    std::optional<std::uint64_t> constant{};
  };

  struct bitmap_entry {
    std::uint64_t name = 0, encoding = 0, words = 0, begin = 0, bytes = 0, granule_bytes = 0;
    std::uint64_t starts = 0;
    std::size_t name_number = 0;
    short_text encoding_text{};
    std::optional<std::size_t> starts_number{};
  };

  static void require_memory(bool had_enough) {
    if (!had_enough) detail::fail_for_memory();
  }

  static std::uint64_t address_of(const void* object) noexcept {
    return reinterpret_cast<std::uintptr_t>(object);
  }

  static short_text integer_type(bool is_signed, std::size_t bytes) noexcept {
    short_text text{is_signed ? 'i' : 'u'};
    std::to_chars(&text[1], &text.back(), 8 * bytes);
    return text;
  }

  template <class Variable>
  static short_text type_of() noexcept {
    if constexpr (requires(const Variable& variable) { variable.load(); }) {
      return held_type<Variable, decltype(std::declval<const Variable&>().load())>();
    } else if constexpr (requires(const Variable& variable) { variable.get(); }) {
      return held_type<Variable, decltype(std::declval<const Variable&>().get())>();
    } else if constexpr (std::is_enum_v<Variable>) {
      return type_of<std::underlying_type_t<Variable>>();
    } else {
      static_assert(std::is_integral_v<Variable> && sizeof(Variable) <= 8,
                    "a global is an integer, a bool or an enumeration of up to 8 bytes");
      return integer_type(std::is_signed_v<Variable>, sizeof(Variable));
    }
  }

  template <class Wrapper, class Value>
  static short_text held_type() noexcept {
    static_assert(sizeof(Wrapper) == sizeof(Value), "the wrapper must hold nothing but its value");
    return type_of<Value>();
  }

  bool try_add_words(std::string_view name, short_text encoding, const heap_region& region,
                     std::uint64_t words, std::string_view starts) {
    const std::optional<std::size_t> starts_number = names_.find(starts);
    const auto holds_starts = [&](const bitmap_entry& other) {
      return other.name_number == starts_number && other.encoding_text == short_text{"mark"};
    };
    if (!starts.empty() && std::none_of(bitmaps_.begin(), bitmaps_.end(), holds_starts)) {
      detail::fail<std::invalid_argument>("inspection table: no mark_bitmap has been added as '" +
                                          std::string(starts) + "'");
    }
    return try_add(bitmaps_, name,
                   {.words = words,
                    .begin = region.begin(),
                    .bytes = region.end() - region.begin(),
                    .granule_bytes = region.granule_bytes(),
                    .encoding_text = encoding,
                    .starts_number = starts_number});
  }

  template <class Entry>
  bool try_add(fallible::vector<Entry>& entries, std::string_view name, Entry entry) {
    check_name(name, 1);
    if (!entries.try_reserve(1)) return false;
    const std::optional<std::size_t> number = names_.try_add(name);
    if (!number) return false;
    entry.name_number = *number;
    entries.push_back(entry);
    return true;
  }

  // It is one of `count` names that are about to be added.
  void check_name(std::string_view name, std::size_t count) const {
    const auto about = [&](const char* fault) {
      return "inspection table: '" + std::string(name) + "' " + fault;
    };
    if (published_) detail::fail<std::logic_error>(about("was added after publish()"));
    if (name.empty() || name.size() > inspection::longest_name ||
        name.find('\0') != std::string_view::npos) {
      detail::fail<std::invalid_argument>(about("must have 1 to 255 bytes, none of them zero"));
    }
    if (names_.size() + count > inspection::most_entries) {
      detail::fail<std::length_error>(about("does not fit: a table holds 65,536 entries"));
    }
    if (names_.find(name)) detail::fail<std::invalid_argument>(about("has been added already"));
  }

  void fill_in_addresses() noexcept {
    const auto name_at = [&](std::size_t number) { return address_of(names_[number].data()); };
    for (global_entry& global : globals_) {
      global.name = name_at(global.name_number);
      global.type = address_of(global.type_text.data());
      if (global.constant) global.address = address_of(&*global.constant);
    }
    for (bitmap_entry& bitmap : bitmaps_) {
      bitmap.name = name_at(bitmap.name_number);
      bitmap.encoding = address_of(bitmap.encoding_text.data());
      if (bitmap.starts_number) bitmap.starts = name_at(*bitmap.starts_number);
    }
  }

  fallible::interner names_;
  fallible::vector<global_entry> globals_;
  fallible::vector<bitmap_entry> bitmaps_;
  std::array<inspection::fact, 19> facts_{};
  bool published_ = false;
};

}  // namespace fencepost
