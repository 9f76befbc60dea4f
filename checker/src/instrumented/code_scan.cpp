#include "instrumented/code_scan.hpp"

#include <Zydis/Zydis.h>
#include <ucontext.h>

#include <algorithm>
#include <cstring>
#include <set>
#include <span>

#include "instrumented/announcements.hpp"
#include "instrumented/loaded_objects.hpp"

namespace fencepost::detail::instrumented {
namespace {

using instruction_map = std::map<std::uintptr_t, unseen_instruction>;

template <class T>
T read_at(std::uintptr_t address) {
  T value;
  std::memcpy(&value, reinterpret_cast<const void*>(address), sizeof value);
  return value;
}

std::map<std::uintptr_t, access_hook> find_access_hooks() {
  std::map<std::uintptr_t, access_hook> hooks;
  for (const plain_hook& each : plain_hooks()) {
    hooks[reinterpret_cast<std::uintptr_t>(each.entry)] = each.announces;
  }
  return hooks;
}

int context_index(ZydisRegister name) {
  static constexpr std::array<int, 16> by_number{
      REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI,
      REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};
  const bool general = name >= ZYDIS_REGISTER_RAX && name <= ZYDIS_REGISTER_R15;
  return general ? by_number[name - ZYDIS_REGISTER_RAX] : -1;
}

// Where functions begin and end, from the table that the unwinder searches.
std::set<std::uintptr_t> function_bounds(const dl_phdr_info& object) {
  constexpr std::uint32_t usual_encodings = 0x3b031b01;
  std::set<std::uintptr_t> bounds;
  for (const auto& segment : std::span(object.dlpi_phdr, object.dlpi_phnum)) {
    const std::uintptr_t table = object.dlpi_addr + segment.p_vaddr;
    if (segment.p_type != PT_GNU_EH_FRAME || read_at<std::uint32_t>(table) != usual_encodings)
      continue;
    for (std::uintptr_t i = 0; i < read_at<std::uint32_t>(table + 8); ++i) {
      const std::uintptr_t start = table + read_at<std::int32_t>(table + 12 + 8 * i);
      const std::uintptr_t description = table + read_at<std::int32_t>(table + 16 + 8 * i);
      bounds.insert({start, start + read_at<std::uint32_t>(description + 12)});
    }
  }
  return bounds;
}

class function_scanner {
 public:
  explicit function_scanner(instruction_map& found) : found_(found) {
    ZydisDecoderInit(&decoder_, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  }

  void scan(std::uintptr_t address, std::uintptr_t end) {
    announced_ = {};
    has_frame_ = false;
    has_hooks_ = false;
    while (address < end && ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(
                                &decoder_, &context_, reinterpret_cast<const void*>(address),
                                end - address, &decoded_))) {
      if (decoded_.mnemonic == ZYDIS_MNEMONIC_CALL) {
        note_call(address + decoded_.length);
      } else if (!note_move(address)) {
        note_accesses(address);
      }
      address += decoded_.length;
    }
  }

 private:
  // Direct, or through the global offset table, which -fno-plt has filled before any call.
  void note_call(std::uintptr_t next) {
    std::uintptr_t target = 0;
    if (decoded_.raw.imm[0].is_relative != 0) {
      target = next + decoded_.raw.imm[0].value.s;
    } else if (decoded_.raw.modrm.mod == 0 && decoded_.raw.modrm.rm == 5) {
      target = read_at<std::uintptr_t>(next + decoded_.raw.disp.value);
    }
    read_before_write_ = 0;
    const auto hook = hooks_.find(target);
    if (hook == hooks_.end()) return announced_.other_call();
    announced_.hook_called(hook->second);
    has_hooks_ = true;
  }

  bool note_move(std::uintptr_t address) {
    constexpr std::array<std::uint8_t, 3> rsp_to_rbp{0x48, 0x89, 0xe5};
    constexpr std::uint8_t constant_to_esi = 0xbe;
    if (decoded_.length == 3 && read_at<std::array<std::uint8_t, 3>>(address) == rsp_to_rbp) {
      has_frame_ = true;
    } else if (read_at<std::uint8_t>(address) == constant_to_esi) {
      announced_.note_size(decoded_.raw.imm[0].value.u);
    } else {
      return false;
    }
    return true;
  }

