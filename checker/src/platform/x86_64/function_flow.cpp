#include "platform/x86_64/function_flow.hpp"

#include <algorithm>
#include <deque>
#include <limits>
#include <set>
#include <tuple>
#include <utility>

#include "platform/hook_shape.hpp"
#include "platform/landing_pads.hpp"
#include "platform/x86_64/decoded.hpp"

namespace fencepost::detail::platform {
namespace {

constexpr std::int64_t whole_of_frame = std::numeric_limits<std::int32_t>::min();

std::uint16_t bit_of(int number) {
  return number < 0 ? 0 : static_cast<std::uint16_t>(1U << number);
}
std::uint16_t bit_of(ZydisRegister name) { return bit_of(gpr::number_of(name)); }

bool is_register(const ZydisDecodedOperand& operand, ZydisRegister name) {
  return operand.type == ZYDIS_OPERAND_TYPE_REGISTER && operand.reg.value == name;
}

bool is_read(const ZydisDecodedOperand& operand) {
  return (operand.actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0;
}

bool is_overwritten(const ZydisDecodedOperand& operand) {
  return (operand.actions & ZYDIS_OPERAND_ACTION_WRITE) != 0;
}

class flow_reader {
 public:
  flow_reader(const code_map& code, address_range function) : function_(function) {
    const std::uintptr_t end = function.start + function.size;
    for (std::uintptr_t at = function.start; at < end; at = code_.back().next()) {
      if (!code_.emplace_back().read(code, at, end)) {
        code_.clear();
        return;
      }
    }
  }

  std::optional<function_flow> read() {
    const std::optional<std::size_t> body = read_prologue();
    if (!body) return std::nullopt;
    flow_.steps.resize(code_.size());
    for (std::size_t i = 0; i < code_.size(); ++i) {
      read_successors(i);
      if (i >= *body) read_operands(i);
    }
    if (!add_landing_pads()) return std::nullopt;
    find_exposed_bytes();
    return std::move(flow_);
  }

 private:
  // The number of instructions that it has.
  std::optional<std::size_t> read_prologue() {
    std::size_t at = 0;
    const auto is = [&](ZydisMnemonic mnemonic) {
      return at < code_.size() && code_[at].whole.mnemonic == mnemonic;
    };
    if (is(ZYDIS_MNEMONIC_ENDBR64)) ++at;
    if (!is(ZYDIS_MNEMONIC_PUSH) || !is_register(code_[at++].room[0], ZYDIS_REGISTER_RBP) ||
        !is(ZYDIS_MNEMONIC_MOV) || !is_register(code_[at].room[0], ZYDIS_REGISTER_RBP) ||
        !is_register(code_[at++].room[1], ZYDIS_REGISTER_RSP)) {
      return std::nullopt;
    }
    for (; is(ZYDIS_MNEMONIC_PUSH) && code_[at].room[0].type == ZYDIS_OPERAND_TYPE_REGISTER; ++at) {
      const int pushed = gpr::number_of(code_[at].room[0].reg.value);
      if (std::ranges::count(gpr::callee_saved, pushed) == 0) break;
      flow_.saved_at[pushed] = flow_.top_of_locals -= 8;
    }
    flow_.bottom_of_locals = flow_.lowest_exposed = flow_.top_of_locals;
    if ((is(ZYDIS_MNEMONIC_SUB) || is(ZYDIS_MNEMONIC_ADD)) &&
        is_register(code_[at].room[0], ZYDIS_REGISTER_RSP) &&
        code_[at].room[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
      flow_.bottom_of_locals -= std::abs(code_[at++].room[1].imm.value.s);
    }
    return at;
  }

  void read_successors(std::size_t index) {
    const decoded& next = code_[index];
    function_flow::step& step = flow_.steps[index];
    const ZydisInstructionCategory category = next.whole.meta.category;
    step.end = next.next();
    step.is_call = category == ZYDIS_CATEGORY_CALL;
    if (category == ZYDIS_CATEGORY_COND_BR || category == ZYDIS_CATEGORY_UNCOND_BR) {
      const auto target = std::ranges::lower_bound(code_, next.target(), {}, &decoded::address);
      step.leaves = target == code_.end() || target->address != next.target();
      if (!step.leaves) step.successors.push_back(target - code_.begin());
      if (step.leaves) flow_.lowest_exposed = whole_of_frame;
    }
    if (category != ZYDIS_CATEGORY_RET && category != ZYDIS_CATEGORY_UNCOND_BR &&
        index + 1 < code_.size()) {
      step.successors.push_back(index + 1);
    }
  }

  void read_operands(std::size_t index) {
    const decoded& next = code_[index];
    function_flow::step& step = flow_.steps[index];
    if (next.whole.meta.category == ZYDIS_CATEGORY_WIDENOP) return;
    for (const ZydisDecodedOperand& operand : next.operands()) {
      if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY) read_memory(index, operand);
      if (operand.type != ZYDIS_OPERAND_TYPE_REGISTER) continue;
      const std::uint16_t bit = bit_of(operand.reg.value);
      if (is_read(operand)) step.reads |= bit;
      if (is_overwritten(operand) && operand.size >= 32) step.overwrites |= bit;
      const bool is_visible = operand.visibility == ZYDIS_OPERAND_VISIBILITY_EXPLICIT;
      if (is_visible && (bit & (bit_of(gpr::rsp) | bit_of(gpr::rbp))) != 0 && !moves_stack(next)) {
        flow_.lowest_exposed = whole_of_frame;
      }
    }
    const bool is_zeroing = next.whole.mnemonic == ZYDIS_MNEMONIC_XOR &&
                            next.room[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
                            is_register(next.room[1], next.room[0].reg.value);
    if (is_zeroing && step.overwrites != 0) step.reads = 0;
  }

  // By a constant, as around a call with arguments on the stack, or in the epilogue.
  static bool moves_stack(const decoded& next) {
    const ZydisMnemonic mnemonic = next.whole.mnemonic;
    if (mnemonic == ZYDIS_MNEMONIC_POP) return true;
    if (!is_register(next.room[0], ZYDIS_REGISTER_RSP)) return false;
    return mnemonic == ZYDIS_MNEMONIC_LEA ||
           ((mnemonic == ZYDIS_MNEMONIC_ADD || mnemonic == ZYDIS_MNEMONIC_SUB) &&
            next.room[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE);
  }

  void read_memory(std::size_t index, const ZydisDecodedOperand& operand) {
    const decoded& next = code_[index];
    function_flow::step& step = flow_.steps[index];
    const auto& memory = operand.mem;
    step.reads |= bit_of(memory.base);
    step.reads |= bit_of(memory.index);
    if (memory.base == ZYDIS_REGISTER_RSP &&
        operand.visibility != ZYDIS_OPERAND_VISIBILITY_HIDDEN) {
      flow_.lowest_exposed = whole_of_frame;
    }
    if (memory.index == ZYDIS_REGISTER_RBP) flow_.lowest_exposed = whole_of_frame;
    if (memory.base != ZYDIS_REGISTER_RBP || next.whole.mnemonic == ZYDIS_MNEMONIC_LEAVE) return;
    if (memory.index != ZYDIS_REGISTER_NONE) {
      flow_.lowest_exposed = whole_of_frame;
    } else if (memory.type == ZYDIS_MEMOP_TYPE_AGEN) {
      if (!moves_stack(next)) addresses_taken_.emplace_back(index, memory.disp.value);
    } else if (const function_flow::slot bytes{memory.disp.value, operand.size / 8};
               is_read(operand)) {
      step.reads_slots.push_back(bytes);
    } else if (is_overwritten(operand)) {
      step.overwrites_slot = bytes;
    }
  }

  bool add_landing_pads() {
    const auto pads = landing_pads_of(function_.start);
    if (!pads) return false;
    for (const landing_pad& each : *pads) {
      const auto entry = std::ranges::lower_bound(code_, each.entry, {}, &decoded::address);
      if (entry == code_.end() || entry->address != each.entry) return false;
      for (std::size_t i = 0; i < code_.size(); ++i) {
        if (flow_.steps[i].is_call && each.calls.holds(code_[i].address) &&
            hook_at(code_[i].target()) == nullptr) {
          flow_.steps[i].successors.push_back(entry - code_.begin());
        }
      }
    }
    return true;
  }

  // An object reaches upwards from its address. A pointer to a member also leads down to the
  // others, whose accesses have hooks, and so have their addresses taken.
  void find_exposed_bytes() {
    std::int64_t lowest = flow_.top_of_locals;
    for (const auto& [index, offset] : addresses_taken_)
      lowest_taken_ = std::min(lowest_taken_, offset);
    std::set<std::int64_t> escaping;
    for (const auto& [index, offset] : addresses_taken_) {
      if (escapes(index, offset)) escaping.insert(offset);
    }
    for (const auto& [index, offset] : addresses_taken_) {
      if (escaping.contains(offset) || !expected_by_cas_.contains(offset))
        lowest = std::min(lowest, offset);
    }
    if (!escaping.empty()) flow_.lowest_exposed = std::min(flow_.lowest_exposed, lowest);
  }

  // Where an address is held: a bit for each register, and the offsets of spill slots.
  struct places {
    std::uint16_t registers = 0;
    std::set<std::int64_t> slots{};

    bool operator<(const places& other) const {
      return std::tie(registers, slots) < std::tie(other.registers, other.slots);
    }
  };

  // Follows the address through registers and spill slots, and notes what is read through it.
  bool escapes(std::size_t taken, std::int64_t offset) {
    constexpr std::size_t most_states = 20'000;
    std::set<std::pair<std::size_t, places>> seen;
    std::vector<std::pair<std::size_t, places>> open;
    const auto go_on = [&](std::size_t from, const places& held) {
      if (held.registers == 0 && held.slots.empty()) return;
      for (const std::size_t next : flow_.steps[from].successors) {
        if (seen.emplace(next, held).second) open.emplace_back(next, held);
      }
    };
    go_on(taken, {bit_of(code_[taken].room[0].reg.value)});
    while (!open.empty()) {
      auto [index, held] = std::move(open.back());
      open.pop_back();
      if (seen.size() > most_states || !follow(index, held, offset)) return true;
      go_on(index, held);
    }
    return false;
  }

  // No pointer leads to a slot that lies below every address which the function takes.
  std::optional<std::int64_t> spill_slot(const ZydisDecodedOperand& operand) const {
    const bool is_slot = operand.type == ZYDIS_OPERAND_TYPE_MEMORY && operand.size == 64 &&
                         operand.mem.base == ZYDIS_REGISTER_RBP &&
                         operand.mem.index == ZYDIS_REGISTER_NONE;
    if (!is_slot || operand.mem.disp.value + 8 > lowest_taken_) return std::nullopt;
    return operand.mem.disp.value;
  }

  // False if the instruction lets the address escape.
  bool follow(std::size_t index, places& held, std::int64_t offset) {
    const decoded& next = code_[index];
    if (next.whole.mnemonic == ZYDIS_MNEMONIC_MOV) {
      const ZydisDecodedOperand& to = next.room[0];
      const ZydisDecodedOperand& from = next.room[1];
      if (const auto slot = spill_slot(from); slot && held.slots.contains(*slot)) {
        held.registers |= bit_of(to.reg.value);
        return true;
      }
      if (const auto slot = spill_slot(to)) {
        held.slots.erase(*slot);
        if (from.type == ZYDIS_OPERAND_TYPE_REGISTER &&
            (bit_of(from.reg.value) & held.registers) != 0) {
          held.slots.insert(*slot);
        }
        return true;
      }
    }
    for (const ZydisDecodedOperand& operand : next.operands()) {
      if (operand.type != ZYDIS_OPERAND_TYPE_MEMORY || operand.mem.base != ZYDIS_REGISTER_RBP ||
          !is_read(operand)) {
        continue;
      }
      const auto touched = held.slots.upper_bound(operand.mem.disp.value - 8);
      if (touched != held.slots.end() && *touched < operand.mem.disp.value + operand.size / 8)
        return false;
    }
    const std::optional<std::uint16_t> after = holders_after(index, held.registers, offset);
    held.registers = after.value_or(0);
    return after.has_value();
  }

  // Nothing if the instruction lets the address escape.
  std::optional<std::uint16_t> holders_after(std::size_t index, std::uint16_t holders,
                                             std::int64_t offset) {
    const decoded& next = code_[index];
    function_flow::step& step = flow_.steps[index];
    if (step.is_call) return holders_after_call(index, holders, offset);
    if (next.whole.meta.category == ZYDIS_CATEGORY_RET) return 0;
    const auto kept = static_cast<std::uint16_t>(holders & ~step.overwrites);
    if ((step.reads & holders) == 0) return kept;
    if (next.whole.mnemonic == ZYDIS_MNEMONIC_MOV && next.room[0].size == 64 &&
        next.room[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
        next.room[1].type == ZYDIS_OPERAND_TYPE_REGISTER) {
      return holders | bit_of(next.room[0].reg.value);
    }
    for (const ZydisDecodedOperand& operand : next.operands()) {
      if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER && is_read(operand) &&
          (bit_of(operand.reg.value) & holders) != 0) {
        return std::nullopt;
      }
      if (operand.type != ZYDIS_OPERAND_TYPE_MEMORY ||
          ((bit_of(operand.mem.base) | bit_of(operand.mem.index)) & holders) == 0) {
        continue;
      }
      if (operand.mem.type != ZYDIS_MEMOP_TYPE_MEM || operand.mem.index != ZYDIS_REGISTER_NONE) {
        return std::nullopt;
      }
      if (is_read(operand))
        step.reads_slots.push_back({offset + operand.mem.disp.value, operand.size / 8});
    }
    return kept;
  }

  std::optional<std::uint16_t> holders_after_call(std::size_t index, std::uint16_t holders,
                                                  std::int64_t offset) {
    const hook_shape* const hook = hook_at(code_[index].target());
    for (std::size_t i = 0; i < gpr::arguments.size(); ++i) {
      if ((holders & bit_of(gpr::arguments[i])) == 0) continue;
      if (hook == nullptr || hook->role == hook_role::other) return std::nullopt;
      const bool is_plain =
          hook->role == hook_role::plain_read || hook->role == hook_role::plain_write;
      if (hook->role == hook_role::atomic_cas && i == 1) {
        flow_.steps[index].reads_slots.push_back({offset, hook->size});
        expected_by_cas_.insert(offset);
      } else if (!is_plain && hook->argument_sizes[i] != 0) {
        return std::nullopt;
      }
    }
    std::uint16_t kept = 0;
    for (const int number : gpr::callee_saved) kept |= bit_of(number);
    return kept & holders;
  }

  address_range function_;
  std::deque<decoded> code_;
  function_flow flow_;
  std::vector<std::pair<std::size_t, std::int64_t>> addresses_taken_;
  std::int64_t lowest_taken_ = 0;
  std::set<std::int64_t> expected_by_cas_;
};

}  // namespace

std::optional<function_flow> function_flow::of(const code_map& code, address_range function) {
  constexpr std::size_t largest = std::size_t{16} << 10;
  return function.size > largest ? std::nullopt : flow_reader(code, function).read();
}

}  // namespace fencepost::detail::platform
