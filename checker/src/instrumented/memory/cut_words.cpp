#include "instrumented/memory/cut_words.hpp"

#include <array>
#include <cstring>
#include <span>

#include "instrumented/front_end.hpp"
#include "instrumented/system/call.hpp"

namespace fencepost::detail::instrumented {
namespace {

using exact::access_payload;
using exact::operation;
using exact::transition;
using wide_bytes = std::array<std::byte, 16>;

// Above its bytes, a piece holds the versions of its two boundaries, and whether it is locked.
constexpr int left_version_shift = 32;
constexpr int right_version_shift = 47;
constexpr std::uint64_t version_mask = 0x7fff;
constexpr std::uint64_t piece_is_locked = std::uint64_t{1} << 62;

std::uint64_t with_next_version(std::uint64_t piece, int shift) {
  const std::uint64_t next = ((piece >> shift) + 1) & version_mask;
  return (piece & ~(version_mask << shift)) | next << shift;
}

transition::outcome read_piece(const access_payload& /*access*/, std::uint64_t piece) {
  return (piece & piece_is_locked) != 0 ? transition::impossible() : transition::only_reads();
}

transition::outcome update_piece(const access_payload& access, std::uint64_t piece) {
  if ((piece & piece_is_locked) != 0) return transition::impossible();
  const std::uint64_t bytes = piece & piece_bytes_mask;
  const atomic_kind function = access.rule.function;
  if (function == atomic_kind::strong_cas && bytes != access.expected)
    return transition::only_reads();
  return transition::writes((piece - bytes) |
                            modified(function, access.type, bytes, access.operand));
}

transition::outcome lock_piece(const access_payload& /*access*/, std::uint64_t piece) {
  return (piece & piece_is_locked) != 0 ? transition::impossible()
                                        : transition::writes(piece | piece_is_locked);
}

transition::outcome unlock_piece(const access_payload& access, std::uint64_t piece) {
  return (piece & piece_is_locked) != 0 ? transition::writes(access.operand)
                                        : transition::impossible();
}

constexpr transition reading_piece{nullptr, read_piece};
constexpr transition updating_piece{nullptr, update_piece};
constexpr transition locking_piece{nullptr, lock_piece};
constexpr transition unlocking_piece{nullptr, unlock_piece};

constexpr std::uint8_t every_mode =
    exact::mode::acquire | exact::mode::release | exact::mode::seq_cst;

class piecewise_access {
 public:
  piecewise_access(const atomic_op& op, std::size_t size) : op_(op), size_(size) {
    const auto start = reinterpret_cast<std::uintptr_t>(op.address);
    program_facts& facts = this_run().facts();
    const auto begins_piece = [&](std::uintptr_t at) {
      return (facts.cuts_of(at & ~std::uintptr_t{7}) >> at % 8 & 1) != 0;
    };
    const bool fits = begins_piece(start) &&
                      (size % 4 == 0 || (start + size) % 4 == 0 || begins_piece(start + size)) &&
                      (size <= 8 || begins_piece(start + 8));
    if (!fits) facts.learn_cuts_around(op.address, size);
    for (std::size_t offset = 0; offset < size; ++offset) {
      if (begins_piece(start + offset)) pieces_[count_++].offset = offset;
      ++pieces_[count_ - 1].size;
    }
  }

  atomic_outcome perform() {
    if (op_.kind == atomic_kind::load) return {read_all(op_), false};
    const bool compares = op_.kind == atomic_kind::strong_cas || op_.kind == atomic_kind::weak_cas;
    const bool fails =
        op_.kind == atomic_kind::weak_cas &&
        this_execution().happens_spuriously(operation::spurious_failure, op_.order.where);
    if (count_ == 1 && !fails) return update_one(compares);
    if (compares) {
      atomic_op load = op_;
      load.kind = atomic_kind::load;
      load.order = *op_.failure;
      load.failure = nullptr;
      const std::uint64_t seen = read_all(load, true);
      // With other values it fails anyway, in an execution that spends nothing.
      if (fails && seen != op_.expected) this_execution().discard();
      if (fails || seen != op_.expected) return {seen, false};
    }
    return update_all(compares);
  }

 private:
  struct piece {
    std::size_t offset = 0;
    std::size_t size = 0;
    std::uint64_t state = 0;
  };

  std::span<piece> pieces() { return {pieces_.data(), count_}; }
  const void* address_of(const piece& part) const {
    return static_cast<const std::byte*>(op_.address) + part.offset;
  }
  std::uint8_t write_modes() const {
    return op_.kind == atomic_kind::store ? every_mode & ~exact::mode::acquire : every_mode;
  }

  exact::transition_op request(const piece& part, const transition& rule, operation name,
                               const atomic_op& as, std::uint8_t modes) const {
    return {.op = name,
            .address = address_of(part),
            .rule = &rule,
            .type = {value_kind::word, static_cast<std::uint8_t>(part.size)},
            .waits = true,
            .read_mode = modes,
            .update_mode = modes,
            .part_of = &as};
  }

  atomic_outcome send(const piece& part, const exact::transition_op& request) const {
    atomic_hints& hints = this_thread().atomics;
    hints.size = part.size;
    hints.is_piece = true;
    const atomic_outcome outcome = this_execution().operate(request, op_.order.where);
    hints.size = 0;
    hints.is_piece = false;
    return outcome;
  }

