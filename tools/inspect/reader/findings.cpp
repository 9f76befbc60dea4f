#include "findings.hpp"

#include <algorithm>
#include <set>

namespace fencepost::inspect {
namespace {

const bitmap_entry& choose_bitmap(const table& exported, const std::string& name) {
  if (const bitmap_entry* named = exported.find_bitmap(name)) return *named;
  if (exported.bitmaps.empty()) throw inspect_error("its table has no bitmaps");

  // A bitmap that only says where another's objects start is seldom the one meant.
  std::set<std::string> candidates;
  std::string names;
  for (const bitmap_entry& each : exported.bitmaps) {
    candidates.insert(each.name);
    candidates.erase(each.starts);
    names += (names.empty() ? "'" : ", '") + each.name + "'";
  }
  if (!name.empty()) throw inspect_error("it has no bitmap '" + name + "', only " + names);
  if (candidates.size() > 1) throw inspect_error("choose a --bitmap from " + names);
  return *exported.find_bitmap(*candidates.begin());
}

findings examine_once(memory_source& memory, std::uint64_t anchor_address, const questions& asked) {
  const table exported = read_table(memory, anchor_address);
  findings found{read_globals(memory, exported), exported.bitmaps};
  for (const std::uint64_t pointer : asked.pointers) {
    found.pointers.push_back(decode_pointer(found.globals, pointer));
  }
  if (asked.marks.empty() && asked.bitmap.empty()) return found;
  const bitmap_entry& bitmap = choose_bitmap(exported, asked.bitmap);
  found.bitmap = bitmap.name;
  for (const mark_query& query : asked.marks) {
    found.marks.push_back(answer_query(memory, exported, bitmap, query));
  }
  return found;
}

findings read_consistently(memory_source& memory, std::uint64_t anchor_address,
                           const questions& asked) {
  do {
    const std::uint64_t revision = read_revision(memory, anchor_address);
    const auto stood = [&] { return read_revision(memory, anchor_address) == revision; };
    try {
      findings found = examine_once(memory, anchor_address, asked);
      if (stood()) return found;
    } catch (const inspect_error&) {
      // A table that was withdrawn meanwhile may look damaged.
      if (stood()) throw;
    }
  } while (memory.let_run());
  throw inspect_error("it replaced its table during every attempt to read it");
}

}  // namespace

bool findings::is_complete() const {
  return std::all_of(globals.begin(), globals.end(),
                     [](const global_value& each) { return each.status == read_status::ok; }) &&
         std::none_of(marks.begin(), marks.end(), [](const mark_answer& each) {
           return each.status == mark_status::unavailable;
         });
}

findings examine(memory_source& memory, std::uint64_t anchor_address, const questions& asked) {
  findings found = read_consistently(memory, anchor_address, asked);
  if (!asked.set_mark) return found;
  // Last, so that a refused question changes nothing. The target may have run until now.
  const table exported = read_table(memory, anchor_address);
  const bitmap_entry& bitmap = choose_bitmap(exported, asked.bitmap);
  found.bitmap = bitmap.name;
  found.change = set_mark(memory, exported, bitmap, *asked.set_mark);
  return found;
}

}  // namespace fencepost::inspect
