#include "report/trace_selection.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "report/text.hpp"

namespace fencepost::detail {
namespace {

constexpr int most_steps = 24;  // a longer trace is cut
constexpr int steps_when_cut = 16;
constexpr int most_culprits = 16;
constexpr int longest_turn = 16;

class selector {
 public:
  selector(const failure& failed, const trace_edges& edges, const trace_story& story)
      : failed_(failed), edges_(edges), story_(story), is_needed_(edges.size(), false) {}

  selection select(const std::vector<int>& cited) {
    mark_needed(cited);
    drop_unshared();
    drop_idle_thread_steps();
    fold_repeats();
    cut_to_length();
    return with_folded_lines();
  }

 private:
  enum class fate : std::uint8_t { shown, repeated, cut };

  struct row {
    int index;
    fate is = fate::shown;
    int turn = 0;  // the steps in one, if it is repeated
  };

  bool is_set_up(int index) const {
    return index < edges_.first_spawn() && edges_[index].thread == 0 && !edges_.whole().is_partial;
  }

  void need(int index) {
    if (index >= 0) is_needed_[index] = true;
  }
  void need_with_source(int index) {
    if (index < 0) return;
    need(index);
    const int source = edges_.source(index);
    if (source >= 0 && !is_set_up(source)) need(source);
  }

  void mark_needed(const std::vector<int>& cited) {
    for (const int index : cited) need_with_source(index);
    int culprits = 0;
    std::set<std::pair<int, int>> early_readers;  // a write that overtakes, and a thread
    for (const int index : story_.steps) {
      const trace_step& step = edges_[index];
      if (step.culprit && ++culprits <= most_culprits) need_with_source(index);
      if (step.overtakes >= 0) {
        need(index);
        need_with_source(step.overtakes);
      }
      const int source = edges_.source(index);
      if (source >= 0 && edges_[source].overtakes >= 0 &&
          early_readers.emplace(source, step.thread).second) {
        need(index);
      }
    }
    // What the failing thread did last, which is most often what it then found fault with.
    constexpr int most_reads = 4;
    int reads = 0;
    for (auto each = story_.steps.rbegin(); each != story_.steps.rend() && reads < most_reads;
         ++each) {
      const trace_step& step = edges_[*each];
      if (step.thread != failed_.thread) continue;
      if (reads == 0 || step.kind == step_kind::read) need_with_source(*each);
      if (step.kind != step_kind::read) break;
      ++reads;
    }
  }

  // A location bears on a failure if one thread changes it and another uses it.
  void drop_unshared() {
    struct use {
      int thread = -1;
      bool has_several = false;
      bool is_changed = false;
    };
    std::vector<use> uses(edges_.whole().locations.size());
    for (const int index : story_.steps) {
      const trace_step& step = edges_[index];
      if (step.location < 0 || is_set_up(index)) continue;
      use& own = uses[step.location];
      own.has_several =
          own.has_several || step.culprit || (own.thread >= 0 && own.thread != step.thread);
      own.is_changed = own.is_changed || step.culprit || is_write(step) ||
                       (!is_atomic_read(step) && step.kind != step_kind::read);
      own.thread = step.thread;
    }
    const bool is_alone = edges_.first_spawn() < 0;
    for (const int index : story_.steps) {
      const trace_step& step = edges_[index];
      const bool is_shared =
          step.location < 0 || (uses[step.location].has_several && uses[step.location].is_changed);
      if (is_needed_[index] || is_alone || step.kind == step_kind::choice ||
          (is_shared && !is_set_up(index))) {
        rows_.push_back({index});
      } else if (is_set_up(index)) {
        ++set_up_steps_;
      }
    }
  }

  // A spawn or a join is shown only where it stands between a thread's own steps and another's.
  void drop_idle_thread_steps() {
    std::vector<bool> is_wanted(rows_.size(), true);
    std::vector<bool> has_more(edges_.threads(), false);  // before its next spawn or join
    if (failed_.thread < edges_.threads())
      has_more[failed_.thread] = strikes_between_steps(failed_);
    for (std::size_t at = rows_.size(); at-- > 0;) {
      const trace_step& step = edges_[rows_[at].index];
      if (is_thread_step(step)) is_wanted[at] = has_more[step.thread] || step.culprit;
      has_more[step.thread] = !is_thread_step(step);
    }
    std::vector<bool> has_earlier(edges_.threads(), false);
    std::vector<row> kept;
    for (std::size_t at = 0; at < rows_.size(); ++at) {
      const trace_step& step = edges_[rows_[at].index];
      if (is_wanted[at] || (step.kind == step_kind::spawn && has_earlier[step.thread])) {
        kept.push_back(rows_[at]);
      }
      has_earlier[step.thread] = !is_thread_step(step);
    }
    rows_ = std::move(kept);
  }

