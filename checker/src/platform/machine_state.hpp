// A thread's registers while it is stopped at an instruction of a copy. See code_copier.hpp.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include <fencepost/checked/operation.hpp>

#include "platform/address_range.hpp"
#include "platform/instructions.hpp"

namespace fencepost::detail::platform {

// What a locked instruction does to memory. It has no `kind` if it negates.
struct locked_update {
  std::optional<atomic_kind> kind;
  unsigned __int128 operand = 0;
  unsigned __int128 expected = 0;
};

// A copy passes one of these at each of its stops.
struct stop_record {
  std::uintptr_t place;  // within the original instruction, and past its first byte
  const void* tag;
};

class machine_state {
 public:
  const void* tag() const { return caller_->record->tag; }
  bool is_after_instruction() const { return is_after_ != 0; }

  // These speak of the instruction that is about to run.
  address_range range_of(const instruction& next, const memory_operand& operand) const;
  locked_update update_by(const instruction& next) const;
  long system_call_number() const { return static_cast<long>(registers_[0]); }
  // A hash of the registers that a call does not keep.
  std::uint64_t fingerprint() const;

  // Stops again straight after the instruction.
  static void stop_after_instruction();
  // Gives a reading of the clock its result, in place of the instruction.
  void answer_clock(const instruction& next, std::uint64_t ticks);
  void resume_at(std::uintptr_t address) { caller_->resumes_at = address; }

 private:
  // The stop's assembly lays out both of these.
  struct on_callers_stack {
    std::uintptr_t frame_pointer;
    std::uintptr_t place;
    std::uint64_t flags;
    std::uintptr_t resumes_at;
    const stop_record* record;
  };

  std::uint64_t source_of(const instruction& next) const;
  std::uint64_t repetitions_of(const instruction& next, std::ptrdiff_t step) const;

  std::array<std::uint64_t, 16> registers_;
  const std::uint64_t* saved_vectors_;
  std::uint64_t is_after_;
  on_callers_stack* caller_;
};

// The function that every stop calls, on the second stack, while the hooks are on.
void observe_stops(void (*observer)(machine_state& stopped));

}  // namespace fencepost::detail::platform
