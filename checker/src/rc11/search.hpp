// The search tree, after TruSt (Kokologiannakis et al., POPL 2022): every consistent graph exactly
// once, in memory that does not grow with their number.
//
// A new event first takes its default: a read takes the latest write, and a write goes last. That
// is always consistent, so the model runs on without a pause. The other ways in which the event
// could have gone wait in a frame: an older source, an earlier slot, or a backward revisit, in
// which a read that is already there takes the new write and loses what came after it. A revisit is
// taken only if everything that it changes took its default, which is why no graph is reached
// twice.
#pragma once

#include <cstddef>
#include <cstdint>
#include <random>
#include <span>
#include <vector>

#include "rc11/consistency.hpp"
#include "rc11/graph.hpp"
#include "rc11/symmetry.hpp"

namespace fencepost::detail::rc11 {

class search_tree {
 public:
  search_tree(graph& explored, std::uint32_t spurious_limit, const search_share* share);

  // Each takes the newest event. A read that goes on to write gets its write half too.
  void add_read(event& read);
  void add_write(event& write);
  void add_choice(event& choice, std::uint32_t count);
  bool may_be_spurious(const event& newest) const {
    return newest.thread != 0 && newest.spent < spurious_limit_;
  }

  // Backtracks to the next consistent graph, and returns false if there is none.
  bool advance();
  // The accesses that the last advance() added or changed.
  std::span<event* const> changed() const { return changed_; }
  // The share of the tree that lies behind the search, if all siblings were the same size.
  double fraction_done() const;

  // With a share: whether the newest event's default began a part that is not ours; whether the run
  // that just ended is ours to count; and the part that the search is in or about to begin.
  bool in_foreign_part() const { return foreign_; }
  bool owns_run();
  std::uint64_t parts() const { return parts_; }
  std::uint64_t part() const { return part_depth_ != 0 ? parts_ - 1 : parts_; }

  // For sampling. wander() picks a random branch at each frame that it has not yet seen, and says
  // whether that left the graph as it was, moved to another consistent graph, or led nowhere.
  enum class wandering : std::uint8_t { stayed, moved, lost };
  void restart();
  wandering wander(std::mt19937_64& random);

  // Empties the graph, to build one given execution in which any source may be asked for.
  void restart_for_steering();
  // Changes the newest operation from its default to the source or slot `distance` writes earlier.
  // For a choice, the distance is the alternative. Returns false if that is not consistent.
  bool steer(event& newest, std::uint32_t distance, std::uint8_t variant);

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
    double weight;  // with a share: a guess at how much of the tree lies under each alternative
  };

  // What a revisit has to put back.
  struct revisit_record {
    std::size_t hidden_mark;
    decision choice;
    const vector_clock* hb;
    const vector_clock* past;
  };

  void open_frame(event& subject, event* revisited, std::size_t first, bool has_default);
  void close_frame();
  void weigh_frame();
  bool enter_branch(double weight);
  bool allows(const event& added) { return follows_its_leader(added) && psc_.allows(added); }
  std::uint8_t variants_of(const event& read, const event& source) const;
  void list_revisits(const event& write, const event& obstacle);
  bool is_canonical(const event& checked, const event& write) const;
  bool add_write_half(event& read);
  bool take(const frame& top, alternative taken);
  void begin_revisit(event& write, event& read);
  bool take_revisit(event& write, event& read, alternative taken);

  graph& graph_;
  psc_checker psc_;
  std::uint32_t spurious_limit_;
  bool steering_ = false;
  std::vector<frame> frames_;
  std::vector<alternative> alternatives_;
  std::vector<revisit_record> revisits_;
  std::vector<event*> hidden_;
  std::vector<event*> changed_;

  const search_share* share_;
  double weight_ = 1;
  std::uint64_t parts_ = 0;
  std::size_t part_depth_ = 0;  // frames up to the one whose branch is the current part, or 0
  bool foreign_ = false;
  std::size_t wandered_ = 0;
};

}  // namespace fencepost::detail::rc11
