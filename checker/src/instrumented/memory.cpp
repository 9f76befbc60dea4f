#include <fmt/core.h>

#include <algorithm>

#include "instrumented/run.hpp"
#include "runtime/symbols.hpp"

namespace fencepost::detail::instrumented {
namespace {

// Each costs two signals, and a loop among them cannot be recognised.
constexpr std::uint32_t most_unseen_accesses = 20'000;

}  // namespace

inline bool run::is_on_own_stack(const void* address) const {
  return static_cast<std::size_t>(current_->stack_top - static_cast<const std::byte*>(address)) <=
         model_memory::max_stack_size;
}

[[gnu::flatten, gnu::noinline]] void run::record(const void* address, std::size_t size,
                                                 std::uint8_t kind, std::uintptr_t code) {
  const bool freed = model_memory::is_heap(address) && model_memory::is_freed(address);
  if (unjoined_ == 0 && !freed) return;
  const bool is_event = (kind & memory_access::atomic) != 0;
  if (describing_ && (kind & memory_access::unseen) == 0) code = caller().line;
  const memory_access access{code, current_->done() + (is_event ? 0 : 1),
                             static_cast<std::uint8_t>(current_->number), kind};
  if (freed) report(address, nullptr, &access);
  if (const memory_access* earlier = shadow_.add(address, size, access, *current_->last->hb)) {
    report(address, earlier, &access);
  }
}

// It keeps no place: a failure is reported from a second run, which is a careful one.
inline bool run::record_quickly(const void* address, std::size_t size, std::uint8_t kind) {
  if (careful_) return false;
  const std::uint32_t index = current_->done() + ((kind & memory_access::atomic) != 0 ? 0 : 1);
  return unjoined_ == 0 ||
         shadow_.try_add(address, size,
                         {0, index, static_cast<std::uint8_t>(current_->number), kind});
}

[[gnu::flatten, gnu::noinline]] void run::before_shared_write(const void* address,
                                                              std::size_t size) {
  undo_.before_write(address, size);
  self().loops.before_write(address, size);
}

inline void run::note_plain_access(const void* address, std::size_t size, std::uint8_t kind) {
  const bool writes = (kind & memory_access::writes) != 0;
  if (is_on_own_stack(address)) return;
  if (writes || model_memory::contains(address)) current_->after_plain_access = true;
  if (writes) before_shared_write(address, size);
}

[[gnu::noinline]] void run::access_slowly(const void* address, std::size_t size,
                                          std::uint8_t kind) {
  if (std::int64_t& budget = self().plain_budget; budget < 0) {
    // A few looks in a row, so that a turn of the loop fits between two of them.
    if (budget < -64) budget = plain_accesses_between_looks;
    if (kind == 0) watch_for_loop({reinterpret_cast<std::uintptr_t>(address)});
  }
  record(address, size, kind, entry().return_address());
  note_plain_access(address, size, kind);
}

void run::plain_access(const void* address, std::size_t size, std::uint8_t kind) {
  if (--self().plain_budget < 0 || !record_quickly(address, size, kind)) {
    return access_slowly(address, size, kind);
  }
  note_plain_access(address, size, kind);
}

void run::unseen_access(const void* address, std::size_t size, bool writes, std::uintptr_t code) {
  if (++self().unseen_accesses > most_unseen_accesses) {
    const ordinary_heap scope;
    give_up(fmt::format(
        "code that was not compiled for the checker made more than {} memory accesses on one "
        "thread, the last at {}",
        most_unseen_accesses, name_code(code)));
  }
  record(address, size, memory_access::unseen | (writes ? memory_access::writes : 0), code);
  if (!writes) return;
  undo_.before_write(address, size);
  if (!is_on_own_stack(address)) self().loops.changed();
}

bool run::is_dead_load(std::uintptr_t address, std::uintptr_t code) const {
  constexpr std::uintptr_t longest_spills = 48;
  const rc11::event& last = *current_->last;
  return found_.compiler.starts_with("clang") && last.act <= rc11::action::wait &&
         reinterpret_cast<std::uintptr_t>(last.address) == address &&
         code - entry().return_address() < longest_spills;
}

void run::freeing(const void* block, std::size_t size, place where) {
  careful_ = true;
  if (unjoined_ == 0) return;
  const memory_access* earlier =
      shadow_.check_write(block, size, current_->number, *current_->last->hb);
  if (earlier == nullptr) return;
  model_memory::entered = nullptr;
  freed_at_ = describing_ ? describe_caller() : describe(where);
  report(block, earlier, nullptr);
}

// An atomic access is in the graph. A plain one gets an event that only the report will see.
const rc11::event& run::cite(const void* address, const memory_access& access) {
  const std::vector<rc11::event*>& events = graph_.thread(access.thread);
  if ((access.kind & memory_access::atomic) != 0) return *events[access.index - 1];
  const bool writes = (access.kind & memory_access::writes) != 0;
  rc11::event& cited = cited_.emplace_back();
  cited.hb = current_->last->hb;
  cited.past = current_->last->past;
  cited.act = writes ? rc11::action::plain_write : rc11::action::plain_read;
  cited.kind = writes ? rc11::event_kind::write : rc11::event_kind::touch;
  cited.thread = access.thread;
  cited.index = access.index;
  cited.type = {value_kind::opaque, 0};
  cited.object = object_kind::cell;
  cited.address = address;
  cited.where = {nullptr, access.code};
  return cited;
}

// With no `earlier`, the memory has been freed; with no `later`, it is being freed.
[[gnu::cold, gnu::noinline]] void run::report(const void* address, const memory_access* earlier,
                                              const memory_access* later) {
  model_memory::entered = nullptr;
  if (earlier != nullptr && later != nullptr) {
    const memory_access& suspect = (later->kind & memory_access::unseen) != 0 ? *later : *earlier;
    if ((suspect.kind & memory_access::unseen) != 0) {
      give_up(fmt::format(
          "the checker cannot see whether the access at {} is atomic, and another thread uses that "
          "memory at the same time. It is assembly, or was not compiled with the flags of "
          "fencepost::instrumented_main",
          name_code(suspect.code)));
    }
    if ((earlier->kind & later->kind & memory_access::atomic) != 0) {
      fail(failure_kind::misuse, "atomic accesses of different sizes overlap, and are not ordered",
           {nullptr, later->code});
    }
  }
  if (std::string name = name_of_global(address); !name.empty()) labels_.try_emplace(address, name);
  finding_ = {
      .kind = earlier != nullptr ? failure_kind::data_race : failure_kind::use_after_destroy,
      .thread = current_->number};
  if (later == nullptr) finding_.where = freed_at_;
  if (earlier != nullptr && later != nullptr) finding_.other = &cite(address, *earlier);
  finding_.access = &cite(address, later != nullptr ? *later : *earlier);
  end_run(ending::failed);
}

// Memory holds the latest atomic write. If it holds something else, a plain write has come between,
// and what follows is a new location.
rc11::location& run::locate(const void* address, value_type type) {
  const std::size_t size = self().atomic_size;
  if (type.kind == value_kind::mutex || type.kind == value_kind::condition) {
    return graph_.locate_incarnation(address, 1000 + static_cast<std::size_t>(type.kind),
                                     std::nullopt);
  }
  // Zero for the seam's checked types, which the litmus command uses.
  if (size == 0) return graph_.locate(address, type);
  if (describing_) {
    if (std::string name = name_of_global(address); !name.empty())
      labels_.try_emplace(address, name);
  }
  return graph_.locate_incarnation(address, size, intern(address, size));
}

atomic_outcome run::atomic_access(const atomic_call& call) {
  thread_state& me = self();
  atomic_kind kind = call.kind;
  std::uint64_t operand = call.operand;
  if (kind == atomic_kind::load && me.awaited) {
    kind = atomic_kind::wait;
    operand = *std::exchange(me.awaited, std::nullopt);
  }
  const bool marked_weak =
      kind == atomic_kind::strong_cas && std::exchange(me.weak_cas_follows, false);
  if (marked_weak) kind = atomic_kind::weak_cas;
  if (kind != atomic_kind::store && !call.internal &&
      (!me.only_replays || current_->next->act == rc11::action::time_passes)) {
    watch_for_loop({reinterpret_cast<std::uintptr_t>(call.address), operand, call.expected});
  }
  const place where = call.internal ? place{library_file, 1} : caller();
  const order_ref failure{call.failure.value_or(call.order), where};
  const value_type type{call.size > 8 ? value_kind::opaque : value_kind::word,
                        static_cast<std::uint8_t>(std::min<std::size_t>(call.size, 8))};
  me.atomic_size = call.size;
  const atomic_outcome outcome = perform({call.address,
                                          operand,
                                          kind,
                                          type,
                                          {call.order, where},
                                          call.expected,
                                          call.failure ? &failure : nullptr});
  me.atomic_size = 0;
  me.last_read = outcome.value;
  me.weak_cas_failed = marked_weak && !outcome.wrote;
  me.plain_budget = plain_accesses_between_looks;
  current_->after_plain_access = false;

  const rc11::event& step = *current_->last;
  const bool wrote = call.kind == atomic_kind::store || outcome.wrote;
  const std::uint8_t access = memory_access::atomic | (wrote ? memory_access::writes : 0);
  if (!record_quickly(call.address, call.size, access)) {
    record(call.address, call.size, access, where.line);
  }
  if (!wrote) return outcome;
  if (!step.rmw || step.value != outcome.value) me.loops.changed();
  // Writes do not run in coherence order, and a plain read must find the latest.
  rc11::location& loc = *step.loc;
  if (loc.in_memory_since <= run_start_ || loc.in_memory->co_index < step.co_index) {
    loc.in_memory = &step;
    loc.in_memory_since = tick_;
    undo_.before_write(call.address, call.size);
    copy_out(step.value, const_cast<void*>(call.address), call.size);
  }
  return outcome;
}

void run::thread_fence(std::memory_order order) { fence({order, caller()}); }

[[gnu::noinline]] std::uint64_t run::intern_wide(const void* bytes, std::size_t size) {
  const ordinary_heap scope;
  const auto [entry, added] =
      interned_.try_emplace(std::string(static_cast<const char*>(bytes), size), interned_.size());
  if (added) wide_values_.push_back(&entry->first);
  return entry->second;
}

}  // namespace fencepost::detail::instrumented
