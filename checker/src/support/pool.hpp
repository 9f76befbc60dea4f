// Objects that are taken and given back in stack order, and never move or reach the allocator
// again.
#pragma once

#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

namespace fencepost::detail {

template <class T>
class pool {
 public:
  // The object holds whatever its last user left there.
  T& take() {
    if (used_ == capacity_) [[unlikely]] {
      grow();
    }
    return *slots_[used_++];
  }

  std::size_t used() const { return used_; }
  void give_back_to(std::size_t used) { used_ = used; }

  // Gives back every object that is not wanted. The others keep their order.
  template <class Predicate>
  void keep_if(Predicate wanted) {
    std::size_t kept = 0;
    for (std::size_t slot = 0; slot < used_; ++slot) {
      if (wanted(*slots_[slot])) std::swap(slots_[kept++], slots_[slot]);
    }
    used_ = kept;
  }

  // Takes the newest object out of the order, so that it can later be the newest again.
  void set_newest_aside() {
    slots_[--used_] = slots_.back();
    slots_.pop_back();
    --capacity_;
  }
  void make_newest(T& aside) {
    slots_.push_back(&aside);
    ++capacity_;
    std::swap(slots_[used_++], slots_.back());
  }

 private:
  [[gnu::noinline]] void grow() {
    constexpr std::size_t chunk_size = 64;
    T* const chunk = chunks_.emplace_back(std::make_unique<T[]>(chunk_size)).get();
    for (std::size_t i = 0; i < chunk_size; ++i) slots_.push_back(chunk + i);
    capacity_ = slots_.size();
  }

  std::size_t used_ = 0;
  std::size_t capacity_ = 0;
  std::vector<T*> slots_;
  std::vector<std::unique_ptr<T[]>> chunks_;
};

}  // namespace fencepost::detail
