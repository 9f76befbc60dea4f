#include "instrumented/memory/promoted_access.hpp"

#include <array>
#include <bit>
#include <cstring>
#include <vector>

#include "instrumented/front_end.hpp"

namespace fencepost::detail::instrumented {
namespace {

// Calls visit(call, offset) for each of the largest aligned words that make up the bytes.
template <class Visitor>
void for_each_promoted_word(const void* address, std::size_t size, std::uint8_t kind,
                            atomic_kind operation, Visitor visit) {
  const bool is_machine = this_run().promotions().is_machine(kind);
  const std::memory_order on_x86 =
      operation == atomic_kind::load ? std::memory_order_acquire : std::memory_order_release;
  const std::uint8_t races_as =
      (kind & memory_access::tolerated) | (is_machine ? 0 : memory_access::still_plain);
  for (std::size_t done = 0; done < size;) {
    const std::uintptr_t at = reinterpret_cast<std::uintptr_t>(address) + done;
    const std::size_t part = std::min(std::bit_floor(size - done), 1UL << std::countr_zero(at | 8));
    visit(atomic_call{.address = reinterpret_cast<const void*>(at),
                      .size = part,
                      .kind = operation,
                      .operand = 0,
                      .order = is_machine ? on_x86 : std::memory_order_relaxed,
                      .origin = is_machine ? order_origin::machine : order_origin::tolerated,
                      .races_as = races_as},
          done);
    done += part;
  }
}

void fence_of(order_origin origin) {
  this_execution().fence({std::memory_order_seq_cst, caller(), origin});
}

std::span<std::byte> room_to_copy(std::size_t size) {
  static constinit std::array<std::vector<std::byte>, thread_numbers>* all = nullptr;
  const ordinary_heap scope;
  if (all == nullptr) all = new std::array<std::vector<std::byte>, thread_numbers>();
  std::vector<std::byte>& own = (*all)[this_execution().current_thread()];
  own.resize(size);
  return own;
}

}  // namespace

void load_promoted(const void* address, std::span<std::byte> loaded, std::uint8_t kind,
                   std::optional<std::uint64_t> registers) {
  const auto load = [&](atomic_call call, std::size_t offset) {
    call.registers = std::exchange(registers, std::nullopt);
    const std::uint64_t value = this_run().atomics().access(call).value;
    std::memcpy(&loaded[offset], &value, call.size);
  };
  for_each_promoted_word(address, loaded.size(), kind, atomic_kind::load, load);
}

void store_promoted(const void* address, std::span<const std::byte> stored, std::uint8_t kind) {
  const auto store = [&](atomic_call call, std::size_t offset) {
    std::memcpy(&call.operand, &stored[offset], call.size);
    this_run().atomics().access(call);
  };
  for_each_promoted_word(address, stored.size(), kind, atomic_kind::store, store);
}

void update_locked(const void* address, std::span<std::byte> found,
                   const platform::locked_update& update, std::uint64_t registers) {
  atomic_memory& atomics = this_run().atomics();
  const auto value_of = [&](unsigned __int128 wide) {
    return atomics.values().value_of(&wide, found.size());
  };
  atomic_call call{.address = address,
                   .size = found.size(),
                   .kind = update.kind.value_or(atomic_kind::strong_cas),
                   .operand = value_of(update.operand),
                   .order = std::memory_order_acq_rel,
                   .expected = value_of(update.expected),
                   .origin = order_origin::machine,
                   .registers = registers};
  if (call.kind == atomic_kind::strong_cas) call.failure = std::memory_order_acquire;
  fence_of(order_origin::locked);
  atomic_outcome outcome = atomics.access(call);
  // The engine cannot negate, so that is a loop around a CAS.
  for (call.registers.reset(); !update.kind && !outcome.wrote; outcome = atomics.access(call)) {
    call.expected = outcome.value;
    call.operand = value_of(-static_cast<unsigned __int128>(outcome.value));
  }
  fence_of(order_origin::locked);
  atomics.values().copy_out(outcome.value, found.data(), found.size());
}

void machine_fence() { fence_of(order_origin::machine); }

bool copy_promoted(void* to, const void* from, std::size_t size, int filling) {
  promotion& promotions = this_run().promotions();
  const std::uintptr_t code = this_thread().entry().return_address();
  const bool loads = from != nullptr && promotions.applies(code, memory_access::reads);
  const bool stores = promotions.applies(code, memory_access::writes);
  if (!loads && !stores) return false;
  const std::span<std::byte> bytes = room_to_copy(size);
  if (loads) {
    load_promoted(from, bytes, memory_access::reads, reinterpret_cast<std::uintptr_t>(to));
  } else if (from != nullptr) {
    reads(from, size);
    std::memcpy(bytes.data(), from, size);
  } else {
    std::memset(bytes.data(), filling, size);
  }
  if (stores) {
    store_promoted(to, bytes, memory_access::writes);
  } else {
    writes(to, size);
    std::memcpy(to, bytes.data(), size);
  }
  return true;
}

}  // namespace fencepost::detail::instrumented
