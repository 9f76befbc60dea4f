#include "platform/code_copier.hpp"

#include <Zydis/Zydis.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <deque>
#include <span>
#include <stdexcept>

#include "platform/machine_state.hpp"
#include "platform/pages.hpp"
#include "platform/runtime_libraries.hpp"

extern "C" void fencepost_stop_before();
extern "C" void fencepost_stop_after();

namespace fencepost::detail::platform {

// An operand that is relative to its instruction reaches 2 GiB, so a copy lies near its original.
// Code fills a pool upwards, and the words that it refers to fill it downwards.
struct code_pool {
  static constexpr std::uintptr_t size = std::uintptr_t{64} << 20;
  static constexpr std::uintptr_t farthest = std::uintptr_t{1} << 30;

  std::uintptr_t add_word(std::uintptr_t value) {
    std::memcpy(reinterpret_cast<void*>(words -= sizeof value), &value, sizeof value);
    return words;
  }

  std::uintptr_t start;
  std::uintptr_t code = start;
  std::uintptr_t words = start + size;
  std::uintptr_t stop_before = add_word(reinterpret_cast<std::uintptr_t>(&fencepost_stop_before));
  std::uintptr_t stop_after = add_word(reinterpret_cast<std::uintptr_t>(&fencepost_stop_after));
};

namespace {

std::deque<code_pool>& code_pools() {
  static constinit std::deque<code_pool>* pools = nullptr;
  if (pools == nullptr) pools = new std::deque<code_pool>();
  return *pools;
}

code_pool& pool_near(std::uintptr_t address) {
  for (code_pool& each : code_pools()) {
    if (each.start - address + code_pool::farthest < 2 * code_pool::farthest) return each;
  }
  const std::uintptr_t home = address & ~(code_pool::size - 1);
  // Below first, since the C library's heap grows upwards from the program.
  for (const std::uintptr_t step : {-code_pool::size, code_pool::size}) {
    for (std::uintptr_t steps = code_pool::farthest / code_pool::size - 2; steps > 0; --steps) {
      const std::uintptr_t start = home + steps * step;
      if (static_cast<std::intptr_t>(start) > 0 && map_at(start, code_pool::size) &&
          mprotect(reinterpret_cast<void*>(start), code_pool::size,
                   PROT_READ | PROT_WRITE | PROT_EXEC) == 0) {
        return code_pools().emplace_back(code_pool{start});
      }
    }
  }
  throw std::runtime_error("there is no room for a copy of the code that has no hooks");
}

void aim(std::uintptr_t field, std::uintptr_t end_of_instruction, std::uintptr_t target) {
  const auto distance = static_cast<std::int32_t>(target - end_of_instruction);
  if (end_of_instruction + distance != target) {
    throw std::runtime_error("a copy of the code that has no hooks cannot reach its data");
  }
  std::memcpy(reinterpret_cast<void*>(field), &distance, sizeof distance);
}

}  // namespace

// Makes one copy: of all that can be reached from its start, and has no copy yet.
class code_copier::writer {
 public:
  writer(code_copier& copier, std::uintptr_t start) : copier_(copier), pool_(pool_near(start)) {
    ZydisDecoderInit(&decoder_, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    copy_from(start);
    while (!branches_.empty()) {
      const auto [end, target] = branches_.back();
      branches_.pop_back();
      const bool is_copied = !checker_code().holds(target);
      if (is_copied && !copier_.copies_.contains(target)) copy_from(target);
      aim(end - 4, end, is_copied ? copier_.copies_.at(target) : target);
    }
  }

 private:
  static constexpr std::uint8_t jump = 0xe9;

  struct branch {
    std::uintptr_t end;  // of the instruction, whose last four bytes are yet to be aimed
    std::uintptr_t target;
  };

  void copy_from(std::uintptr_t address) {
    constexpr std::uintptr_t room_for_one = 128;
    for (;; address += decoded_.length) {
      if (pool_.code + room_for_one > pool_.words) {
        throw std::runtime_error("the copies of the code that has no hooks are too large");
      }
      const auto [copy, is_new] = copier_.copies_.try_emplace(address, pool_.code);
      if (!is_new) return put_relative({jump}, copy->second);
      if (!decode(address) || must_run_in_place()) return put_relative({jump}, address);
      if (decoded_.raw.imm[0].is_relative == 0) {
        copy_instruction(address);
        continue;
      }
      const bool always = decoded_.meta.category == ZYDIS_CATEGORY_UNCOND_BR;
      const auto condition = static_cast<std::uint8_t>(0x80 | (decoded_.opcode & 0xf));
      always ? put_relative({jump}, pool_.code) : put_relative({0x0f, condition}, pool_.code);
      branches_.push_back({pool_.code, address + decoded_.length + decoded_.raw.imm[0].value.s});
      if (always) return;
    }
  }

  bool decode(std::uintptr_t address) {
    const auto* const code = reinterpret_cast<const std::uint8_t*>(address);
    bytes_[0] = copier_.code_.first_byte_at(address);
    // The next page is read only if the instruction goes on there.
    const std::size_t on_page = page_size() - address % page_size();
    for (const std::size_t size : {std::min(on_page, bytes_.size()), bytes_.size()}) {
      std::copy(code + 1, code + size, bytes_.begin() + 1);
      const ZyanStatus status =
          ZydisDecoderDecodeInstruction(&decoder_, nullptr, bytes_.data(), size, &decoded_);
      if (status != ZYDIS_STATUS_NO_MORE_DATA) return ZYAN_SUCCESS(status);
    }
    return false;
  }

  bool must_run_in_place() const {
    const bool is_relative = decoded_.raw.imm[0].is_relative != 0;
    switch (decoded_.meta.category) {
      case ZYDIS_CATEGORY_CALL:
      case ZYDIS_CATEGORY_RET:
        return true;
      case ZYDIS_CATEGORY_UNCOND_BR:
        return !is_relative;
      case ZYDIS_CATEGORY_COND_BR:
        // loop, jrcxz and xbegin have no long form.
        return (decoded_.opcode & 0xf0) != 0x70 && (decoded_.opcode & 0xf0) != 0x80;
      default:
        return is_relative || decoded_.mnemonic == ZYDIS_MNEMONIC_INT3 ||
               decoded_.mnemonic == ZYDIS_MNEMONIC_UD2 || decoded_.mnemonic == ZYDIS_MNEMONIC_HLT;
    }
  }

  void copy_instruction(std::uintptr_t address) {
    const auto bytes = std::span(bytes_).first(decoded_.length);
    const std::optional<instruction> described = decode_instruction(address, bytes);
    const void* const tag = described ? copier_.tag_of_(*described) : nullptr;
    std::uintptr_t record = 0;
    if (tag != nullptr) {
      pool_.add_word(reinterpret_cast<std::uintptr_t>(tag));
      record = pool_.add_word(pool_.add_word(address + 1));
      put_stop(record, pool_.stop_before);
    }
    const std::uintptr_t start = pool_.code;
    put(bytes);
    if ((decoded_.attributes & ZYDIS_ATTRIB_IS_RELATIVE) != 0) {
      aim(start + decoded_.raw.disp.offset, pool_.code,
          address + decoded_.length + decoded_.raw.disp.value);
    }
    if (tag != nullptr) put_stop(record, pool_.stop_after);
  }

  void put_stop(std::uintptr_t record, std::uintptr_t function) {
    constexpr std::array<std::uint8_t, 5> skip_red_zone{0x48, 0x8d, 0x64, 0x24, 0x80};
    put(skip_red_zone);
    put_relative({0xff, 0x35}, record);    // push
    put_relative({0xff, 0x15}, function);  // call
  }

  void put(std::span<const std::uint8_t> bytes) {
    std::ranges::copy(bytes, reinterpret_cast<std::uint8_t*>(pool_.code));
    pool_.code += bytes.size();
  }

  void put_relative(std::initializer_list<std::uint8_t> opcode, std::uintptr_t target) {
    put(opcode);
    pool_.code += 4;
    aim(pool_.code - 4, pool_.code, target);
  }

  code_copier& copier_;
  code_pool& pool_;
  std::vector<branch> branches_;
  ZydisDecoder decoder_{};
  ZydisDecodedInstruction decoded_{};
  std::array<std::uint8_t, ZYDIS_MAX_INSTRUCTION_LENGTH> bytes_{};
};

std::uintptr_t code_copier::copy_of(std::uintptr_t address) {
  if (const auto known = copies_.find(address); known != copies_.end()) return known->second;
  const writer written(*this, address);
  return copies_.at(address);
}

std::vector<address_range> memory_of_copies() {
  std::vector<address_range> ranges;
  for (const code_pool& each : code_pools()) ranges.push_back({each.start, code_pool::size});
  return ranges;
}

}  // namespace fencepost::detail::platform
