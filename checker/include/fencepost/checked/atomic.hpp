// atomic<T>, atomic_flag, order and fence in a checked build. Include <fencepost/sync.hpp> instead.
#pragma once

#include <atomic>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <fencepost/checked/calls.hpp>
#include <fencepost/sync/common.hpp>

namespace fencepost::detail {

template <site_name Name, std::memory_order Order>
inline const named_site registered_site{Name.text, Order};

template <class T>
concept integer_value = std::integral<T> && !std::same_as<T, bool>;

template <class T>
concept additive_value = integer_value<T> || std::floating_point<T> || std::is_pointer_v<T>;

}  // namespace fencepost::detail

namespace fencepost::inline checked {

template <detail::site_name Name, std::memory_order Order>
inline constexpr detail::written_order order{Order, &detail::registered_site<Name, Order>};

inline void fence(detail::written_order fence_order, detail::place where = {}) noexcept {
  detail::calls::fencepost_seam_fence(fence_order, where);
}

template <class T>
class atomic {
  static_assert(detail::atomic_value<T>,
                "fencepost::atomic holds trivially copyable types of up to 8 bytes");
  using written_order = detail::written_order;
  using place = detail::place;
  using kind = detail::atomic_kind;

 public:
  using value_type = T;
  using difference_type = std::conditional_t<std::is_pointer_v<T>, std::ptrdiff_t, T>;
  static constexpr bool is_always_lock_free = std::atomic<T>::is_always_lock_free;

  [[gnu::always_inline]] constexpr atomic() noexcept : value_() {
    if (!std::is_constant_evaluated()) {
      plain(detail::plain_kind::construct, detail::to_bits(T()), detail::this_place());
    }
  }
  constexpr atomic(T value, place where = {}) noexcept : value_(value) {
    if (!std::is_constant_evaluated()) {
      plain(detail::plain_kind::construct, detail::to_bits(value), where);
    }
  }
  atomic(const atomic&) = delete;
  atomic& operator=(const atomic&) = delete;
  [[gnu::always_inline]] ~atomic() { plain(detail::plain_kind::destroy, 0, detail::this_place()); }

  bool is_lock_free() const noexcept { return is_always_lock_free; }

  T load(written_order load_order = {}, place where = {}) const noexcept {
    return run(kind::load, 0, load_order, where);
  }
  void store(T value, written_order store_order = {}, place where = {}) noexcept {
    perform(kind::store, detail::to_bits(value), store_order, where);
  }
  T exchange(T value, written_order rmw_order = {}, place where = {}) noexcept {
    return run(kind::exchange, detail::to_bits(value), rmw_order, where);
  }

  bool compare_exchange_strong(T& expected, T desired, written_order rmw_order = {},
                               place where = {}) noexcept {
    return compare(kind::strong_cas, expected, desired, rmw_order, {}, false, where);
  }
  bool compare_exchange_strong(T& expected, T desired, written_order success, written_order failure,
                               place where = {}) noexcept {
    return compare(kind::strong_cas, expected, desired, success, failure, true, where);
  }
  bool compare_exchange_weak(T& expected, T desired, written_order rmw_order = {},
                             place where = {}) noexcept {
    return compare(kind::weak_cas, expected, desired, rmw_order, {}, false, where);
  }
  bool compare_exchange_weak(T& expected, T desired, written_order success, written_order failure,
                             place where = {}) noexcept {
    return compare(kind::weak_cas, expected, desired, success, failure, true, where);
  }

  T fetch_add(difference_type amount, written_order rmw_order = {},
              place where = {}) noexcept requires detail::additive_value<T> {
    return run(kind::add, scaled(amount), rmw_order, where);
  }
  T fetch_sub(difference_type amount, written_order rmw_order = {},
              place where = {}) noexcept requires detail::additive_value<T> {
    return run(kind::subtract, scaled(amount), rmw_order, where);
  }
  T fetch_and(T mask, written_order rmw_order = {},
              place where = {}) noexcept requires detail::integer_value<T> {
    return run(kind::bit_and, detail::to_bits(mask), rmw_order, where);
  }
  T fetch_or(T mask, written_order rmw_order = {},
             place where = {}) noexcept requires detail::integer_value<T> {
    return run(kind::bit_or, detail::to_bits(mask), rmw_order, where);
  }
  T fetch_xor(T mask, written_order rmw_order = {},
              place where = {}) noexcept requires detail::integer_value<T> {
    return run(kind::bit_xor, detail::to_bits(mask), rmw_order, where);
  }

  void wait(T old, written_order load_order = {}, place where = {}) const noexcept {
    run(kind::wait, detail::to_bits(old), load_order, where);
  }
  void notify_one(place where = {}) noexcept {
    detail::calls::fencepost_seam_notify(this, type, false, where);
  }
  void notify_all(place where = {}) noexcept {
    detail::calls::fencepost_seam_notify(this, type, true, where);
  }

