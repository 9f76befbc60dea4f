// The search tree, after TruSt (Kokologiannakis et al., POPL 2022): every consistent graph exactly
// once, in memory that does not grow with their number.
//
// A new event first takes its default: a read takes the latest write, and a write goes last. That
// is always consistent, so the model runs on without a pause. The other ways in which the event
// could have gone wait in a frame: an older source, an earlier slot, or a backward revisit, in
// which a read that is already there takes the new write and loses what came after it. A revisit is
// taken only if everything that it changes is maximal, that is, took its default, which is why no
// graph is reached twice.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <tuple>
#include <vector>

#include "consistency/memory_model.hpp"
#include "graph/graph.hpp"
#include "search/run_control.hpp"
#include "search/symmetry.hpp"

namespace fencepost::detail::exact {

// How an operation differs from its default.
struct departure {
  std::uint32_t distance = 0;  // how many writes earlier its source or place is; a choice's number
  std::uint8_t variant = 0;

  bool operator==(const departure&) const = default;
};

// It holds the path from the root to the present graph. A strategy picks the way through it.
class exploration_tree {
 public:
  // The ways on from one frame.
  struct branching {
    std::size_t alternatives;
    std::size_t taken;  // of those
    bool has_default;

    std::size_t branches() const { return alternatives + (has_default ? 1 : 0); }
  };

  // A search can leave out sources that lead to nothing. A replay may be asked for any.
  enum class offers : std::uint8_t { useful, all };
  // Which of a read's alternatives a spin_test may rule out.
  enum class foresight : std::uint8_t { spurious_failures, all };

  exploration_tree(graph& explored, axioms& consistency, std::uint32_t spurious_limit,
                   bool retracts = false)
      : graph_(explored),
        axioms_(consistency),
        spurious_limit_(spurious_limit),
        retracts_(retracts) {}

  // For the engine. Each gives the newest event its default, and notes its alternatives. A read
  // that goes on to write gets its write half too.
  void add_read(event& read, spin_test* spins = nullptr);
  void add_write(event& write);
  void add_choice(event& choice);
  // A revisit may take a lock from one thread and give it to another. The loser's read, which now
  // leaves it waiting, is better taken back and added again later. If this is such a read, the next
  // move does that, and there is no need to search the present graph.
  bool retract(event& read);

  void limit_foresight() { foresight_ = foresight::spurious_failures; }

  // The rest is for strategies. This goes back to the empty graph.
  void restart(offers wanted);
  // Moves to the next consistent graph, depth first, and returns false if there is none.
  bool advance();
  // The accesses that the last move added or changed, and the depth at which it branched.
  std::span<event* const> changed() const { return changed_; }
  std::size_t last_branch_depth() const { return last_branch_depth_; }

  // Whether all the events up to `newest` that lie outside the write's causal prefix are maximal.
  // Of the graphs in which the write is added with that prefix, exactly one is like that.
  bool is_first_with_prefix_of(const event& write, const event& newest) const;
  graph& explored() const { return graph_; }
  std::uint32_t spurious_limit() const { return spurious_limit_; }

  // The steps of advance(). This drops the frames that have no alternative left, and says whether
  // any frame remains.
  bool backtrack();
  // These use up an alternative of the deepest frame, and say whether the graph is consistent.
  bool take_next();
  bool take_first(std::size_t index);
  void skip_next() { ++frames_.back().next; }

  std::size_t depth() const { return frames_.size(); }
  branching branching_at(std::size_t level) const;
  void cut_to(std::size_t depth);
  // About how many alternatives have been taken at each place, by its file and its line or address.
  using branching_counts =
      std::map<std::tuple<const char*, std::uintptr_t, operation>, std::uint64_t>;
  const branching_counts& branchings() const { return branchings_; }
  // The share of the tree that lies behind a depth-first search, if siblings were the same size.
  double fraction_done() const;

  // Changes the newest operation from its default. Returns false if that is not consistent.
  bool redirect(event& newest, departure wanted);

 private:
  struct alternative {
    event* target;  // a read's source, or the read that a write revisits, or null
    std::uint32_t slot;
    std::uint8_t variant;
  };

  // A frame with a revisited read is nested in its write's, and holds the slots for the write in
  // the graph that the revisit leaves.
  struct frame {
    event* subject;
    event* revisited;
    std::size_t first;  // in alternatives_; the top frame's end there
    std::size_t next;
    std::size_t clock_mark;
    bool has_default;
    event* retracted = nullptr;
  };

  // What a revisit has to put back.
  struct revisit_record {
    std::size_t hidden_mark;
    decision choice;
    const vector_clock* hb;
    const vector_clock* porf;
  };

  void open_frame(event& subject, event* revisited, std::size_t first, bool has_default);
  void close_frame();
  bool may_be_spurious(const event& newest) const {
    return newest.spurious_spent < spurious_limit_;
  }
  bool allows(const event& added) { return follows_its_leader(added) && axioms_.allows(added); }
  std::uint8_t variants_of(const event& read, const event& source) const;
  bool leads_nowhere(const event& read, const event& source, std::uint8_t variant,
                     spin_test* spins) const;
  void list_revisits(const event& write, const event& obstacle);
  bool is_maximal(const event& checked, const event& write) const;
  bool add_write_half(event& read);
  bool take(const frame& top, alternative taken);
  void begin_revisit(event& write, event& read);
  bool take_revisit(event& write, event& read, alternative taken);

  graph& graph_;
  axioms& axioms_;
  std::uint32_t spurious_limit_;
  bool retracts_;
  foresight foresight_ = foresight::all;
  std::uint64_t moves_ = 0;
  branching_counts branchings_;
  offers offers_ = offers::useful;
  std::vector<frame> frames_;
  std::vector<alternative> alternatives_;
  std::vector<revisit_record> revisits_;
  std::vector<event*> hidden_;
  std::vector<event*> changed_;
  std::size_t last_branch_depth_ = 0;
};

}  // namespace fencepost::detail::exact
