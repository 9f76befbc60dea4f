// Work-stealing deques, alone and in a parallel mark. Taskflow's are left out unless CMake is given
// FENCEPOST_TASKFLOW.
#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <numeric>
#include <optional>
#include <random>
#include <vector>

#include <fencepost/mark_bitmap.hpp>
#include <fencepost/terminator.hpp>
#include <fencepost/work_stealing.hpp>

#ifdef FENCEPOST_HAS_TASKFLOW
#include <taskflow/core/wsq.hpp>
#endif

#include "harness.hpp"

namespace bench {
namespace {

constexpr std::size_t heap_objects = 10'000'000;
constexpr int items_in_burst = 64;

struct alignas(16) heap_object {
  std::array<const heap_object*, 2> references{};
};

// A binary tree whose objects lie in a random order. Each leaf refers to one more, at random, so a
// third of the references lead to an object that is marked already.
struct object_graph {
  object_graph() {
    std::mt19937 random(1);
    std::vector<std::uint32_t> place(heap_objects);
    std::iota(place.begin(), place.end(), 0);
    std::shuffle(place.begin(), place.end(), random);
    for (std::size_t node = 1; node < heap_objects; ++node) {
      objects[place[(node - 1) / 2]].references[(node - 1) % 2] = &objects[place[node]];
    }
    for (heap_object& each : objects) {
      if (each.references[0] == nullptr) each.references[0] = &objects[random() % heap_objects];
    }
    root = &objects[place[0]];
  }

  std::vector<heap_object> objects = std::vector<heap_object>(heap_objects);
  const heap_object* root;
};

const object_graph& the_graph() {
  static const object_graph graph;
  return graph;
}

// Each thread pushes a burst to a deque of its own, and pops it again.
template <class Deque, class Push, class Pop>
void push_and_pop(benchmark::State& state, Push push, Pop pop) {
  const auto deque = std::make_unique<Deque>();
  std::array<heap_object, items_in_burst> objects;
  measure_batches(state, batch, [&] {
    for (int burst = 0; burst < batch / items_in_burst; ++burst) {
      for (const heap_object& each : objects) push(*deque, &each);
      for (int left = items_in_burst; left != 0; --left) benchmark::DoNotOptimize(pop(*deque));
    }
  });
}

struct private_deques {};

void our_push_and_pop(benchmark::State& state, private_deques& /*shared*/) {
  push_and_pop<fencepost::work_deque<const heap_object*>>(
      state, [](auto& deque, const heap_object* item) { deque.push(item); },
      [](auto& deque) { return deque.pop().value_or(nullptr); });
}

// The contenders share the bitmap and the visitor. Clearing the marks is under 1% of the time.
template <class Work>
struct marking {
  explicit marking(std::size_t workers) : work(workers) {}

  const object_graph& graph = the_graph();
  fencepost::mark_bitmap marks{fencepost::heap_region::at(
      graph.objects.data(), heap_objects * sizeof(heap_object), sizeof(heap_object))};
  Work work;
};

template <class Work>
void mark_graph(benchmark::State& state, std::optional<marking<Work>>& shared) {
  const std::size_t worker = state.thread_index();
  // The others wait for this at the start of the timed loop.
  if (worker == 0) shared.emplace(state.threads());
  measure_batches(state, heap_objects / state.threads(), [&] {
    fencepost::mark_bitmap& marks = shared->marks;
    if (worker == 0) {
      marks.mark_at(shared->graph.root);
      shared->work.deque(0).push(shared->graph.root);
    }
    shared->work.drain(worker, [&](const heap_object* from, auto& own) {
      for (const heap_object* to : from->references) {
        if (to != nullptr && marks.mark_at(to)) own.push(to);
      }
    });
    if (worker == 0) {
      if (marks.count_quiescent() != heap_objects) state.SkipWithError("an object was missed");
      marks.clear_quiescent();
    }
  });
}

#ifdef FENCEPOST_HAS_TASKFLOW

void bounded_taskflow_push_and_pop(benchmark::State& state, private_deques& /*shared*/) {
  push_and_pop<tf::BoundedWSQ<const heap_object*, 10>>(
      state, [](auto& deque, const heap_object* item) { deque.try_push(item); },
      [](auto& deque) { return deque.pop(); });
}

void taskflow_push_and_pop(benchmark::State& state, private_deques& /*shared*/) {
  push_and_pop<tf::UnboundedWSQ<const heap_object*>>(
      state, [](auto& deque, const heap_object* item) { deque.push(item); },
      [](auto& deque) { return deque.pop(); });
}

// Taskflow's deque comes with no termination, so it borrows ours.
class taskflow_work {
 public:
  using deque_type = tf::UnboundedWSQ<const heap_object*>;

  explicit taskflow_work(std::size_t workers) : deques_(workers), terminator_(workers) {}

  deque_type& deque(std::size_t worker) { return deques_[worker]; }

  template <class Visitor>
  void drain(std::size_t worker, Visitor visit) {
    deque_type& own = deques_[worker];
    const auto sees_work = [&] { return !std::ranges::all_of(deques_, &deque_type::empty); };
    do {
      for (;;) {
        const heap_object* item = own.pop();
        for (std::size_t step = 1; item == nullptr && step < deques_.size(); ++step) {
          item = deques_[(worker + step) % deques_.size()].steal();
        }
        if (item == nullptr) break;
        visit(item, own);
      }
    } while (!terminator_.offer(sees_work));
  }

 private:
  std::vector<deque_type> deques_;
  fencepost::terminator terminator_;
};

#endif

[[maybe_unused]] const bool stealing_is_registered = [] {
  add("push_pop/fencepost", our_push_and_pop);
#ifdef FENCEPOST_HAS_TASKFLOW
  add("push_pop/taskflow_bounded", bounded_taskflow_push_and_pop);
  add("push_pop/taskflow", taskflow_push_and_pop);
#endif
  add("parallel_mark/fencepost", mark_graph<fencepost::work_stealing_set<const heap_object*>>);
#ifdef FENCEPOST_HAS_TASKFLOW
  add("parallel_mark/taskflow", mark_graph<taskflow_work>);
#endif
  return true;
}();

}  // namespace
}  // namespace bench