  T load_plain(place where = {}) const noexcept {
    if (!detail::calls::fencepost_seam_in_model()) return value_;
    return detail::from_bits<T>(plain(detail::plain_kind::read, 0, where));
  }
  void store_plain(T value, place where = {}) noexcept {
    if (!detail::calls::fencepost_seam_in_model()) value_ = value;
    plain(detail::plain_kind::write, detail::to_bits(value), where);
  }

  // The operators are always inlined, so that their code address lies in the caller.
  [[gnu::always_inline]] operator T() const noexcept { return load({}, detail::this_place()); }
  // NOLINTNEXTLINE(misc-unconventional-assign-operator): std::atomic returns the value too.
  [[gnu::always_inline]] T operator=(T value) noexcept {
    store(value, {}, detail::this_place());
    return value;
  }
  [[gnu::always_inline]] T operator++(int) noexcept {
    return fetch_add(1, {}, detail::this_place());
  }
  [[gnu::always_inline]] T operator--(int) noexcept {
    return fetch_sub(1, {}, detail::this_place());
  }
  [[gnu::always_inline]] T operator++() noexcept { return *this += 1; }
  [[gnu::always_inline]] T operator--() noexcept { return *this -= 1; }
  [[gnu::always_inline]] T operator+=(difference_type amount) noexcept {
    return after(kind::add, fetch_add(amount, {}, detail::this_place()), scaled(amount));
  }
  [[gnu::always_inline]] T operator-=(difference_type amount) noexcept {
    return after(kind::subtract, fetch_sub(amount, {}, detail::this_place()), scaled(amount));
  }
  [[gnu::always_inline]] T operator&=(T mask) noexcept {
    return static_cast<T>(fetch_and(mask, {}, detail::this_place()) & mask);
  }
  [[gnu::always_inline]] T operator|=(T mask) noexcept {
    return static_cast<T>(fetch_or(mask, {}, detail::this_place()) | mask);
  }
  [[gnu::always_inline]] T operator^=(T mask) noexcept {
    return static_cast<T>(fetch_xor(mask, {}, detail::this_place()) ^ mask);
  }

 private:
  static constexpr detail::value_type type = detail::type_of<T>();

  static std::uint64_t scaled(difference_type amount) noexcept {
    if constexpr (std::is_pointer_v<T>) {
      return static_cast<std::uint64_t>(amount) * sizeof(std::remove_pointer_t<T>);
    } else {
      return detail::to_bits(amount);
    }
  }

  static T after(kind operation, T old, std::uint64_t operand) noexcept {
    return detail::from_bits<T>(detail::modified(operation, type, detail::to_bits(old), operand));
  }

  static constexpr detail::atomic_shape shape(kind operation, written_order op_order) noexcept {
    return {operation, {type.kind, type.size}, static_cast<std::uint8_t>(op_order.order)};
  }

  std::uint64_t perform(kind operation, std::uint64_t operand, written_order op_order,
                        place where) const noexcept {
    return detail::calls::fencepost_seam_perform(this, operand, shape(operation, op_order),
                                                 op_order.named, where)
        .value;
  }

  T run(kind operation, std::uint64_t operand, written_order op_order, place where) const noexcept {
    return detail::from_bits<T>(perform(operation, operand, op_order, where));
  }

  bool compare(kind operation, T& expected, T desired, written_order success, written_order failure,
               bool has_failure_order, place where) noexcept {
    const detail::atomic_outcome outcome = detail::calls::fencepost_seam_compare(
        this, detail::to_bits(desired), shape(operation, success), success.named, where,
        {detail::to_bits(expected), failure.named, static_cast<std::int32_t>(failure.order),
         has_failure_order});
    if (!outcome.wrote) expected = detail::from_bits<T>(outcome.value);
    return outcome.wrote;
  }

  std::uint64_t plain(detail::plain_kind operation, std::uint64_t bits,
                      place where) const noexcept {
    return detail::calls::fencepost_seam_access(
        this, bits, {operation, detail::object_kind::atomic, {type.kind, type.size}}, where);
  }

  alignas(std::atomic<T>) T value_;
};

class atomic_flag {
 public:
  [[gnu::always_inline]] constexpr atomic_flag() noexcept = default;
  // For ATOMIC_FLAG_INIT.
  constexpr atomic_flag(bool set, detail::place where = {}) noexcept : set_(set, where) {}

  bool test(detail::written_order load_order = {}, detail::place where = {}) const noexcept {
    return set_.load(load_order, where);
  }
  bool test_and_set(detail::written_order rmw_order = {}, detail::place where = {}) noexcept {
    return set_.exchange(true, rmw_order, where);
  }
  void clear(detail::written_order store_order = {}, detail::place where = {}) noexcept {
    set_.store(false, store_order, where);
  }
  void wait(bool old, detail::written_order load_order = {},
            detail::place where = {}) const noexcept {
    set_.wait(old, load_order, where);
  }
  void notify_one(detail::place where = {}) noexcept { set_.notify_one(where); }
  void notify_all(detail::place where = {}) noexcept { set_.notify_all(where); }

 private:
  atomic<bool> set_;
};

}  // namespace fencepost::inline checked
