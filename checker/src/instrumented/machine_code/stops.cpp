#include "instrumented/machine_code/stops.hpp"

#include <fmt/format.h>

#include <array>
#include <cstring>
#include <vector>

#include "instrumented/front_end.hpp"
#include "instrumented/machine_code/users_objects.hpp"
#include "instrumented/memory/promoted_access.hpp"
#include "instrumented/system/clock.hpp"
#include "instrumented/threads/spinning.hpp"
#include "runtime/symbols.hpp"

namespace fencepost::detail::instrumented {
namespace {

// Bytes that an instruction has to itself while it runs.
struct loan {
  void* address = nullptr;
  std::uint8_t kind = 0;
  bool is_loaded = false;
  bool is_stored = false;
  std::vector<std::byte> given;  // to the instruction, or by it
  std::vector<std::byte> kept;   // what memory held

  void lend() {
    this_run().memory().before_write(address, kept.size());
    std::memcpy(kept.data(), address, kept.size());
    // The memory may be read-only, and then has no other value.
    if (is_loaded && given != kept) std::memcpy(address, given.data(), given.size());
  }

  void take_back() {
    std::memcpy(given.data(), address, given.size());
    if (given != kept) std::memcpy(address, kept.data(), kept.size());
  }
};

class loans {
 public:
  static loans& of_this_thread() {
    static constinit std::array<loans, thread_numbers>* all = nullptr;
    if (all == nullptr) {
      const ordinary_heap scope;
      all = new std::array<loans, thread_numbers>();
    }
    return (*all)[this_execution().current_thread()];
  }

  std::span<loan> all() { return std::span(room_).first(count_); }
  void clear() { count_ = 0; }

  loan& add(platform::address_range bytes, std::uint8_t kind, bool is_loaded, bool is_stored) {
    const ordinary_heap scope;
    loan& added = room_.at(count_++);
    added.address = reinterpret_cast<void*>(bytes.start);
    added.kind = kind;
    added.is_loaded = is_loaded;
    added.is_stored = is_stored;
    added.given.resize(bytes.size);
    added.kept.resize(bytes.size);
    return added;
  }

  // No other thread may run from here until finish().
  void begin() {
    for (loan& each : all()) each.lend();
    if (count_ != 0) platform::machine_state::stop_after_instruction();
  }

  void finish() {
    for (std::size_t i = count_; i-- > 0;) room_[i].take_back();
    for (const loan& each : all()) {
      if (each.is_stored) store_promoted(each.address, each.given, each.kind);
    }
  }

 private:
  std::array<loan, 2> room_;
  std::size_t count_ = 0;
};

class stopped_instruction {
 public:
  explicit stopped_instruction(platform::machine_state& state)
      : state_(state), point_(*static_cast<const stop_point*>(state.tag())), next_(point_.next) {}

  void prepare() {
    using enum platform::instruction_kind;
    loans_.clear();
    if (next_.kind == system_call) {
      const ordinary_heap scope;
      this_execution().give_up(
          fmt::format("the model made system call {} in assembly at {}, where the checker cannot "
                      "model it. Make it through the C library",
                      state_.system_call_number(), name_code(place())));
    }
    if (next_.kind == reads_random_number) refuse_it("the instruction at {} reads a random number");
    if (next_.kind == weakly_ordered && !is_alone()) {
      refuse_it("the access at {} is non-temporal or scattered, which the checker cannot model");
    }
    if (next_.kind == reads_clock) return answer_clock();
    if (next_.kind == fence) return pass_fence();
    if (next_.kind == locked && is_dead_wide_load()) return;
    if (next_.kind == locked && promotions_.assumes_x86() && !is_alone()) return update();
    access_operands();
  }

 private:
  // Places are return addresses, one past the instruction's first byte at least.
  std::uintptr_t place() const { return next_.address + 1; }
  static bool is_alone() { return this_execution().unjoined() == 0; }

  [[noreturn]] void refuse_it(std::string_view why) const {
    const ordinary_heap scope;
    this_execution().give_up(fmt::format(fmt::runtime(why), name_code(place())));
  }

