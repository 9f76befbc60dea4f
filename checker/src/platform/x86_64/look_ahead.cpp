#include "platform/look_ahead.hpp"

#include <algorithm>
#include <cstring>
#include <unordered_map>

#include "platform/x86_64/decoded.hpp"
#include "platform/x86_64/integer_unit.hpp"

namespace fencepost::detail::platform {

class look_ahead::program {
 public:
  struct entry {
    decoded code;
    bool is_valid = false;
    entry* follower = nullptr;  // the last that ran after it
  };

  explicit program(const code_map& code) : code_(code) {}

  entry& at(std::uintptr_t address, entry* before) {
    if (before != nullptr && before->follower != nullptr &&
        before->follower->code.address == address) {
      return *before->follower;
    }
    const auto [known, is_new] = entries_.try_emplace(address);
    entry& found = known->second;
    if (const auto function = is_new ? code_.hooked_function_at(address) : std::nullopt) {
      found.is_valid = found.code.read(code_, address, function->start + function->size);
    }
    if (before != nullptr) before->follower = &found;
    return found;
  }

 private:
  const code_map& code_;
  std::unordered_map<std::uintptr_t, entry> entries_;
};

class look_ahead::machine {
 public:
  machine(program& code, const thread_view& thread, std::uintptr_t shared_from,
          const read_test& may_read)
      : program_(code),
        may_read_(may_read),
        bottom_(thread.frame - 8 * room_below),
        stack_(room_below + thread.stack.size()),
        shared_from_(std::min(shared_from, bottom_ + 8 * stack_.size())),
        next_(thread.return_address()) {
    std::ranges::copy(thread.stack, stack_.begin() + room_below);
    for (std::size_t i = 0; i < gpr::callee_saved.size(); ++i) {
      registers_[gpr::callee_saved[i]] = thread.callee_saved[i];
    }
    registers_[gpr::rbp] = thread.stack[0];
    registers_[gpr::rsp] = thread.frame + 16;
  }

  std::optional<arrival> run(const hook_reply& reply) {
    constexpr int most_instructions = 20'000;
    fails_on_a_match_ = reply.fails_on_a_match;
    registers_[gpr::rax] = reply.result[0];
    registers_[gpr::rdx] = reply.result[1];
    if (reply.overwritten.size != 0) store(reply.overwritten, reply.found);
    program::entry* last = nullptr;
    for (; executed_ < most_instructions && !is_lost_ && !arrived_; ++executed_) {
      last = &program_.at(next_, last);
      if (!last->is_valid) return std::nullopt;
      next_ = last->code.next();
      execute(last->code);
    }
    return is_lost_ ? std::nullopt : std::move(arrived_);
  }

 private:
  static constexpr std::size_t room_below = 256;  // words

  bool is_in_copy(address_range bytes) const {
    return bytes.start >= bottom_ && bytes.start + bytes.size <= bottom_ + 8 * stack_.size() &&
           bytes.start + bytes.size > bytes.start;
  }

  std::byte* in_copy(std::uintptr_t address) {
    return reinterpret_cast<std::byte*>(stack_.data()) + (address - bottom_);
  }

  std::uint64_t load(address_range bytes) {
    std::uint64_t value = 0;
    if (is_in_copy(bytes)) {
      std::memcpy(&value, in_copy(bytes.start), bytes.size);
    } else if (may_read_(bytes)) {
      std::memcpy(&value, reinterpret_cast<const void*>(bytes.start), bytes.size);
    } else {
      is_lost_ = true;
    }
    return value;
  }

  void store(address_range bytes, std::uint64_t value) {
    is_lost_ = is_lost_ || !is_in_copy(bytes);
    if (!is_lost_) std::memcpy(in_copy(bytes.start), &value, bytes.size);
  }

  void push(std::uint64_t value) { store({registers_[gpr::rsp] -= 8, 8}, value); }
  std::uint64_t pop() { return load({(registers_[gpr::rsp] += 8) - 8, 8}); }

