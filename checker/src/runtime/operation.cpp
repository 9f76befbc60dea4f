// What atomic operations compute, and how they run outside a model.
#include <bit>
#include <cstring>
#include <thread>

#include <fencepost/checked/atomic.hpp>

namespace fencepost::detail {
namespace {

template <class Real>
std::uint64_t add_real(std::uint64_t old, std::uint64_t operand, bool subtract) {
  const Real amount = from_bits<Real>(operand);
  return to_bits<Real>(from_bits<Real>(old) + (subtract ? -amount : amount));
}

template <class Word>
atomic_outcome perform_on(const atomic_op& op) {
  auto* word = static_cast<Word*>(const_cast<void*>(op.address));
  Word old = __atomic_load_n(word, __ATOMIC_SEQ_CST);
  for (; op.kind == atomic_kind::wait && old == op.operand; std::this_thread::yield()) {
    old = __atomic_load_n(word, __ATOMIC_SEQ_CST);
  }
  if (op.kind == atomic_kind::load || op.kind == atomic_kind::wait) return {old, false};
  const bool compares = op.kind == atomic_kind::strong_cas || op.kind == atomic_kind::weak_cas;
  while (!compares || old == op.expected) {
    const auto next = static_cast<Word>(modified(op.kind, op.type, old, op.operand));
    if (__atomic_compare_exchange_n(word, &old, next, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)) {
      return {old, true};
    }
  }
  return {old, false};
}

// A size that no instruction handles: right for one thread, which is all that needs it here.
atomic_outcome perform_on_odd_size(const atomic_op& op) {
  std::uint64_t copy = 0;
  std::memcpy(&copy, op.address, op.type.size);
  atomic_op widened = op;
  widened.address = &copy;
  const atomic_outcome outcome = perform_on<std::uint64_t>(widened);
  if (outcome.wrote) std::memcpy(const_cast<void*>(op.address), &copy, op.type.size);
  return outcome;
}

}  // namespace

constinit thread_local runtime* active = nullptr;

[[gnu::noinline]] std::uintptr_t code_address() noexcept {
  return reinterpret_cast<std::uintptr_t>(__builtin_return_address(0));
}

std::uint64_t modified(atomic_kind kind, value_type type, std::uint64_t old,
                       std::uint64_t operand) noexcept {
  const std::uint64_t mask = ~std::uint64_t{0} >> (64 - 8 * type.size);
  switch (kind) {
    case atomic_kind::add:
    case atomic_kind::subtract: {
      const bool subtract = kind == atomic_kind::subtract;
      if (type.kind != value_kind::floating)
        return (subtract ? old - operand : old + operand) & mask;
      return type.size == sizeof(float) ? add_real<float>(old, operand, subtract)
                                        : add_real<double>(old, operand, subtract);
    }
    case atomic_kind::bit_and:
      return old & operand;
    case atomic_kind::bit_or:
      return old | operand;
    case atomic_kind::bit_xor:
      return old ^ operand;
    case atomic_kind::bit_nand:
      return ~(old & operand) & mask;
    default:
      return operand;
  }
}

atomic_outcome perform_directly(const atomic_op& op) noexcept {
  switch (op.type.size) {
    case 1:
      return perform_on<std::uint8_t>(op);
    case 2:
      return perform_on<std::uint16_t>(op);
    case 4:
      return perform_on<std::uint32_t>(op);
    case 8:
      return perform_on<std::uint64_t>(op);
    default:
      return perform_on_odd_size(op);
  }
}

}  // namespace fencepost::detail
