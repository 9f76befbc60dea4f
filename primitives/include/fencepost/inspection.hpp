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

#include <array>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <set>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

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
// std::logic_error while the table is published.
class inspection_table {
 public:
  inspection_table() = default;
  inspection_table(const inspection_table&) = delete;
  inspection_table& operator=(const inspection_table&) = delete;
  ~inspection_table() { withdraw(); }

  // An integer, bool or enumeration, bare or in an atomic or a cell. It is read where it lies.
  template <class Variable>
  void add_global(std::string_view name, const Variable& variable) {
    globals_.push_back({claim(name), type_of<Variable>(), address_of(&variable), 0, 0});
  }

  // `guard` is a counter that is odd while the variable changes, and higher afterwards. Globals
  // that share one are reported as they all stood at one moment, or not at all.
  template <class Variable, class Counter>
  void add_global(std::string_view name, const Variable& variable, const Counter& guard) {
    static_assert(sizeof(Counter) == 4 || sizeof(Counter) == 8, "a guard has 32 or 64 bits");
    globals_.push_back({claim(name), type_of<Variable>(), address_of(&variable), address_of(&guard),
                        sizeof(Counter)});
  }

  // A temporary would be gone before anybody read it: use add_constant.
  template <class Variable, class... Counter>
  void add_global(std::string_view, const Variable&&, const Counter&...) = delete;

  // The ten globals of a colour_state, guarded by its flip counter.
  template <class ColourState>
  void add_colour_state(const ColourState& state) {
    const auto [counter, globals] = state.exported();
    for (const auto& global : globals) {
      globals_.push_back({claim(global.name), text("u" + std::to_string(8 * global.size)),
                          address_of(global.address), address_of(counter.address), counter.size});
    }
  }

  template <class Value>
  void add_constant(std::string_view name, Value value) {
    std::uint64_t& copy = constants_.emplace_back(static_cast<std::uint64_t>(value));
    const std::size_t skipped = std::endian::native == std::endian::big ? 8 - sizeof(Value) : 0;
    globals_.push_back({claim(name), type_of<Value>(), address_of(&copy) + skipped, 0, 0});
  }

  // A tricolour_bitmap or a mark_bitmap. `starts` names a mark_bitmap, added earlier, which has a
  // bit set wherever a live object starts; with it a reader can tell white from free space.
  template <class Bitmap>
  void add_bitmap(std::string_view name, const Bitmap& bitmap, std::string_view starts = {}) {
    if constexpr (requires { bitmap.view(); }) {
      add_words(name, "tricolour", bitmap.region(), bitmap.view().word_address(0), starts);
    } else {
      static_assert(
          requires { bitmap.is_marked(0); }, "use a tricolour_bitmap or a mark_bitmap");
      add_words(name, "mark", bitmap.region(), address_of(bitmap.words_address()), starts);
    }
  }

  // Makes this the process's table, in place of any other.
  void publish() {
    if (!facts_.empty()) withdraw();
    facts_ = {
        {{"global.entries"}, address_of(globals_.data())},
        {{"global.count"}, globals_.size()},
        {{"global.stride"}, sizeof(global_entry)},
        {{"global.name"}, offsetof(global_entry, name)},
        {{"global.type"}, offsetof(global_entry, type)},
        {{"global.address"}, offsetof(global_entry, address)},
        {{"global.guard"}, offsetof(global_entry, guard)},
        {{"global.guard_bytes"}, offsetof(global_entry, guard_bytes)},
        {{"bitmap.entries"}, address_of(bitmaps_.data())},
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
    };
    fencepost_inspection.facts = address_of(facts_.data());
  }

  // Afterwards more may be added, and what was named may be destroyed.
  void withdraw() noexcept {
    if (facts_.empty()) return;
    std::uint64_t own = address_of(facts_.data());
    fencepost_inspection.facts.compare_exchange_strong(own, 0);
    // Even if another table has taken over, a reader may still be inside this one.
    ++fencepost_inspection.revision;
    facts_.clear();
  }

 private:
  struct global_entry {
    std::uint64_t name, type, address, guard, guard_bytes;
  };

  struct bitmap_entry {
    std::uint64_t name, encoding, words, begin, bytes, granule_bytes, starts;
  };

  static std::uint64_t address_of(const void* object) noexcept {
    return reinterpret_cast<std::uintptr_t>(object);
  }

  template <class Variable>
  std::uint64_t type_of() {
    if constexpr (requires(const Variable& variable) { variable.load(); }) {
      return held_type<Variable, decltype(std::declval<const Variable&>().load())>();
    } else if constexpr (requires(const Variable& variable) { variable.get(); }) {
      return held_type<Variable, decltype(std::declval<const Variable&>().get())>();
    } else if constexpr (std::is_enum_v<Variable>) {
      return type_of<std::underlying_type_t<Variable>>();
    } else {
      static_assert(std::is_integral_v<Variable> && sizeof(Variable) <= 8,
                    "a global is an integer, a bool or an enumeration of up to 8 bytes");
      return text((std::is_signed_v<Variable> ? "i" : "u") + std::to_string(8 * sizeof(Variable)));
    }
  }

  template <class Wrapper, class Value>
  std::uint64_t held_type() {
    static_assert(sizeof(Wrapper) == sizeof(Value), "the wrapper must hold nothing but its value");
    return type_of<Value>();
  }

  void add_words(std::string_view name, std::string_view encoding, const heap_region& region,
                 std::uint64_t words, std::string_view starts) {
    if (!starts.empty() && !mark_bitmaps_.contains(starts)) {
      throw std::invalid_argument("inspection table: no mark_bitmap has been added as '" +
                                  std::string(starts) + "'");
    }
    bitmaps_.push_back({claim(name), text(encoding), words, region.begin(),
                        region.end() - region.begin(), region.granule_bytes(),
                        starts.empty() ? 0 : text(starts)});
    if (encoding == "mark") mark_bitmaps_.emplace(name);
  }

  std::uint64_t claim(std::string_view name) {
    const auto about = [&](const char* fault) {
      return "inspection table: '" + std::string(name) + "' " + fault;
    };
    if (!facts_.empty()) throw std::logic_error(about("was added after publish()"));
    if (name.empty() || name.size() > inspection::longest_name ||
        name.find('\0') != std::string_view::npos) {
      throw std::invalid_argument(about("must have 1 to 255 bytes, none of them zero"));
    }
    if (names_.size() == inspection::most_entries) {
      throw std::length_error(about("does not fit: a table holds 65,536 entries"));
    }
    const auto [stored, is_new] = names_.emplace(name);
    if (!is_new) throw std::invalid_argument(about("has been added already"));
    return address_of(stored->c_str());
  }

  // Text is copied to the heap, because a core file leaves read-only data out.
  std::uint64_t text(std::string_view value) {
    return address_of(texts_.emplace(value).first->c_str());
  }

  std::set<std::string, std::less<>> names_, texts_, mark_bitmaps_;
  std::deque<std::uint64_t> constants_;
  std::vector<global_entry> globals_;
  std::vector<bitmap_entry> bitmaps_;
  std::vector<inspection::fact> facts_;  // empty unless published
};

}  // namespace fencepost