  std::uint64_t& whole_register(ZydisRegister name) {
    const int number = gpr::number_of(name);
    is_lost_ = is_lost_ || number < 0;
    return registers_[std::max(number, 0)];
  }

  std::uint64_t& unknown_bits(ZydisRegister name) {
    return unknown_[std::max(gpr::number_of(name), 0)];
  }

  std::uint64_t address_in(ZydisRegister name) {
    is_lost_ = is_lost_ || unknown_bits(name) != 0;
    return whole_register(name);
  }

  static int shift_of(ZydisRegister name) {
    return name >= ZYDIS_REGISTER_AH && name <= ZYDIS_REGISTER_BH ? 8 : 0;
  }

  static std::uint64_t bits_of(const ZydisDecodedOperand& held) {
    return integer_unit::truncated(~std::uint64_t{0}, held.size) << shift_of(held.reg.value);
  }

  address_range bytes_of(const decoded& code, const ZydisDecodedOperand& operand) {
    const auto& memory = operand.mem;
    is_lost_ = is_lost_ || memory.segment == ZYDIS_REGISTER_FS || code.whole.address_width != 64 ||
               operand.size > 64;
    std::uintptr_t address = memory.disp.value;
    if (memory.base == ZYDIS_REGISTER_RIP) {
      address += code.next();
    } else if (memory.base != ZYDIS_REGISTER_NONE) {
      address += address_in(memory.base);
    }
    if (memory.index != ZYDIS_REGISTER_NONE) address += address_in(memory.index) * memory.scale;
    return {address, is_lost_ ? 0 : operand.size / 8U};
  }

  std::uint64_t value_of(const decoded& code, std::size_t index) {
    const ZydisDecodedOperand& operand = code.room[index];
    if (operand.type == ZYDIS_OPERAND_TYPE_IMMEDIATE) return operand.imm.value.u;
    if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY) return load(bytes_of(code, operand));
    const std::uint64_t whole = whole_register(operand.reg.value);
    is_lost_ = is_lost_ || (unknown_bits(operand.reg.value) & bits_of(operand)) != 0;
    return is_lost_ ? 0
                    : integer_unit::truncated(whole >> shift_of(operand.reg.value), operand.size);
  }

