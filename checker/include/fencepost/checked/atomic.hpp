// atomic<T>, atomic_flag, order and fence in a checked build. Include <fencepost/sync.hpp> instead.
#pragma once

#include <atomic>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <fencepost/checked/runtime.hpp>
#include <fencepost/sync/common.hpp>

namespace fencepost::detail {

template <site_name Name, std::memory_order Order>
inline const named_site registered_site{Name.text, Order};

// Outside a model: the same operations, directly on memory.
atomic_outcome perform_directly(const atomic_op& op) noexcept;

inline atomic_outcome perform(const atomic_op& op) noexcept {
  runtime* engine = active;
  return engine != nullptr ? engine->perform(op) : perform_directly(op);
}

template <class T>
concept integer_value = std::integral<T> && !std::same_as<T, bool>;

template <class T>
concept additive_value = integer_value<T> || std::floating_point<T> || std::is_pointer_v<T>;

}  // namespace fencepost::detail

namespace fencepost::inline checked {

template <detail::site_name Name, std::memory_order Order>
inline constexpr detail::written_order order{Order, &detail::registered_site<Name, Order>};

inline void fence(detail::written_order fence_order, detail::place where = {}) noexcept {
  if (detail::active != nullptr) detail::active->fence({fence_order, where});
}

template <class T>
class atomic {
  static_assert(detail::atomic_value<T>,
                "fencepost::atomic holds trivially copyable types of up to 8 bytes");
  using written_order = detail::written_order;
  using order_ref = detail::order_ref;
  using place = detail::place;
  using kind = detail::atomic_kind;

 public:
  using value_type = T;
  using difference_type = std::conditional_t<std::is_pointer_v<T>, std::ptrdiff_t, T>;
  static constexpr bool is_always_lock_free = std::atomic<T>::is_always_lock_free;

  [[gnu::always_inline]] constexpr atomic() noexcept : value_() {
    if (!std::is_constant_evaluated()) {
      plain(detail::plain_kind::construct, value_, detail::this_place());
    }
  }
  constexpr atomic(T value, place where = {}) noexcept : value_(value) {
    if (!std::is_constant_evaluated()) plain(detail::plain_kind::construct, value_, where);
  }
  atomic(const atomic&) = delete;
  atomic& operator=(const atomic&) = delete;
  [[gnu::always_inline]] ~atomic() {
    if (detail::active == nullptr) return;
    detail::active->access({this, 0, detail::plain_kind::destroy, detail::object_kind::atomic, type,
                            detail::this_place()});
  }

  bool is_lock_free() const noexcept { return is_always_lock_free; }

  T load(written_order load_order = {}, place where = {}) const noexcept {
    return run(kind::load, 0, {load_order, where});
  }
  void store(T value, written_order store_order = {}, place where = {}) noexcept {
    detail::perform({this, detail::to_bits(value), kind::store, type, {store_order, where}});
  }
  T exchange(T value, written_order rmw_order = {}, place where = {}) noexcept {
    return run(kind::exchange, detail::to_bits(value), {rmw_order, where});
  }

  bool compare_exchange_strong(T& expected, T desired, written_order rmw_order = {},
                               place where = {}) noexcept {
    return compare(kind::strong_cas, expected, desired, {rmw_order, where}, nullptr);
  }
  bool compare_exchange_strong(T& expected, T desired, written_order success, written_order failure,
                               place where = {}) noexcept {
    const order_ref failing{failure, where};
    return compare(kind::strong_cas, expected, desired, {success, where}, &failing);
  }
  bool compare_exchange_weak(T& expected, T desired, written_order rmw_order = {},
                             place where = {}) noexcept {
    return compare(kind::weak_cas, expected, desired, {rmw_order, where}, nullptr);
  }
  bool compare_exchange_weak(T& expected, T desired, written_order success, written_order failure,
                             place where = {}) noexcept {
    const order_ref failing{failure, where};
    return compare(kind::weak_cas, expected, desired, {success, where}, &failing);
  }

  T fetch_add(difference_type amount, written_order rmw_order = {},
              place where = {}) noexcept requires detail::additive_value<T> {
    return run(kind::add, scaled(amount), {rmw_order, where});
  }
  T fetch_sub(difference_type amount, written_order rmw_order = {},
              place where = {}) noexcept requires detail::additive_value<T> {
    return run(kind::subtract, scaled(amount), {rmw_order, where});
  }
  T fetch_and(T mask, written_order rmw_order = {},
              place where = {}) noexcept requires detail::integer_value<T> {
    return run(kind::bit_and, detail::to_bits(mask), {rmw_order, where});
  }
  T fetch_or(T mask, written_order rmw_order = {},
             place where = {}) noexcept requires detail::integer_value<T> {
    return run(kind::bit_or, detail::to_bits(mask), {rmw_order, where});
  }
  T fetch_xor(T mask, written_order rmw_order = {},
              place where = {}) noexcept requires detail::integer_value<T> {
    return run(kind::bit_xor, detail::to_bits(mask), {rmw_order, where});
  }

  void wait(T old, written_order load_order = {}, place where = {}) const noexcept {
    run(kind::wait, detail::to_bits(old), {load_order, where});
  }
  void notify_one(place where = {}) noexcept {
    if (detail::active != nullptr) detail::active->notify(this, type, false, where);
  }
  void notify_all(place where = {}) noexcept {
    if (detail::active != nullptr) detail::active->notify(this, type, true, where);
  }

  T load_plain(place where = {}) const noexcept {
    if (detail::active == nullptr) return value_;
    return detail::from_bits<T>(detail::active->access(
        {this, 0, detail::plain_kind::read, detail::object_kind::atomic, type, where}));
  }
  void store_plain(T value, place where = {}) noexcept {
    if (detail::active == nullptr) value_ = value;
    plain(detail::plain_kind::write, value, where);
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

  T run(kind operation, std::uint64_t operand, const order_ref& op_order) const noexcept {
    return detail::from_bits<T>(detail::perform({this, operand, operation, type, op_order}).value);
  }

  bool compare(kind operation, T& expected, T desired, const order_ref& success,
               const order_ref* failure) noexcept {
    const detail::atomic_outcome outcome =
        detail::perform({this, detail::to_bits(desired), operation, type, success,
                         detail::to_bits(expected), failure});
    if (!outcome.wrote) expected = detail::from_bits<T>(outcome.value);
    return outcome.wrote;
  }

  void plain(detail::plain_kind operation, const T& value, place where) noexcept {
    if (detail::active == nullptr) return;
    detail::active->access(
        {this, detail::to_bits(value), operation, detail::object_kind::atomic, type, where});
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
