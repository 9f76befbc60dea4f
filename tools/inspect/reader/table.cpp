#include "table.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <string_view>

#include <fmt/format.h>
#include <fencepost/inspection.hpp>

namespace fencepost::inspect {
namespace {

using fact_map = std::map<std::string, std::uint64_t>;

constexpr std::size_t most_facts = 1024;
constexpr std::uint64_t widest_stride = 4096;

[[noreturn]] void damaged(const std::string& cause) {
  throw inspect_error("its table is damaged: " + cause);
}

template <class Value>
Value required(memory_source& memory, std::uint64_t address, std::string_view what) {
  const std::optional<Value> value = memory.load<Value>(address);
  if (!value) {
    throw inspect_error(
        fmt::format("its table is unavailable: cannot read {} at {:#x}", what, address));
  }
  return *value;
}

std::uint64_t anchor_member(memory_source& memory, std::uint64_t anchor, std::size_t offset) {
  if (required<std::array<char, 8>>(memory, anchor, "the anchor") != inspection::magic) {
    damaged(fmt::format("the anchor at {:#x} lacks the magic number", anchor));
  }
  const auto version = required<std::uint64_t>(
      memory, anchor + offsetof(inspection::anchor, version), "the version");
  if (version != inspection::version) {
    throw inspect_error(fmt::format("its table has version {}, and this program reads version {}",
                                    version, inspection::version));
  }
  return required<std::uint64_t>(memory, anchor + offset, "the anchor");
}

fact_map read_facts(memory_source& memory, std::uint64_t first) {
  fact_map facts;
  for (std::size_t index = 0; index <= most_facts; ++index) {
    const auto fact =
        required<inspection::fact>(memory, first + index * sizeof(inspection::fact), "a fact");
    if (fact.key.front() == '\0') return facts;
    const std::string key(fact.key.begin(), std::find(fact.key.begin(), fact.key.end(), '\0'));
    if (!facts.emplace(key, fact.value).second) damaged("the fact '" + key + "' appears twice");
  }
  damaged(fmt::format("it has more than {} facts", most_facts));
}

// Reads whole aligned words, which never reach into a page beyond the text's last.
std::string read_text(memory_source& memory, std::uint64_t address, const std::string& what) {
  std::string text;
  std::size_t skipped = address % 8;
  for (address -= skipped; text.size() <= inspection::longest_name; address += 8, skipped = 0) {
    const auto word = required<std::array<char, 8>>(memory, address, what);
    const auto* const end = std::find(word.begin() + skipped, word.end(), '\0');
    text.append(word.begin() + skipped, end);
    if (end != word.end()) break;
  }
  if (text.empty() || text.size() > inspection::longest_name) {
    damaged(fmt::format("{} must have 1 to {} bytes", what, inspection::longest_name));
  }
  return text;
}

// The entries of one kind, whose members are found by name.
class entry_array {
 public:
  entry_array(memory_source& memory, const fact_map& facts, std::string kind)
      : memory_(memory), facts_(facts), kind_(std::move(kind)) {
    if (size() > inspection::most_entries) {
      damaged(fmt::format("{}.count is {}, and the limit is {}", kind_, size(),
                          inspection::most_entries));
    }
    if (stride() < sizeof(std::uint64_t) || stride() > widest_stride) {
      damaged(fmt::format("{}.stride is {}, and must be 8 to {}", kind_, stride(), widest_stride));
    }
  }

  std::uint64_t size() const { return fact("count"); }

  std::uint64_t number(std::size_t index, const std::string& member) const {
    const std::uint64_t offset = fact(member);
    if (offset > stride() - sizeof(std::uint64_t)) {
      damaged(fmt::format("{}.{} is {}, outside a stride of {}", kind_, member, offset, stride()));
    }
    return required<std::uint64_t>(memory_, fact("entries") + index * stride() + offset,
                                   describe(index, member));
  }

  std::string text(std::size_t index, const std::string& member) const {
    return read_text(memory_, number(index, member), describe(index, member));
  }

 private:
  std::uint64_t stride() const { return fact("stride"); }

  std::uint64_t fact(const std::string& member) const {
    const auto found = facts_.find(kind_ + "." + member);
    if (found == facts_.end()) damaged("it lacks the fact '" + kind_ + "." + member + "'");
    return found->second;
  }

  std::string describe(std::size_t index, const std::string& member) const {
    return fmt::format("the {} of {} {}", member, kind_, index);
  }