  void record(const piece& part, bool writes) const {
    this_run().memory().operation(address_of(part), part.size, writes, op_.order.where.line);
  }

  std::uint64_t whole_value() {
    wide_bytes bytes{};
    for (const piece& part : pieces()) std::memcpy(&bytes[part.offset], &part.state, part.size);
    return this_run().atomics().values().value_of(bytes.data(), size_);
  }

  std::uint64_t read_all(const atomic_op& load, bool as_cas_failure = false) {
    const auto read = [&](const piece& part, operation name, std::uint8_t modes) {
      exact::transition_op reading = request(part, reading_piece, name, load, modes);
      reading.is_cas_failure = as_cas_failure;
      return send(part, reading).value;
    };
    for (piece& part : pieces()) {
      part.state = read(part, operation::load, every_mode);
      record(part, false);
      const bool is_torn =
          &part != pieces_.data() &&
          ((part.state >> left_version_shift ^ (&part)[-1].state >> right_version_shift) &
           version_mask) != 0;
      if (is_torn) this_execution().discard();
    }
    // What a later piece acquired may show that an earlier one had changed by then.
    if (load.order.order != std::memory_order_relaxed) {
      for (const piece& part : pieces().first(count_ - 1)) {
        if (read(part, operation::piece_step, 0) != part.state) this_execution().discard();
      }
    }
    return whole_value();
  }

  atomic_outcome update_one(bool compares) {
    const piece& part = pieces_[0];
    exact::transition_op update =
        request(part, updating_piece, exact::operation_of(op_.kind), op_, write_modes());
    update.function = compares ? atomic_kind::strong_cas : op_.kind;
    update.operand = op_.operand;
    update.expected = op_.expected;
    update.ends_release_sequence = op_.kind == atomic_kind::store;
    const atomic_outcome outcome = send(part, update);
    record(part, outcome.wrote);
    if (outcome.wrote) write_through(part, outcome.value);
    return {outcome.value & piece_bytes_mask, outcome.wrote};
  }

  atomic_outcome update_all(bool compares) {
    for (piece& part : pieces()) {
      exact::transition_op lock = request(part, locking_piece, operation::piece_step, op_,
                                          write_modes() & exact::mode::acquire);
      lock.keeps_order = true;
      part.state = send(part, lock).value;
    }
    const std::uint64_t old = whole_value();
    // The execution in which the first look saw this value has the failure.
    const bool is_outdated = compares && old != op_.expected;
    wide_bytes bytes{};
    const std::uint64_t next = is_outdated ? old
                               : size_ > 8 ? op_.operand
                                           : modified(op_.kind, op_.type, old, op_.operand);
    this_run().atomics().values().copy_out(next, bytes.data(), size_);
    // All are recorded first, since whoever reads the first piece may free the word.
    for (const piece& part : pieces()) {
      if (!is_outdated) record(part, true);
    }
    for (const piece& part : pieces()) unlock(part, bytes, next != old, is_outdated);
    if (is_outdated) this_execution().discard();
    return {old, true};
  }

  void unlock(const piece& part, const wide_bytes& bytes, bool changes, bool is_undone) {
    std::uint64_t next = part.state & ~piece_bytes_mask;
    std::memcpy(&next, &bytes[part.offset], part.size);
    if (changes && &part != pieces_.data()) next = with_next_version(next, left_version_shift);
    if (changes && &part != &pieces_[count_ - 1])
      next = with_next_version(next, right_version_shift);
    exact::transition_op request_made = request(
        part, unlocking_piece, is_undone ? operation::piece_step : exact::operation_of(op_.kind),
        op_, is_undone ? 0 : every_mode & ~exact::mode::acquire);
    request_made.function = op_.kind;
    request_made.operand = next;
    request_made.keeps_order = true;
    request_made.may_follow_free = &part != pieces_.data();
    request_made.ends_release_sequence = op_.kind == atomic_kind::store && !is_undone;
    send(part, request_made);
    write_through(part, part.state);
  }

  void write_through(const piece& part, std::uint64_t before) const {
    const exact::completed_write write = this_execution().last_write();
    if (write.value != before) this_thread().loops.changed();
    if (!write.is_latest) return;
    this_run().memory().before_write(address_of(part), part.size);
    std::memcpy(const_cast<void*>(address_of(part)), &write.value, part.size);
  }

  const atomic_op& op_;
  std::size_t size_;
  std::array<piece, 16> pieces_{};
  std::size_t count_ = 0;
};

}  // namespace

bool is_in_cut_word(const void* address, std::size_t size) {
  const auto start = reinterpret_cast<std::uintptr_t>(address);
  for (std::uintptr_t word = start & ~std::uintptr_t{7}; word < start + size; word += 8) {
    if (this_run().facts().cuts_of(word) != 0) return true;
  }
  return false;
}

atomic_outcome access_pieces(const atomic_op& op, std::size_t size) {
  if (!can_be_cut(op.address, size) || op.kind == atomic_kind::wait) {
    refuse("a wait or an unaligned access on a word that has atomics of different sizes");
  }
  return piecewise_access(op, size).perform();
}

}  // namespace fencepost::detail::instrumented