  void answer_clock() {
    watch_for_loop({state_.fingerprint()}, false);
    state_.answer_clock(next_, static_cast<std::uint64_t>(read_clock()));
  }

  void pass_fence() const {
    if (!promotions_.assumes_x86()) {
      refuse_it(
          "the fence at {} is assembly, or was not compiled for the checker, so the checker cannot "
          "see it. --assume-x86 gives it the meaning that it has on x86-64");
    }
    if (!is_alone()) machine_fence();
  }

  // Unoptimised, clang leaves an atomic load's own instruction behind its hook, with no user.
  bool is_dead_load(std::uintptr_t address) const {
    constexpr std::uintptr_t longest_spills = 48;
    const atomic_hints& hints = this_thread().atomics;
    return reinterpret_cast<std::uintptr_t>(hints.last_loaded) == address &&
           next_.address - hints.last_load_returned_to < longest_spills && is_compiled_by_clang();
  }

  // A load of 16 bytes is a CAS that would write what it expects.
  bool is_dead_wide_load() const {
    const platform::address_range bytes = state_.range_of(next_, next_.operands[0]);
    const platform::locked_update made = state_.update_by(next_);
    return bytes.size == 16 && made.operand == made.expected && is_dead_load(bytes.start);
  }

  // A wild pointer then crashes here, from where the stack leads to the original instruction.
  static void touch(platform::address_range bytes) {
    static_cast<void>(*reinterpret_cast<const volatile char*>(bytes.start));
  }

  void update() {
    const platform::address_range bytes = state_.range_of(next_, next_.operands[0]);
    touch(bytes);
    loan& word = loans_.add(bytes, 0, true, false);
    update_locked(word.address, word.given, state_.update_by(next_), state_.fingerprint());
    loans_.begin();
  }

  void access_operands() {
    bool is_worth_watching = point_.unseen == nullptr || !point_.unseen->among_hooks;
    for (std::size_t i = 0; i < next_.operands.size(); ++i) {
      const platform::memory_operand& operand = next_.operands[i];
      const platform::address_range bytes = state_.range_of(next_, operand);
      const auto expected = this_thread().expected.take(bytes, operand.writes);
      const bool is_unseen = point_.unseen != nullptr && (point_.unseen->operands >> i & 1) != 0;
      if (!expected && (!is_unseen || is_constant(bytes.start))) continue;
      if (!expected && !operand.writes && is_dead_load(bytes.start)) {
        return point_.unseen->breakpoint.lift();
      }
      is_worth_watching = true;
      if (bytes.size != 0) access(bytes, operand, expected);
    }
    if (!is_worth_watching) point_.unseen->breakpoint.lift();
    std::optional<std::uint64_t> fingerprint;
    if (!loans_.all().empty()) fingerprint = state_.fingerprint();
    for (loan& each : loans_.all()) {
      if (each.is_loaded)
        load_promoted(each.address, each.given, each.kind, std::exchange(fingerprint, {}));
    }
    loans_.begin();
  }

  void access(platform::address_range bytes, const platform::memory_operand& operand,
              std::optional<std::uint8_t> expected) {
    touch(bytes);
    const std::uint8_t kind = memory_access::unseen | (operand.writes ? memory_access::writes : 0);
    if (expected || promotions_.applies(place(), kind)) {
      loans_.add(bytes, expected.value_or(kind), operand.reads, operand.writes);
    } else {
      this_run().memory().unseen_access(reinterpret_cast<const void*>(bytes.start), bytes.size,
                                        kind, place(),
                                        point_.unseen->needs == watching::own_storage);
    }
  }

  platform::machine_state& state_;
  const stop_point& point_;
  const platform::instruction& next_;
  promotion& promotions_ = this_run().promotions();
  loans& loans_ = loans::of_this_thread();
};

}  // namespace

void on_stop(platform::machine_state& stopped) {
  if (stopped.is_after_instruction()) return loans::of_this_thread().finish();
  stopped_instruction(stopped).prepare();
}

}  // namespace fencepost::detail::instrumented
