#include "runtime/names/journal.hpp"

#include <algorithm>

#include "platform/loaded_objects.hpp"
#include "runtime/arena.hpp"
#include "runtime/debug_info.hpp"
#include "runtime/large_stack.hpp"
#include "runtime/model_run.hpp"
#include "runtime/symbols.hpp"
#include "support/hash.hpp"

namespace fencepost::detail::names {
namespace {

constexpr std::size_t most_frames = 128;
constexpr std::size_t plain_notes_kept = 1U << 14;

std::uint64_t key_of_plain(int thread, std::uintptr_t code, const void* object) {
  return hash_with(hash_with(thread + 1, code), reinterpret_cast<std::uintptr_t>(object) / 8);
}

std::vector<std::uintptr_t> records_of(const std::vector<platform::stack_frame>& frames) {
  std::vector<std::uintptr_t> records;
  for (const platform::stack_frame& each : frames) {
    records.insert(records.end(), {each.return_address, each.canonical_address});
  }
  return records;
}

std::vector<variable> variables_in(const std::vector<platform::stack_frame>& frames) {
  std::vector<variable> found;
  // NOLINTNEXTLINE(modernize-loop-convert): clang 14 cannot compile libstdc++'s views.
  for (auto each = frames.rbegin(); each != frames.rend(); ++each) add_variables(*each, found);
  return found;
}

}  // namespace

// `frames` has each return address, and then where its frame lies.
int journal::stack_with(const std::vector<std::uintptr_t>& frames) {
  std::uint64_t hash = 0;
  for (const std::uintptr_t word : frames) hash = hash_with(hash, word);
  const auto [entry, is_new] = stack_by_hash_.try_emplace(hash, static_cast<int>(stacks_.size()));
  if (is_new) {
    stack& added = stacks_.emplace_back();
    for (std::size_t i = 0; i < frames.size(); i += 2) added.return_addresses.push_back(frames[i]);
  }
  return entry->second;
}

bool journal::wants_type_of(std::uintptr_t address) {
  constexpr int most_walks = 8;
  const auto block = model_memory::block_around(reinterpret_cast<const void*>(address));
  return block.size != 0 && !heap_.is_typed(address) &&
         ++walks_for_block_[block.start] <= most_walks;
}

step_note journal::observe(int thread, occasion why, const void* object, std::uint64_t value) {
  std::vector<platform::stack_frame> frames;
  model_run* const run = running_model();
  if (why == occasion::failure || run == nullptr || !run->list_frames(frames_, most_frames)) {
    frames = platform::unwind_frames(most_frames);
    frames_ = records_of(frames);
  }
  const step_note made{stack_with(frames_), ++time_};
  thread_history& history = threads_[thread];
  for (const platform::loaded_object& file : history.stacks.empty()
                                                 ? platform::loaded_objects()
                                                 : std::vector<platform::loaded_object>()) {
    if (!file.thread_locals || file.code.empty()) continue;
    history.storage.push_back(
        {file.code.front().start,
         {reinterpret_cast<std::uintptr_t>(file.thread_locals->data), file.thread_locals->size}});
  }
  if (history.stacks.empty() || history.stacks.back().second != made.calls) {
    history.stacks.emplace_back(made.time, made.calls);
  }
  const bool starts_threads = why == occasion::spawn && thread == 0;
  const bool walks = starts_threads || why == occasion::failure ||
                     wants_type_of(reinterpret_cast<std::uintptr_t>(object)) ||
                     wants_type_of(value);
  stack& current = stacks_[made.calls];
  if (current.variables && !walks) return made;
  if (frames.empty()) frames = platform::unwind_frames(most_frames);
  on_large_stack([&] {
    std::vector<variable> roots = variables_in(frames);
    if (!current.variables) {
      current.variables = roots;
      for (const std::uintptr_t code : current.return_addresses) {
        if (is_users_code(code)) units_.insert(dwarf::statics_beside(code - 1));
      }
    }
    if (!walks) return;
    walk_moment moment =
        has_spawned_ || why == occasion::failure ? walk_moment::threads_run : walk_moment::set_up;
    if (starts_threads) {
      shared_variables_ = roots;
      add_globals(roots);
      has_spawned_ = true;
      moment = walk_moment::threads_start;
    }
    heap_.walk(roots, moment, made.time);
  });
  return made;
}

void journal::observe_plain(int thread, std::uintptr_t code, const void* object) {
  if (!running_model()->list_frames(frames_, most_frames)) return;
  plain_notes_.resize(plain_notes_kept);
  const std::uint64_t key = key_of_plain(thread, code, object);
  const int calls = stack_with(frames_);
  // Its variables are noted too, once for each place in the code.
  const bool is_new = !stacks_[calls].variables && stacks_.size() < plain_notes_kept;
  plain_notes_[key % plain_notes_kept] = {
      key, is_new ? observe(thread, occasion::step, object) : step_note{calls, time_}};
}

step_note journal::plain_note(int thread, std::uintptr_t code, const void* object) const {
  const std::uint64_t key = key_of_plain(thread, code, object);
  if (plain_notes_.empty() || plain_notes_[key % plain_notes_kept].first != key) return {};
  return plain_notes_[key % plain_notes_kept].second;
}

call_chain journal::calls(int index) const {
  call_chain chain;
  for (const std::uintptr_t code : stacks_[index].return_addresses) {
    const std::vector<source_place>& frames = users_frames_at(code);
    chain.frames.insert(chain.frames.end(), frames.begin(), frames.end());
  }
  return chain;
}

void journal::add_globals(std::vector<variable>& roots) {
  std::vector<variable> globals;
  for (const std::vector<dwarf::static_variable>* unit : units_) {
    for (std::size_t i = 0; unit != nullptr && i < unit->size(); ++i) {
      const dwarf::static_variable& each = (*unit)[i];
      Dwarf_Die entry = each.entry;
      const char* const file = dwarf_decl_file(&entry);
      if (each.is_thread_local || (file != nullptr && is_library_file(file))) continue;
      const std::optional<variable> found = variable_of(each, 0);
      if (found && found->type->has_pointers) globals.push_back(*found);
    }
  }
  std::ranges::sort(globals, {}, &variable::name);
  roots.insert(roots.end(), globals.begin(), globals.end());
}

// For what was allocated after the threads started. Thread 0's variables may have ended if it has
// gone on since, but then it was looked at when it failed.
void journal::walk_once_more() {
  if (time_ == 0) return;
  std::vector<variable> roots;
  const auto& stacks = threads_[0].stacks;
  const std::vector<variable> none;
  const auto& latest = stacks.empty() ? std::nullopt : stacks_[stacks.back().second].variables;
  for (const variable& each : shared_variables_) {
    if (each.address != 0 &&
        std::ranges::count(latest ? *latest : none, each.address, &variable::address) != 0) {
      roots.push_back(each);
    }
  }
  add_globals(roots);
  heap_.walk(roots, walk_moment::threads_run, time_);
}

found_variable journal::variable_holding(std::uintptr_t address, std::uint32_t time) {
  const auto* const byte = reinterpret_cast<const void*>(address);
  if (model_memory::is_stack(byte)) return local_holding(address, time);
  if (model_memory::is_heap(byte) || time_ == 0) return {};
  const found_variable own = thread_local_holding(address);
  return own.found != nullptr || model_memory::contains(byte)
             ? own
             : found_variable{global_holding(address)};
}

// A variable's scope may have ended, as it has when it is destroyed, so this looks back a little.
found_variable journal::local_holding(std::uintptr_t address, std::uint32_t time) const {
  constexpr std::ptrdiff_t farthest = 256;
  const int thread = model_memory::thread_holding(reinterpret_cast<const void*>(address));
  const auto& history = threads_[thread].stacks;
  const auto after = std::ranges::upper_bound(history, std::pair(time, INT32_MAX));
  const auto look_in = [&](int index, bool for_target) -> const variable* {
    for (const variable& each : *stacks_[index].variables) {
      if (!each.is_users) continue;
      if (!for_target && each.holds(address)) return &each;
      const data_type* const target = for_target && each.value ? each.type->target() : nullptr;
      if (target != nullptr && each.is_initialised && address - *each.value < target->size) {
        return &each;
      }
    }
    return nullptr;
  };
  for (const bool for_target : {false, true}) {
    for (auto each = after; each != history.begin() && after - each < farthest; --each) {
      if (const variable* found = look_in(each[-1].second, for_target)) {
        return {found, thread, for_target};
      }
    }
    for (auto each = after; each != history.end() && each - after < farthest; ++each) {
      if (const variable* found = look_in(each->second, for_target)) {
        return {found, thread, for_target};
      }
    }
  }
  return {};
}

const variable* journal::remember(const dwarf::static_variable* global, std::uintptr_t storage,
                                  std::uintptr_t address) {
  const auto found = global != nullptr ? variable_of(*global, storage) : std::nullopt;
  if (!found || !found->holds(address)) return nullptr;
  return &statics_.try_emplace(found->address, *found).first->second;
}

found_variable journal::thread_local_holding(std::uintptr_t address) {
  for (int thread = 0; thread < thread_numbers; ++thread) {
    for (const auto& [in_file, storage] : threads_[thread].storage) {
      if (!storage.holds(address)) continue;
      return {remember(dwarf::find_static(in_file, address - storage.start, true), storage.start,
                       address),
              thread};
    }
  }
  return {};
}

const variable* journal::global_holding(std::uintptr_t address) {
  const auto after = statics_.upper_bound(address);
  if (after != statics_.begin() && std::prev(after)->second.holds(address)) {
    return &std::prev(after)->second;
  }
  for (const std::vector<dwarf::static_variable>* unit : units_) {
    if (unit == nullptr) continue;
    const auto next = std::ranges::upper_bound(*unit, address, {}, &dwarf::static_variable::start);
    if (next == unit->begin() || next[-1].is_thread_local) continue;
    if (const variable* found = remember(&next[-1], 0, address)) return found;
  }
  const auto file = platform::object_holding(address);
  const auto named = file && !file->belongs_to_system() ? symbol_holding(address) : std::nullopt;
  if (!named || !named->is_data) return nullptr;
  return remember(dwarf::find_static(address, address, false), 0, address);
}

}  // namespace fencepost::detail::names