  memory_source& memory_;
  const fact_map& facts_;
  std::string kind_;
};

std::uint64_t bytes_of_type(const std::string& type) {
  for (const std::uint64_t bytes : {1, 2, 4, 8}) {
    const std::string bits = std::to_string(8 * bytes);
    if (type == "u" + bits || type == "i" + bits) return bytes;
  }
  return 0;
}

global_entry read_global_entry(const entry_array& entries, std::size_t index) {
  global_entry entry{entries.text(index, "name"), entries.text(index, "type"), {}, {}};
  entry.place = {entries.number(index, "address"), bytes_of_type(entry.type)};
  if (const std::uint64_t guard = entries.number(index, "guard"); guard != 0) {
    entry.guard = {guard, entries.number(index, "guard_bytes")};
    if (entry.guard.bytes != 4 && entry.guard.bytes != 8) {
      damaged(
          fmt::format("the guard of '{}' has {} bytes, not 4 or 8", entry.name, entry.guard.bytes));
    }
  }
  return entry;
}

heap_region read_region(const entry_array& entries, std::size_t index, const std::string& name) {
  // No machine has more address bits, and the bound keeps sums of indices from wrapping.
  constexpr std::uint64_t most_bytes = std::uint64_t{1} << 57;
  const std::uint64_t bytes = entries.number(index, "bytes");
  if (bytes > most_bytes) {
    damaged(fmt::format("bitmap '{}' covers {} bytes, and the limit is 2^57", name, bytes));
  }
  try {
    return {entries.number(index, "begin"), bytes, entries.number(index, "granule_bytes")};
  } catch (const std::invalid_argument& error) {
    damaged(fmt::format("bitmap '{}' has a bad {}", name, error.what()));
  }
}

bitmap_entry read_bitmap_entry(const entry_array& entries, std::size_t index) {
  const std::string name = entries.text(index, "name");
  return {name, entries.text(index, "encoding"), entries.number(index, "words"),
          read_region(entries, index, name),
          entries.number(index, "starts") == 0 ? "" : entries.text(index, "starts")};
}

void check_names(const table& found) {
  std::set<std::string_view> names;
  std::set<std::string_view> mark_bitmaps;
  const auto claim = [&](const std::string& name) {
    if (!names.insert(name).second) damaged("the name '" + name + "' appears twice");
  };
  for (const global_entry& global : found.globals) claim(global.name);
  for (const bitmap_entry& bitmap : found.bitmaps) {
    claim(bitmap.name);
    if (!bitmap.starts.empty() && !mark_bitmaps.contains(bitmap.starts)) {
      damaged(fmt::format("the starts of '{}' are '{}', which is no earlier mark bitmap",
                          bitmap.name, bitmap.starts));
    }
    if (bitmap.encoding == "mark") mark_bitmaps.insert(bitmap.name);
  }
}

}  // namespace

const bitmap_entry* table::find_bitmap(const std::string& name) const {
  const auto found = std::find_if(bitmaps.begin(), bitmaps.end(),
                                  [&](const bitmap_entry& each) { return each.name == name; });
  return found == bitmaps.end() ? nullptr : &*found;
}

bool is_published(memory_source& memory, std::uint64_t anchor_address) {
  return anchor_member(memory, anchor_address, offsetof(inspection::anchor, facts)) != 0;
}

std::uint64_t read_revision(memory_source& memory, std::uint64_t anchor_address) {
  return anchor_member(memory, anchor_address, offsetof(inspection::anchor, revision));
}

table read_table(memory_source& memory, std::uint64_t anchor_address) {
  const std::uint64_t first =
      anchor_member(memory, anchor_address, offsetof(inspection::anchor, facts));
  if (first == 0) throw inspect_error("it has not published its table, or has withdrawn it");
  const fact_map facts = read_facts(memory, first);
  const entry_array globals(memory, facts, "global");
  const entry_array bitmaps(memory, facts, "bitmap");
  table found;
  for (std::size_t index = 0; index < globals.size(); ++index) {
    found.globals.push_back(read_global_entry(globals, index));
  }
  for (std::size_t index = 0; index < bitmaps.size(); ++index) {
    found.bitmaps.push_back(read_bitmap_entry(bitmaps, index));
  }
  check_names(found);
  return found;
}

std::string hex(std::uint64_t value) { return fmt::format("{:#x}", value); }

}  // namespace fencepost::inspect
