#include "search/cycles/candidates.hpp"

#include <algorithm>
#include <utility>

#include "search/cycles/held_back.hpp"
#include "search/cycles/shape.hpp"
#include "search/cycles/variations.hpp"

namespace fencepost::detail::exact {
namespace {

const event& first_half(const event& write) { return write.is_write_half() ? *write.prev : write; }

// Whether the read is followed by a CAS that releases, and then by an update that only continues
// its release sequence. Whatever acquires that update follows the read, unless the CAS comes to
// fail.
bool may_lose_release(const event& read, const event& write) {
  for (const event* later = read.successor; later != nullptr && in_porf_prefix(*later, write);
       later = later->successor) {
    if (!later->is_write_half() || later->releases()) continue;
    const event& head = *later->prev->source;
    if (head.thread == read.thread && head.index > read.index && head.is_write_half() &&
        head.releases() && head.prev->access.compares()) {
      return true;
    }
  }
  return false;
}

// Calls visit(read) until it returns true.
template <class Visitor>
bool any_candidate_read(const event& write, Visitor visit) {
  const event& whole = first_half(write);
  for (auto source = write.loc->co.rbegin();; ++source) {
    for (const event* read = (*source)->readers; read != nullptr; read = read->next_reader) {
      const bool is_candidate =
          read->kind == event_kind::read && read->thread != write.thread &&
          read->access.may_be_overtaken() && *source != &write && in_porf_prefix(*read, write) &&
          (!happens_before(*read, *whole.prev) || may_lose_release(*read, write));
      if (is_candidate && visit(*read)) return true;
    }
    if (in_common_prefix(**source, write)) return false;
  }
}

bool may_have_candidates(const event& write) {
  const bool may_write = write.kind == event_kind::write
                             ? !write.is_plain()
                             : write.kind == event_kind::read && !write.rmw &&
                                   write.access.rule.updates != update_rule::never &&
                                   write.access.rule.waits == wait_rule::never;
  return may_write && write.porf != write.hb;
}

// Of its own location, and as far back as any_candidate_read() looks.
bool follows_read_by_another_thread(const event& write) {
  for (auto source = write.loc->co.rbegin();; ++source) {
    for (const event* read = (*source)->readers; read != nullptr; read = read->next_reader) {
      if (read->thread != write.thread && in_porf_prefix(*read, write)) return true;
    }
    if (in_common_prefix(**source, write)) return false;
  }
}

// The latest read of its thread that this write could overtake, or null.
const event* read_passed_by(const event& write) {
  const event& whole = first_half(write);
  if (whole.is_plain() ||
      (whole.kind == event_kind::read ? !whole.access.may_overtake() : whole.releases())) {
    return nullptr;
  }
  for (const event* earlier = &whole; !earlier->first && earlier->index > 1;) {
    earlier = earlier->prev;
    if (earlier->kind == event_kind::fence && earlier->mode != mode::relaxed) break;
    if (earlier->kind == event_kind::read && earlier->loc != write.loc &&
        earlier->access.may_be_overtaken()) {
      return earlier;
    }
  }
  return nullptr;
}

bool is_seen_by_other_thread(const event& write, const event& last) {
  for (const event* read = write.readers; read != nullptr; read = read->next_reader) {
    if (read->thread != write.thread && in_porf_prefix(*read, last)) return true;
  }
  return false;
}

// A cycle needs a write that overtakes. These are the events that lead to a read which one could
// pass on the way to `last`.
vector_clock events_before_overtaking(const graph& searched, const event& last) {
  vector_clock found;
  for (int thread = 0; thread < searched.thread_count(); ++thread) {
    const std::uint32_t known =
        std::max((*last.porf)[thread], thread == last.thread ? last.index : 0);
    for (std::uint32_t index = known; index > (*last.common_prefix)[thread]; --index) {
      const event& write = *searched.events_of(thread)[index - 1];
      const bool is_seen = &write == &last || (write.kind == event_kind::write &&
                                               is_seen_by_other_thread(write, last));
      const event* const read = is_seen ? read_passed_by(write) : nullptr;
      if (read == nullptr) continue;
      found.assign_join(found, *read->porf, vector_clock::max_quads);
      found.raise(thread, read->index);
    }
  }
  return found;
}

// Follows the reads-from edges with the operands as they were. Only a run can tell for sure.
void guess_values(core& moved) {
  for (int round = 0; round < moved.size() && moved.pass_values_on(); ++round) continue;
}

void take_place_of(const core_step& leaving, core_step& read) {
  read.source = leaving.source;
  read.rank = leaving.rank;
  read.take_value(leaving.value);
}

class mover {
 public:
  mover(const core& before, int read, int write, std::vector<core>& proposed)
      : before_(before), read_(read), write_(write), proposed_(proposed) {}

  void propose_each_option() {
    core moved = before_;
    if (before_[read_].writes) close_gap(moved);
    moved[read_].source = write_;
    std::vector<core> options{std::move(moved)};
    if (before_[read_].writes) add_rivals(options, last_moved_, before_[read_]);
    if (before_[read_].may_write()) {
      // The moved writes now follow `write_`, so what read that may read them instead.
      add_option(options, last_moved_, [&](int index) { return before_[index].writes; });
      add_option(options, read_, [&](int index) {
        return before_[index].thread == before_[read_].thread && index > read_;
      });
    }
    for (core& option : options) propose(std::move(option));
    propose_with_later_reads();
  }

