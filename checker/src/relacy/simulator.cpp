#include "relacy/simulator.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <memory_resource>

#include "relacy/context.hpp"

namespace fencepost::detail::relacy {

struct object {};

namespace {

const rl::debug_info no_info;

template <int Threads>
class sized_simulator final : public simulator {
  using variable = rl::var_data_impl<Threads>;

  struct cell_object : object {
    // A plain write stores to this, and every other access loads from it.
    variable life;
    bool is_atomic = false;
  };
  struct atomic_object : cell_object {
    atomic_object() { this->is_atomic = true; }

    // These two kinds race with each other but not among themselves, so each only loads from its
    // own variable, and asks whether it could store to the other's.
    variable plain_reads;
    variable atomic_writes;
    rl::atomic_data_impl<Threads> data;
    std::array<written_value, rl::atomic_history_size> history;
    rl::waitset<Threads> sleepers;
  };
  struct mutex_object : cell_object {
    rl::generic_mutex_data_impl<Threads> data{false, false, false, false};
  };

 public:
  explicit sized_simulator(const simulator_setup& setup)
      : fibers_(setup.fibers), context_(parameters_, shared_) {
    rl::ctx().*allocation_switch::disabled = 1;
    running_program = &setup.program;
    fencepost_fiber::all = &fibers_;
    fibers_.prepare(Threads, setup.stack_size,
                    [](int thread) { rl::ctx().fiber_proc_impl(thread); });
    constexpr unsigned unlimited = std::numeric_limits<unsigned>::max();
    parameters_.execution_depth_limit = unlimited;
    parameters_.context_bound = setup.preemptions ? std::max(*setup.preemptions, 0) : unlimited;
  }

  int threads() const override { return Threads; }

  void run() override {
    objects_.release();
    for (auto& each : starts_) each.iteration_begin();
    for (auto& each : ends_) each.iteration_begin();
    fibers_.reset();
    context_.iteration(1);
    context_.destroy_current_test_suite();
    rl::ctx().threadx_ = nullptr;
  }

  void preempt() override { context_.preempt(); }
  void park() override { context_.park_current_thread(false, false, false, no_info); }
  void unpark(int thread) override { context_.unpark_thread(thread, false, no_info); }
  void start(int thread) override {
    starts_[thread].release(&self());
    unpark(thread);
  }
  void started() override {
    // The fences of an earlier thread with this number order nothing for this one.
    std::fill_n(self().acquire_fence_order_, Threads, 0);
    std::fill_n(self().release_fence_order_, Threads, 0);
    starts_[self().index_].acquire(&self());
  }
  void finished() override { ends_[self().index_].release(&self()); }
  void join(int thread) override { ends_[thread].acquire(&self()); }
  std::uint64_t seen(int thread) const override { return self().acq_rel_order_[thread]; }

  object& create(object_shape shape) override {
    if (shape == object_shape::cell) return make<cell_object>();
    if (shape == object_shape::mutex) return make<mutex_object>();
    return make<atomic_object>();
  }

  bool check_use(object& target, use_kind kind) override {
    auto& cell = static_cast<cell_object&>(target);
    switch (kind) {
      case use_kind::plain_write:
        return cell.life.store(self());
      case use_kind::plain_read:
        return cell.life.load(self()) &&
               (!cell.is_atomic ||
                (follows(as_atomic(target).atomic_writes) && note(as_atomic(target).plain_reads)));
      case use_kind::atomic_read:
        return note(cell.life);
      case use_kind::atomic_write:
        return note(cell.life) && follows(as_atomic(target).plain_reads) &&
               note(as_atomic(target).atomic_writes);
      case use_kind::mention:
        break;
    }
    return cell.life.load(self());
  }

  void assign(object& atomic, written_value value) override {
    auto& target = as_atomic(atomic);
    new (&target.data) rl::atomic_data_impl<Threads>;
    const unsigned slot = running().atomic_init(&target.data);
    // Relacy reads these times, and atomic_init leaves them unset.
    std::fill_n(target.data.history_[slot].first_seen_order_, Threads, ~rl::timestamp_t{0});
    target.history[slot] = value;
  }

  written_value load(object& atomic, std::memory_order order) override {
    auto& target = as_atomic(atomic);
    if (order == std::memory_order_relaxed) {
      return target.history[running().atomic_load_relaxed(&target.data)];
    }
    return target
        .history[order == std::memory_order_seq_cst ? running().atomic_load_seq_cst(&target.data)
                                                    : running().atomic_load_acquire(&target.data)];
  }

  void load_newest(object& atomic, std::memory_order order) override {
    rl::atomic_data* data = &as_atomic(atomic).data;
    if (order == std::memory_order_relaxed) {
      running().atomic_load_relaxed_rmw(data);
    } else if (order == std::memory_order_seq_cst) {
      running().atomic_load_seq_cst_rmw(data);
    } else {
      running().atomic_load_acquire_rmw(data);
    }
  }