  void set_result(const decoded& code, std::uint64_t value) {
    const ZydisDecodedOperand& operand = code.room[0];
    if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY) return store(bytes_of(code, operand), value);
    std::uint64_t& whole = whole_register(operand.reg.value);
    if (is_lost_) return;
    const std::uint64_t kept = operand.size >= 32 ? 0 : ~bits_of(operand);
    whole = (whole & kept) | integer_unit::truncated(value, operand.size)
                                 << shift_of(operand.reg.value);
    unknown_bits(operand.reg.value) &= kept;
  }

  // Straight after the hook of an atomic load, clang leaves the load itself, and never uses its
  // value. So such a load may give any value, as long as nothing then reads it.
  void move(const decoded& code) {
    constexpr int straight_after = 6;  // instructions
    const ZydisDecodedOperand& to = code.room[0];
    if (executed_ >= straight_after || code.room[1].type != ZYDIS_OPERAND_TYPE_MEMORY ||
        is_in_copy(bytes_of(code, code.room[1]))) {
      return set_result(code, value_of(code, 1));
    }
    const address_range bytes = bytes_of(code, code.room[1]);
    const bool is_known = !is_lost_ && may_read_(bytes);
    set_result(code, is_known ? load(bytes) : 0);
    if (!is_known && !is_lost_) unknown_bits(to.reg.value) |= bits_of(to);
  }

  bool holds(const decoded& code) {
    const std::optional<bool> found = unit_.condition(code.whole.opcode);
    is_lost_ = is_lost_ || !found;
    return found.value_or(false);
  }

  void execute(const decoded& code) {
    switch (code.whole.mnemonic) {
      case ZYDIS_MNEMONIC_NOP:
      case ZYDIS_MNEMONIC_PAUSE:
      case ZYDIS_MNEMONIC_ENDBR64:
        return;
      case ZYDIS_MNEMONIC_MOV:
      case ZYDIS_MNEMONIC_MOVZX:
        return move(code);
      case ZYDIS_MNEMONIC_MOVSX:
      case ZYDIS_MNEMONIC_MOVSXD:
      case ZYDIS_MNEMONIC_CDQE:
        return set_result(code, integer_unit::sign_extended(value_of(code, 1), code.room[1].size));
      case ZYDIS_MNEMONIC_LEA:
        return set_result(code, bytes_of(code, code.room[1]).start);
      case ZYDIS_MNEMONIC_PUSH:
        return push(value_of(code, 0));
      case ZYDIS_MNEMONIC_POP:
        return set_result(code, pop());
      case ZYDIS_MNEMONIC_LEAVE:
        registers_[gpr::rsp] = registers_[gpr::rbp];
        registers_[gpr::rbp] = pop();
        return;
      case ZYDIS_MNEMONIC_JMP:
        next_ = code.target();
        return;
      case ZYDIS_MNEMONIC_CALL:
        return call(code.target() != 0 ? code.target() : value_of(code, 0));
      case ZYDIS_MNEMONIC_RET:
        return finish_function();
      default:
        return execute_by_category(code);
    }
  }

  void execute_by_category(const decoded& code) {
    const std::uint8_t opcode_row = code.whole.opcode & 0xf0;
    switch (code.whole.meta.category) {
      case ZYDIS_CATEGORY_COND_BR:
        is_lost_ = is_lost_ || (opcode_row != 0x70 && opcode_row != 0x80);
        if (holds(code)) next_ = code.target();
        return;
      case ZYDIS_CATEGORY_SETCC:
        return set_result(code, holds(code) ? 1 : 0);
      case ZYDIS_CATEGORY_CMOV:
        return set_result(code, value_of(code, holds(code) ? 1 : 0));
      default:
        return compute(code);
    }
  }

  void compute(const decoded& code) {
    const ZydisMnemonic mnemonic = code.whole.mnemonic;
    const std::size_t count = code.whole.operand_count_visible;
    const bool is_unary = mnemonic == ZYDIS_MNEMONIC_NEG || mnemonic == ZYDIS_MNEMONIC_NOT ||
                          mnemonic == ZYDIS_MNEMONIC_INC || mnemonic == ZYDIS_MNEMONIC_DEC;
    is_lost_ = is_lost_ || (count < 2 && !is_unary) || count > 3 || code.room[0].size > 64 ||
               (code.whole.attributes & ZYDIS_ATTRIB_HAS_LOCK) != 0;
    if (is_lost_) return;
    const std::uint64_t left = value_of(code, count == 3 ? 1 : 0);
    const std::uint64_t right = is_unary ? 0 : value_of(code, count - 1);
    const std::optional<std::uint64_t> result =
        unit_.apply(mnemonic, left, right, code.room[0].size);
    is_lost_ = is_lost_ || !result;
    if (result && mnemonic != ZYDIS_MNEMONIC_CMP && mnemonic != ZYDIS_MNEMONIC_TEST) {
      set_result(code, *result);
    }
  }

  void call(std::uintptr_t target) {
    const hook_shape* const hook = hook_at(target);
    unit_.forget_flags();
    for (std::size_t i = 0; hook != nullptr && i < gpr::arguments.size(); ++i) {
      is_lost_ = is_lost_ ||
                 (unknown_[gpr::arguments[i]] != 0 && (i == 0 || hook->argument_sizes[i] != 0));
    }
    if (const auto result = hook != nullptr ? answer_of(*hook) : std::nullopt) {
      for (const int number : {gpr::rax, gpr::r10, gpr::r11})
        registers_[number] = unknown_[number] = 0;
      for (const int number : gpr::arguments) registers_[number] = unknown_[number] = 0;
      registers_[gpr::rax] = *result;
      return;
    }
    push(std::exchange(next_, target));
    if (hook != nullptr || !program_.at(target, nullptr).is_valid) arrive(target, hook);
  }

  bool is_private(address_range bytes) const {
    return is_in_copy(bytes) && bytes.start + bytes.size <= shared_from_;
  }

  // Nothing if another thread or the checker could see this call.
  std::optional<std::uint64_t> answer_of(const hook_shape& hook) {
    const address_range accessed{registers_[gpr::rdi],
                                 hook.size != 0 ? hook.size : registers_[gpr::rsi]};
    switch (hook.role) {
      case hook_role::idle:
        return 0;
      case hook_role::marks_weak:
        is_weak_ = true;
        return 0;
      case hook_role::corrects_result:
        if (!std::exchange(fails_on_a_match_, false)) return registers_[gpr::rdi] & 1;
        is_lost_ = is_lost_ || !is_private({registers_[gpr::rsi], registers_[gpr::rdx]});
        return 0;
      case hook_role::plain_read:
      case hook_role::plain_write:
        if (is_private(accessed)) return 0;
        if (hook.role == hook_role::plain_read && may_read_(accessed)) return 0;
        return std::nullopt;
      default:
        return std::nullopt;
    }
  }

  void finish_function() {
    next_ = load({registers_[gpr::rsp], 8});
    if (!program_.at(next_, nullptr).is_valid) return arrive(0, nullptr);
    registers_[gpr::rsp] += 8;
  }

  // The return address is on the top of the stack.
  void arrive(std::uintptr_t target, const hook_shape* hook) {
    push(registers_[gpr::rbp]);
    const bool may_be_cas = hook != nullptr && hook->role == hook_role::atomic && hook->size <= 8;
    is_lost_ = is_lost_ || unknown_ != decltype(unknown_){} || fails_on_a_match_ ||
               (is_weak_ && !may_be_cas);
    if (is_lost_) return;
    arrival& made = arrived_.emplace(arrival{.thread = {}, .target = target, .hook = hook});
    made.thread.frame = registers_[gpr::rsp];
    made.thread.stack.assign(
        stack_.begin() + static_cast<std::ptrdiff_t>(made.thread.frame - bottom_) / 8,
        stack_.end());
    for (std::size_t i = 0; i < gpr::callee_saved.size(); ++i) {
      made.thread.callee_saved[i] = registers_[gpr::callee_saved[i]];
    }
    for (std::size_t i = 0; i < gpr::arguments.size() && target != 0; ++i) {
      const int bits = hook != nullptr ? 8 * hook->argument_sizes[i] : 64;
      if (bits != 0)
        made.arguments[i] = integer_unit::truncated(registers_[gpr::arguments[i]], bits);
    }
    if (is_weak_) made.arguments.back() = 1;
    if (target == 0) made.arguments = {registers_[gpr::rax], registers_[gpr::rdx]};
    if (hook != nullptr && hook->role == hook_role::atomic_cas && hook->size <= 8) {
      made.arguments.back() = load({made.arguments[1], hook->size});
    }
  }

  program& program_;
  const read_test& may_read_;
  std::uintptr_t bottom_;
  std::vector<std::uintptr_t> stack_;
  std::uintptr_t shared_from_;
  std::uintptr_t next_;
  std::array<std::uint64_t, 16> registers_{};
  std::array<std::uint64_t, 16> unknown_{};  // the bits of each register that a skipped load gave
  int executed_ = 0;
  bool is_weak_ = false;           // the next CAS
  bool fails_on_a_match_ = false;  // the last one
  integer_unit unit_;
  bool is_lost_ = false;
  std::optional<arrival> arrived_;
};

look_ahead::look_ahead(const code_map& code) : program_(std::make_unique<program>(code)) {}
look_ahead::~look_ahead() = default;

std::optional<arrival> look_ahead::from(const thread_view& thread, const hook_reply& reply,
                                        std::uintptr_t shared_from, const read_test& may_read) {
  return machine(*program_, thread, shared_from, may_read).run(reply);
}

}  // namespace fencepost::detail::platform
