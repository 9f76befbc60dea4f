// The strategy that runs the one failing execution that a schedule describes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "search/schedule.hpp"
#include "search/strategy.hpp"

namespace fencepost::detail::exact {

class replay_search final : public strategy, private thread_order {
 public:
  replay_search(exploration_tree& tree, std::string_view bytes);

  // The verdict is `failed` if the model takes the same steps and fails, and otherwise incomplete.
  conclusion search(runner& model) override;
  // Just the run, of a schedule that is readable. A deadlock ends it as `failed`.
  run_end run_once(runner& model);
  bool decide(event& added) override;
  const thread_order* order() const override { return this; }
  bool takes_another_turn(int thread, std::uint32_t /*mark*/) override {
    return has_steps_for(thread);
  }

 private:
  thread_set next_threads(thread_set runnable, thread_set waiting) const override;
  bool has_steps_for(int thread) const override;
  thread_set children(int thread) const override;
  run_end enter_core(runner& model);
  bool finished() const { return turn_ == plan_.turns.size(); }

  exploration_tree& tree_;
  bool readable_ = false;
  bool has_lost_core_ = false;
  schedule plan_;  // a turn's operations are counted down as they are taken
  std::size_t turn_ = 0;
  std::uint64_t taken_ = 0;
  std::uint32_t fingerprint_ = 0;
};

}  // namespace fencepost::detail::exact