  bool are_alike(int one, int other) const {
    const trace_step& left = edges_[one];
    const trace_step& right = edges_[other];
    const auto& calls = edges_.whole().calls;
    return left.thread == right.thread && left.kind == right.kind && left.site == right.site &&
           left.place == right.place &&
           (left.calls == right.calls ||
            (left.calls >= 0 && right.calls >= 0 && calls.at(left.calls) == calls.at(right.calls)));
  }

  // The first and the last turn of a loop stay.
  void fold_repeats() {
    const int count = static_cast<int>(rows_.size());
    for (int first = 0; first < count;) {
      int next = first + 1;
      for (int turn = 1; turn <= longest_turn; ++turn) {
        int end = first + turn;
        while (end < count && are_alike(rows_[end].index, rows_[end - turn].index)) ++end;
        const int turns = (end - first) / turn;
        if ((turns - 2) * turn < 2) continue;
        for (int each = 1; each < turns - 1; ++each) fold_turn(first + each * turn, turn);
        next = first + turns * turn;
        break;
      }
      first = next;
    }
  }

  void fold_turn(int first, int length) {
    const auto begin = rows_.begin() + first;
    if (std::any_of(begin, begin + length, [&](const row& each) { return is_needed_[each.index]; }))
      return;
    std::for_each(begin, begin + length, [&](row& each) {
      each = {each.index, fate::repeated, length};
    });
  }

  // Keeps what is needed, and the latest of the rest.
  void cut_to_length() {
    const auto is_shown = [](const row& each) { return each.is == fate::shown; };
    if (std::ranges::count_if(rows_, is_shown) <= most_steps) return;
    std::vector<bool> has_later(edges_.threads(), false);
    // NOLINTNEXTLINE(modernize-loop-convert): clang 14 cannot compile libstdc++'s views.
    for (auto each = rows_.rbegin(); each != rows_.rend(); ++each) {
      if (!has_later[edges_[each->index].thread]) need(each->index);
      has_later[edges_[each->index].thread] = true;
    }
    auto room = steps_when_cut - std::ranges::count_if(rows_, [&](const row& each) {
                  return is_needed_[each.index];
                });
    // NOLINTNEXTLINE(modernize-loop-convert): clang 14 cannot compile libstdc++'s views.
    for (auto each = rows_.rbegin(); each != rows_.rend(); ++each) {
      if (is_needed_[each->index]) continue;
      if (room <= 0) each->is = fate::cut;
      if (is_shown(*each)) --room;
    }
  }

  selection with_folded_lines() const {
    selection chosen;
    std::string folded = set_up_steps_ == 0 ? "" : counted(set_up_steps_, "step") + " of set-up";
    for (auto each = rows_.begin(); each != rows_.end();) {
      const auto end =
          std::find_if(each, rows_.end(), [](const row& one) { return one.is == fate::shown; });
      if (end == each) {
        chosen.steps.push_back({each++->index, std::exchange(folded, "")});
        continue;
      }
      const bool repeats =
          std::all_of(each, end, [](const row& one) { return one.is == fate::repeated; });
      if (!folded.empty()) folded += ", then ";
      folded += repeats ? fmt::format("{} of the same {}",
                                      counted((end - each) / each->turn, "more turn"),
                                      each->turn == 1 ? "step" : counted(each->turn, "step"))
                        : counted(end - each, "step") + " left out";
      each = end;
    }
    chosen.folded_at_end = folded;
    return chosen;
  }

  const failure& failed_;
  const trace_edges& edges_;
  const trace_story& story_;
  std::vector<bool> is_needed_;
  std::vector<row> rows_;
  int set_up_steps_ = 0;
};

}  // namespace

selection select_steps(const failure& failed, const trace_edges& edges, const trace_story& story,
                       const std::vector<int>& cited) {
  return selector(failed, edges, story).select(cited);
}

}  // namespace fencepost::detail