  void note_accesses(std::uintptr_t address) {
    const ZydisInstructionCategory category = decoded_.meta.category;
    if (category == ZYDIS_CATEGORY_NOP || category == ZYDIS_CATEGORY_WIDENOP ||
        category == ZYDIS_CATEGORY_PREFETCH || category == ZYDIS_CATEGORY_UNCOND_BR ||
        decoded_.mnemonic == ZYDIS_MNEMONIC_LEAVE) {
      return;
    }
    const bool locked = (decoded_.attributes & ZYDIS_ATTRIB_HAS_LOCK) != 0 ||
                        decoded_.mnemonic == ZYDIS_MNEMONIC_XCHG;
    std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands;
    ZydisDecoderDecodeOperands(&decoder_, &context_, &decoded_, operands.data(), operands.size());
    unseen_instruction unseen{read_at<std::uint8_t>(address),
                              decoded_.mnemonic == ZYDIS_MNEMONIC_MFENCE,
                              decoded_.mnemonic == ZYDIS_MNEMONIC_CMPXCHG16B,
                              has_hooks_ && !locked,
                              {}};
    for (const ZydisDecodedOperand& operand : std::span(operands).first(decoded_.operand_count)) {
      const auto& memory = operand.mem;
      if (operand.type != ZYDIS_OPERAND_TYPE_MEMORY || memory.type != ZYDIS_MEMOP_TYPE_MEM)
        continue;
      const bool on_stack =
          memory.base == ZYDIS_REGISTER_RSP || (has_frame_ && memory.base == ZYDIS_REGISTER_RBP);
      // A locked no-op on the top of the stack is how compilers write a full fence.
      if (locked && memory.base == ZYDIS_REGISTER_RSP && decoded_.raw.imm[0].size != 0 &&
          decoded_.raw.imm[0].value.u == 0) {
        unseen.is_fence = true;
      }
      if ((on_stack && !locked) || memory.segment == ZYDIS_REGISTER_FS) continue;
      std::uintptr_t displacement = memory.disp.value;
      if (memory.base == ZYDIS_REGISTER_RIP) displacement += address + decoded_.length;
      const bool writes = (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0;
      if (memory.base == ZYDIS_REGISTER_RIP && is_constant(displacement)) continue;
      const memory_operand used{context_index(memory.base),
                                context_index(memory.index),
                                memory.scale,
                                displacement,
                                operand.size / 8U,
                                writes};
      if (locked || !is_announced(used, address)) unseen.operands.push_back(used);
    }
    if (unseen.is_fence || !unseen.operands.empty()) found_.emplace(address, std::move(unseen));
  }

  // A bit-field is written by reading its word first, and the write's hook stands for both.
  bool is_announced(memory_operand used, std::uintptr_t address) {
    const std::uintptr_t reader = std::exchange(read_before_write_, 0);
    if (!announced_.covers(used.size, used.writes)) {
      if (!used.writes && announced_.expects_write()) read_before_write_ = address;
      return false;
    }
    const auto read = found_.find(reader);
    if (std::exchange(used.writes, false) && read != found_.end() &&
        read->second.operands == std::vector{used}) {
      found_.erase(read);
    }
    return true;
  }

  instruction_map& found_;
  const std::map<std::uintptr_t, access_hook> hooks_ = find_access_hooks();
  announcements announced_;
  std::uintptr_t read_before_write_ = 0;
  bool has_frame_ = false;
  bool has_hooks_ = false;
  ZydisDecoder decoder_{};
  ZydisDecoderContext context_{};
  ZydisDecodedInstruction decoded_{};
};

// What lies between two described functions is scanned too: padding, or assembly.
instruction_map scan_program() {
  instruction_map found;
  for_each_users_object([&](const dl_phdr_info& object) {
    function_scanner scanner(found);
    std::uintptr_t start = 0;
    for (const std::uintptr_t end : function_bounds(object)) {
      if (start != 0 && !in_checker(start) && read_at<std::uint8_t>(start) != 0)
        scanner.scan(start, end);
      start = end;
    }
  });
  return found;
}

[[maybe_unused]] const instruction_map& scanned_at_start = unseen_instructions();

}  // namespace

const instruction_map& unseen_instructions() {
  static const instruction_map& found = *new instruction_map(scan_program());
  return found;
}

}  // namespace fencepost::detail::instrumented
