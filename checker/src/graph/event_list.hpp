// The events of one thread number, in program order. A long sample forgets the oldest.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

#include "graph/event.hpp"

namespace fencepost::detail::exact {

class event_list {
 public:
  // Forgotten events are counted, so the event with index i is always at i - 1.
  std::size_t size() const { return forgotten_ + kept_.size(); }
  std::size_t forgotten() const { return forgotten_; }
  event* operator[](std::size_t at) const { return kept_[at - forgotten_]; }
  event* back() const { return kept_.back(); }
  // Those after the first `count`, as far as they are remembered.
  std::span<event* const> after(std::size_t count) const {
    return std::span(kept_).subspan(std::max(count, forgotten_) - forgotten_);
  }

  void push_back(event* added) { kept_.push_back(added); }
  void pop_back() { kept_.pop_back(); }
  void forget_first(std::size_t count) {
    kept_.erase(kept_.begin(), kept_.begin() + static_cast<std::ptrdiff_t>(count - forgotten_));
    forgotten_ = count;
  }
  void clear() {
    kept_.clear();
    forgotten_ = 0;
  }

 private:
  std::vector<event*> kept_;
  std::size_t forgotten_ = 0;
};

}  // namespace fencepost::detail::exact
