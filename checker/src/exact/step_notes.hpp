// What a run that is being described knows of its events, beyond the graph.
#pragma once

#include <cstdint>
#include <unordered_map>

#include "graph/event.hpp"
#include "runtime/step_note.hpp"

namespace fencepost::detail::exact {

class step_notes {
 public:
  struct entry {
    step_note note{};
    bool result_unused = false;
  };

  entry& of(const position& step) { return entries_[key_of(step)]; }
  entry find(const position& step) const {
    const auto found = entries_.find(key_of(step));
    return found != entries_.end() ? found->second : entry{};
  }
  void clear() {
    if (!entries_.empty()) entries_.clear();
  }

 private:
  static std::uint64_t key_of(const position& step) {
    return std::uint64_t{step.thread} << 32 | step.index;
  }

  std::unordered_map<std::uint64_t, entry> entries_;
};

}  // namespace fencepost::detail::exact
