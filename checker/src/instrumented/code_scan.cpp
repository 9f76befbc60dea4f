#include "instrumented/code_scan.hpp"

#include <Zydis/Zydis.h>
#include <ucontext.h>

#include <algorithm>
#include <cstring>
#include <set>
#include <span>

#include "instrumented/loaded_objects.hpp"

extern "C" {
void __tsan_read1();
void __tsan_vptr_update();
}

namespace fencepost::detail::instrumented {
namespace {

using instruction_map = std::map<std::uintptr_t, unseen_instruction>;

template <class T>
T read_at(std::uintptr_t address) {
  T value;
  std::memcpy(&value, reinterpret_cast<const void*>(address), sizeof value);
  return value;
}

// hooks_memory.cpp defines them in one run, from the first of these to the second.
bool is_plain_access_hook(std::uintptr_t target) {
  return target >= reinterpret_cast<std::uintptr_t>(&__tsan_read1) &&
         target <= reinterpret_cast<std::uintptr_t>(&__tsan_vptr_update);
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
  function_scanner(const dl_phdr_info& object, instruction_map& found)
      : object_(object), found_(found) {
    ZydisDecoderInit(&decoder_, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  }

  void scan(std::uintptr_t start, std::uintptr_t end) {
    bool has_hooks = false;
    bool has_frame = false;
    for_each_instruction(start, end, [&](std::uintptr_t address) {
      constexpr std::uint32_t mov_rsp_to_rbp = 0xe58948;
      has_frame = has_frame || (decoded_.length == 3 && address + 4 <= end &&
                                (read_at<std::uint32_t>(address) & 0xffffff) == mov_rsp_to_rbp);
      has_hooks = has_hooks || (decoded_.mnemonic == ZYDIS_MNEMONIC_CALL && calls_hook(address));
    });
    for_each_instruction(start, end, [&](std::uintptr_t address) {
      const bool locked = (decoded_.attributes & ZYDIS_ATTRIB_HAS_LOCK) != 0 ||
                          decoded_.mnemonic == ZYDIS_MNEMONIC_XCHG ||
                          decoded_.mnemonic == ZYDIS_MNEMONIC_MFENCE;
      if (locked || !has_hooks) add(address, locked, has_frame);
    });
  }

 private:
  template <class Visitor>
  void for_each_instruction(std::uintptr_t address, std::uintptr_t end, Visitor visit) {
    while (address < end && ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(
                                &decoder_, &context_, reinterpret_cast<const void*>(address),
                                end - address, &decoded_))) {
      visit(address);
      address += decoded_.length;
    }
  }

  // Directly, or through the global offset table, which -fno-plt has filled before any call.
  bool calls_hook(std::uintptr_t address) const {
    const std::uintptr_t next = address + decoded_.length;
    if (decoded_.raw.imm[0].is_relative != 0)
      return is_plain_access_hook(next + decoded_.raw.imm[0].value.s);
    const bool through_table = decoded_.raw.modrm.mod == 0 && decoded_.raw.modrm.rm == 5;
    return through_table &&
           is_plain_access_hook(read_at<std::uintptr_t>(next + decoded_.raw.disp.value));
  }

  bool is_constant(std::uintptr_t address) const {
    const std::span segments(object_.dlpi_phdr, object_.dlpi_phnum);
    return std::any_of(segments.begin(), segments.end(), [&](const auto& segment) {
      const bool read_only = segment.p_type == PT_GNU_RELRO ||
                             (segment.p_type == PT_LOAD && (segment.p_flags & PF_W) == 0);
      return read_only && address - object_.dlpi_addr - segment.p_vaddr < segment.p_memsz;
    });
  }

  void add(std::uintptr_t address, bool locked, bool has_frame) {
    const ZydisInstructionCategory category = decoded_.meta.category;
    if (category == ZYDIS_CATEGORY_NOP || category == ZYDIS_CATEGORY_WIDENOP ||
        category == ZYDIS_CATEGORY_PREFETCH || category == ZYDIS_CATEGORY_CALL ||
        category == ZYDIS_CATEGORY_UNCOND_BR || decoded_.mnemonic == ZYDIS_MNEMONIC_LEAVE) {
      return;
    }
    std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands;
    ZydisDecoderDecodeOperands(&decoder_, &context_, &decoded_, operands.data(), operands.size());
    unseen_instruction unseen{
        read_at<std::uint8_t>(address), decoded_.mnemonic == ZYDIS_MNEMONIC_MFENCE, {}};
    for (const ZydisDecodedOperand& operand : std::span(operands).first(decoded_.operand_count)) {
      const auto& memory = operand.mem;
      if (operand.type != ZYDIS_OPERAND_TYPE_MEMORY || memory.type != ZYDIS_MEMOP_TYPE_MEM)
        continue;
      const bool on_stack =
          memory.base == ZYDIS_REGISTER_RSP || (has_frame && memory.base == ZYDIS_REGISTER_RBP);
      // A locked no-op on the top of the stack is how compilers write a full fence.
      if (locked && memory.base == ZYDIS_REGISTER_RSP && decoded_.raw.imm[0].size != 0 &&
          decoded_.raw.imm[0].value.u == 0) {
        unseen.is_fence = true;
      }
      if ((on_stack && !locked) || memory.segment == ZYDIS_REGISTER_FS) continue;
      std::uintptr_t displacement = memory.disp.value;
      if (memory.base == ZYDIS_REGISTER_RIP) displacement += address + decoded_.length;
      if (memory.base == ZYDIS_REGISTER_RIP && is_constant(displacement)) continue;
      unseen.operands.push_back({context_index(memory.base), context_index(memory.index),
                                 memory.scale, displacement, operand.size / 8U,
                                 (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0});
    }
    if (unseen.is_fence || !unseen.operands.empty()) found_.emplace(address, std::move(unseen));
  }

  const dl_phdr_info& object_;
  instruction_map& found_;
  ZydisDecoder decoder_{};
  ZydisDecoderContext context_{};
  ZydisDecodedInstruction decoded_{};
};

// What lies between two described functions is scanned too: padding, or assembly.
instruction_map scan_program() {
  instruction_map found;
  for_each_users_object([&](const dl_phdr_info& object) {
    function_scanner scanner(object, found);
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
