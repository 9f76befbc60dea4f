#include "search/cycles/explanation.hpp"

#include <algorithm>
#include <set>

#include "search/cycles/encoding.hpp"
#include "search/cycles/held_back.hpp"

namespace fencepost::detail::exact {
namespace {

class story {
 public:
  explicit story(const graph& searched) {
    core_ = core::of(searched, nullptr, events_);
    for (const auto& [read, write] : searched.dependencies()) {
      core_.dependencies.push_back({index_of(read), index_of(write)});
    }
    links_ = links_of(core_, outcomes::settled);
    for (const event& step : searched) {
      if (searched.is_frozen(step) && !step.is_write_half()) left_.push_back(&step);
    }
  }

  cycle_explanation tell() {
    told_.core = encode(core_, reader_of_core::any_process);
    const std::vector<cycle_link> advised = links_to_hold_back(core_, links_);
    for (const cycle_link& link : advised) {
      told_.to_hold_back.push_back({events_[link.write], events_[link.read]});
    }
    while (!left_.empty()) {
      if (!show_ready_events() && !show_overtaking(advised) && !show_overtaking(links_)) {
        show(*left_.front());
      }
      std::erase_if(left_, [&](const event* step) { return is_shown(*step); });
    }
    return std::move(told_);
  }

 private:
  int index_of(const event* step) const {
    return static_cast<int>(std::find(events_.begin(), events_.end(), step) - events_.begin());
  }

  bool is_shown(const event& step) const { return step.index == 0 || shown_.contains(&step); }

  void show(const event& step) {
    shown_.insert(&step);
    told_.in_order.push_back(&step);
    if (step.kind == event_kind::read && step.rmw) show(*step.successor);
  }

  bool has_source(const event& step) const {
    return step.source == nullptr || is_shown(*step.source);
  }

  // One pass in the order in which they ran. A thread stops at its first event that is not ready.
  bool show_ready_events() {
    const std::size_t before = shown_.size();
    thread_set stopped = 0;
    for (const event* step : left_) {
      const thread_set awaited =
          thread_bit(step->thread) | (step->kind == event_kind::join ? step->threads.children : 0);
      if ((stopped & awaited) == 0 && is_shown(*step->prev) && has_source(*step)) {
        show(*step);
      } else {
        stopped |= thread_bit(step->thread);
      }
    }
    return shown_.size() != before;
  }

  bool show_overtaking(const std::vector<cycle_link>& wanted) {
    for (const cycle_link& link : wanted) {
      const event& write = *events_[link.write];
      const event& read = *events_[link.read];
      const bool waits = std::any_of(links_.begin(), links_.end(), [&](const cycle_link& other) {
        return other.write == link.write && other.held_back && other.read != link.write &&
               !is_shown(*events_[other.read]);
      });
      if (link.held_back || waits || is_shown(write) || is_shown(read)) continue;
      if (show_with_own_chain(write, read)) return true;
    }
    return false;
  }

  // An update may read an earlier write of its own thread, which then has to overtake as well.
  bool show_with_own_chain(const event& write, const event& read) {
    if (!has_source(write)) {
      const event& source = write.source->is_write_half() ? *write.source->prev : *write.source;
      if (source.thread != write.thread || !show_with_own_chain(source, read)) return false;
    }
    show(write);
    told_.shown.push_back({&write, &read});
    return true;
  }

  std::vector<const event*> events_;  // of the core's steps
  core core_;
  std::vector<cycle_link> links_;
  std::vector<const event*> left_;
  std::set<const event*> shown_;
  cycle_explanation told_;
};

}  // namespace

cycle_explanation explain_cycles(const graph& searched) {
  return searched.has_core() ? story(searched).tell() : cycle_explanation{};
}

}  // namespace fencepost::detail::exact
