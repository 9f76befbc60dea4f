// The model's ordinary memory: finds races on it and uses of freed blocks, and after each run puts
// back what outlives the run.
#pragma once

#include <cstddef>
#include <cstdint>

#include "exact/execution.hpp"
#include "instrumented/memory/lifetimes.hpp"
#include "instrumented/memory/promotion.hpp"
#include "instrumented/memory/shadow.hpp"
#include "instrumented/memory/undo_log.hpp"
#include "instrumented/reductions/conduct_log.hpp"

namespace fencepost::detail::instrumented {

class plain_memory {
 public:
  plain_memory(exact::execution& run, model_state& state, promotion& promotions)
      : execution_(run), state_(state), promotions_(promotions) {}
  plain_memory(const plain_memory&) = delete;
  plain_memory& operator=(const plain_memory&) = delete;
  ~plain_memory() { undo_.undo(); }

  void begin_run();
  // For when everything so far happens before everything to come.
  void forget_accesses() { shadow_.clear(); }

  // `kind` is memory_access::reads or writes, and may be announced and volatile.
  void access(const void* address, std::size_t size, std::uint8_t kind);
  // The thread's last operation accessed these bytes, which a plain access may race with.
  void operation(const void* address, std::size_t size, bool writes, std::uintptr_t code);
  // For an instruction that has no hook, and is not promoted.
  void unseen_access(const void* address, std::size_t size, std::uint8_t kind, std::uintptr_t code,
                     bool is_own_storage);
  // For a write that is no access of the model's, but must be undone.
  void before_write(const void* address, std::size_t size) {
    undo_.before_write(address, size);
    if (conduct_.is_kept())
      conduct_.take_values_in({reinterpret_cast<std::uintptr_t>(address), size});
  }
  void freeing(const void* block, std::size_t size, place where);
  // The life of these bytes ends, which counts as a write that nothing may follow.
  void check_end_of(const void* block, std::size_t size, place where);
  // A freed block has been allocated again, which writes it.
  void reused(const void* block, std::size_t size, place where);
  conduct_log& conduct() { return conduct_; }
  lifetimes& lives() { return lives_; }

 private:
  memory_access access_now(std::uint8_t kind, std::uintptr_t code) const;
  bool record_quickly(const void* address, std::size_t size, std::uint8_t kind);
  void record(const void* address, std::size_t size, std::uint8_t kind, std::uintptr_t code);
  void access_slowly(const void* address, std::size_t size, std::uint8_t kind);
  bool expect_if_promoted(const void* address, std::size_t size, std::uint8_t kind);
  void note_shared(const void* address, std::size_t size, bool writes);
  void check_alive(const void* address, std::uintptr_t code);
  void note_effects(const void* address, std::size_t size, std::uint8_t kind);
  void before_shared_write(const void* address, std::size_t size);
  static exact::access_report report_of(const void* address, const memory_access& access);
  void report_race(const void* address, std::size_t size, const memory_access& earlier,
                   const memory_access& later);

  exact::execution& execution_;
  model_state& state_;
  promotion& promotions_;
  // The quick path keeps no place and does not look for freed blocks. That will do until a block is
  // freed, since a failure is reported from a second run, which is described.
  bool may_record_quickly_ = true;
  lifetimes lives_{execution_};
  shadow shadow_;
  undo_log undo_;
  conduct_log conduct_;
};

}  // namespace fencepost::detail::instrumented