 private:
  // Coherence lets no later read of the thread stay behind. They could move one at a time, the last
  // first, but the cores on that way need not be real: a load that acquires may be held back when
  // it reads `write_`, and not when it reads a CAS of its own thread that `write_` lets succeed.
  void propose_with_later_reads() {
    std::vector<int> behind{read_};
    const std::uint64_t target = before_.coherence_key(write_);
    for (int index = read_ + 1; index < before_.size(); ++index) {
      const core_step& step = before_[index];
      if (step.thread == before_[read_].thread && step.is_read() &&
          step.access.address == before_[read_].access.address &&
          before_.key_of_source(index) < target) {
        behind.push_back(index);
      }
    }
    if (behind.size() == 1) return;
    core moved = before_;
    std::vector<std::pair<int, core_step>> gaps;
    int latest = write_;
    for (const int index : behind) {
      if (before_[index].writes) {
        gaps.emplace_back(index, moved[index]);
        hand_source_on(moved, index, index);
      }
      moved[index].source = latest;
      if (before_[index].may_write()) latest = index;
    }
    std::vector<core> options{std::move(moved)};
    for (const auto& [update, gap] : gaps) add_rivals(options, update, gap);
    for (core& option : options) propose(std::move(option));
  }

  // An update that leaves its chain hands its old source to the next. Later updates of its own
  // thread cannot stay behind, so the chain goes with it as far as the last of those.
  void close_gap(core& moved) {
    const core_step& read = before_[read_];
    for (int at = read_; at != core_step::none && at != write_; at = update_after(at)) {
      if (before_[at].thread == read.thread) last_moved_ = at;
    }
    hand_source_on(moved, read_, last_moved_);
  }

  void hand_source_on(core& moved, int first, int last) const {
    const core_step read = moved[first];
    for (int index = 0; index < moved.size(); ++index) {
      core_step& step = moved[index];
      if (step.source == last && (step.writes || index == write_)) take_place_of(read, step);
    }
  }

  // A CAS that failed on the moved update may fill the gap. No graph had it there, as the place was
  // taken.
  void add_rivals(std::vector<core>& options, int last, const core_step& gap) const {
    for (int index = 0; index < before_.size(); ++index) {
      const core_step& failed = before_[index];
      if (failed.source != last || failed.writes || !failed.may_write() ||
          failed.thread == gap.thread || index == write_) {
        continue;
      }
      core changed = options.front();
      take_place_of(gap, changed[index]);
      const int next = update_after(last);
      if (changed[index].writes && next != core_step::none && before_[next].thread != gap.thread) {
        changed[next].source = index;
      }
      options.push_back(std::move(changed));
    }
  }

  int update_after(int write) const {
    for (int index = 0; index < before_.size(); ++index) {
      if (before_[index].source == write && before_[index].writes) return index;
    }
    return core_step::none;
  }

  template <class Predicate>
  void add_option(std::vector<core>& options, int new_source, Predicate follows_read) const {
    std::vector<int> readers;
    for (int index = 0; index < before_.size(); ++index) {
      if (index != read_ && before_[index].source == write_ && follows_read(index)) {
        readers.push_back(index);
      }
    }
    for (std::size_t left = readers.empty() ? 0 : options.size(); left > 0; --left) {
      core changed = options[left - 1];
      for (const int index : readers) changed[index].source = new_source;
      options.push_back(std::move(changed));
    }
  }

  // Running code is the cost, so this first asks whether orders alone forbid the core.
  void propose(core moved) {
    const std::vector<cycle_link> links = links_of(moved, outcomes::open);
    if (links.empty() || !is_grounded(moved, links)) return;
    for (int index = 0; index < moved.size(); ++index) propose_spurious_failure(moved, index);
    guess_values(moved);
    proposed_.push_back(std::move(moved));
  }

  // A weak CAS that failed may come to match, and yet fail again.
  void propose_spurious_failure(const core& moved, int index) {
    const core_step& step = moved[index];
    if (step.access.rule.updates != update_rule::if_equal_weakly || !step.is_read() ||
        step.variant != 0) {
      return;
    }
    const std::uint64_t value =
        step.source != core_step::none ? moved[step.source].written : step.value;
    const bool newly_matches =
        step.may_fail_anew || (!step.writes && value == step.access.expected);
    if (!newly_matches) return;
    core& failing = proposed_.emplace_back(moved);
    failing[index].variant = 1;
    failing[index].take_value(value);
    guess_values(failing);
  }

  const core& before_;
  int read_;
  int write_;
  int last_moved_ = read_;
  std::vector<core>& proposed_;
};

}  // namespace

bool has_candidates(const event& write) {
  return may_have_candidates(write) &&
         any_candidate_read(write, [](const event& /*read*/) { return true; });
}

bool candidate_screen::passes(const event& write) {
  constexpr std::size_t short_history = 64;
  if (!may_have_candidates(write)) return false;
  if (write.loc->co.size() > short_history) {
    const auto [entry, added] =
        is_read_by_others_.try_emplace({write.loc, write.common_prefix, write.thread});
    if (added || entry->second) entry->second = follows_read_by_another_thread(write);
    if (!entry->second) return false;
  }
  return has_candidates(write);
}

void propose_cores(const graph& searched, const event& write, std::vector<core>& proposed) {
  const vector_clock may_cycle = events_before_overtaking(searched, write);
  std::vector<const event*> reads;
  any_candidate_read(write, [&](const event& read) {
    if (read.index <= may_cycle[read.thread] || searched.is_frozen(read)) reads.push_back(&read);
    return false;
  });
  if (reads.empty()) return;
  std::vector<const event*> events;
  core before = core::of(searched, &write, events);
  note_synchronisation(before);
  const auto index_of = [&](const event& wanted) {
    return static_cast<int>(std::find(events.begin(), events.end(), &wanted) - events.begin());
  };
  const int target = index_of(first_half(write));
  for (const event* read : reads)
    mover(before, index_of(*read), target, proposed).propose_each_option();
}

}  // namespace fencepost::detail::exact