  void store(object& atomic, written_value value, std::memory_order order) override {
    auto& target = as_atomic(atomic);
    if (order == std::memory_order_relaxed) {
      target.history[running().atomic_store_relaxed(&target.data)] = value;
    } else if (order == std::memory_order_seq_cst) {
      target.history[running().atomic_store_seq_cst(&target.data)] = value;
    } else {
      target.history[running().atomic_store_release(&target.data)] = value;
    }
  }

  void modify(object& atomic, written_value value, std::memory_order order) override {
    auto operation = &rl::thread_info_base::atomic_rmw_acquire;
    if (order == std::memory_order_relaxed) operation = &rl::thread_info_base::atomic_rmw_relaxed;
    if (order == std::memory_order_release) operation = &rl::thread_info_base::atomic_rmw_release;
    if (order == std::memory_order_acq_rel) operation = &rl::thread_info_base::atomic_rmw_acq_rel;
    if (order == std::memory_order_seq_cst) operation = &rl::thread_info_base::atomic_rmw_seq_cst;
    auto& target = as_atomic(atomic);
    bool unseen = false;
    target.history[(running().*operation)(&target.data, unseen)] = value;
  }

  void fence(std::memory_order order) override {
    if (order == std::memory_order_acquire) rl::ctx().atomic_thread_fence_acquire();
    if (order == std::memory_order_release) rl::ctx().atomic_thread_fence_release();
    if (order == std::memory_order_acq_rel) rl::ctx().atomic_thread_fence_acq_rel();
    if (order == std::memory_order_seq_cst) rl::ctx().atomic_thread_fence_seq_cst();
  }

  void lock(object& mutex) override {
    static_cast<mutex_object&>(mutex).data.lock_exclusive(false, no_info);
  }
  void unlock(object& mutex) override {
    static_cast<mutex_object&>(mutex).data.unlock_exclusive(no_info);
  }

  // Relacy's condition variable is this queue, but it wakes spuriously only in a random search.
  wake_reason sleep(object& atomic, bool timed, bool spuriously) override {
    const rl::unpark_reason reason =
        as_atomic(atomic).sleepers.park_current(rl::ctx(), timed, spuriously, false, no_info);
    if (reason == rl::unpark_reason_normal) return wake_reason::notified;
    return reason == rl::unpark_reason_timeout ? wake_reason::timeout : wake_reason::spurious;
  }
  void wake(object& atomic, bool all) override {
    if (all) {
      as_atomic(atomic).sleepers.unpark_all(rl::ctx(), no_info);
    } else {
      as_atomic(atomic).sleepers.unpark_one(rl::ctx(), no_info);
    }
  }

 private:
  static rl::thread_info_base& running() { return *rl::ctx().threadx_; }
  static rl::thread_info<Threads>& self() {
    return static_cast<rl::thread_info<Threads>&>(running());
  }
  static atomic_object& as_atomic(object& target) { return static_cast<atomic_object&>(target); }

  // Loads at the time of the operation that has just run: after what it acquired, and as part of
  // what it released.
  static bool note(variable& accesses) {
    --running().own_acq_rel_order_;
    if (accesses.load(running())) return true;
    ++running().own_acq_rel_order_;
    return false;
  }

  // Whether all these accesses happen before the current thread.
  static bool follows(const variable& accesses) {
    variable probe = accesses;
    if (!probe.store(running())) return false;
    --running().own_acq_rel_order_;
    return true;
  }

  // Never destroyed: Relacy's destructors object to the state that a dropped execution leaves.
  template <class Object>
  Object& make() {
    return *new (objects_.allocate(sizeof(Object), alignof(Object))) Object;
  }

  fiber_set& fibers_;
  rl::test_params parameters_ = [] {
    rl::test_params full;
    full.search_type = rl::sched_full;
    return full;
  }();
  typename scheduler<Threads>::shared_context_t shared_;
  context<Threads> context_;
  std::array<rl::sync_var<Threads>, Threads> starts_;
  std::array<rl::sync_var<Threads>, Threads> ends_;
  std::array<std::byte, std::size_t{Threads} * 32 * 1024> first_objects_;
  std::pmr::monotonic_buffer_resource objects_{first_objects_.data(), first_objects_.size()};
};

}  // namespace

std::unique_ptr<simulator> make_simulator(int threads, const simulator_setup& setup) {
  if (threads <= few_threads) return std::make_unique<sized_simulator<few_threads>>(setup);
  return std::make_unique<sized_simulator<thread_numbers>>(setup);
}

}  // namespace fencepost::detail::relacy
