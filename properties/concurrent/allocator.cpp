// Generated scenarios of <fencepost/buffer_allocator.hpp>. It promises no particular buffer, and a
// released one may stay out of reach, so it has invariants and no reference.
#include <algorithm>
#include <cstddef>
#include <deque>
#include <memory_resource>
#include <string>
#include <utility>
#include <vector>

#include <fencepost/buffer_allocator.hpp>

#include "property.hpp"

namespace {

using fencepost::caller;
using fencepost::check;
using pool_type = fencepost::buffer_allocator<int>;

// The count is unseen by the checker, and read only after the threads have been joined.
struct counting_memory : std::pmr::memory_resource {
  void* do_allocate(std::size_t bytes, std::size_t alignment) override {
    ++blocks;
    return std::pmr::new_delete_resource()->allocate(bytes, alignment);
  }
  void do_deallocate(void* block, std::size_t bytes, std::size_t alignment) override {
    --blocks;
    std::pmr::new_delete_resource()->deallocate(block, bytes, alignment);
  }
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  std::size_t blocks = 0;
};

// A thread signs each buffer that it holds. Slots and indices are cells, so two owners race, and so
// do two successive ones that the allocator has not ordered.
class buffer_owner {
 public:
  buffer_owner(pool_type& pool, int signature) : handle(pool), signature_(signature) {
    keep(handle.allocate());
  }
  buffer_owner(const buffer_owner&) = delete;
  buffer_owner& operator=(const buffer_owner&) = delete;
  ~buffer_owner() { release_all(); }

  void keep(pool_type::buffer_type* taken) {
    if (taken == nullptr) return;
    check(taken->empty() && taken->try_push(signature_), "an allocated buffer is empty");
    held.push_back(taken);
  }

  void release() {
    if (!held.empty()) handle.release(give_up());
  }

  void release_all() {
    fencepost::buffer_list<int> list;
    while (!held.empty()) list.push_front(give_up());
    handle.release(std::move(list));
  }

  pool_type::handle handle;
  std::vector<pool_type::buffer_type*> held;

 private:
  pool_type::buffer_type* give_up() {
    pool_type::buffer_type* last = held.back();
    held.pop_back();
    check(last->size() == 1 && (*last)[0] == signature_, "nobody else has used a held buffer");
    return last;
  }

  int signature_;
};

// Each thread starts with one buffer, and one more is free. The setup and the teardown act for the
// first thread.
template <std::size_t Cache, std::size_t Threshold>
struct shared_pool {
  explicit shared_pool(const fencepost::scenario& calls)
      : pool({.capacity = 1,
              .max_handles = std::max<std::size_t>(calls.threads.size(), 1),
              .cache_size = Cache,
              .transfer_threshold = Threshold,
              .memory = &memory}) {
    while (owners.size() < pool.options().max_handles) {
      owners.emplace_back(pool, static_cast<int>(owners.size()));
    }
    pool.reserve(1);
  }

  buffer_owner& of(caller by) { return owners[std::max(by.thread - 1, 0)]; }

  bool is_balanced(const fencepost::history& /*calls*/) const {
    std::size_t buffers = pool.free_count() + pool.pending_count();
    for (const buffer_owner& each : owners)
      buffers += each.held.size() + each.handle.cached_count();
    return buffers == memory.blocks;
  }

  bool frees_what_it_counts(const fencepost::history& /*calls*/) {
    const std::size_t shared = pool.free_count() + pool.pending_count();
    return pool.transfer() && owners[0].handle.trim(shared + 1) == shared;
  }

  counting_memory memory;
  pool_type pool;
  std::deque<buffer_owner> owners;
};

template <std::size_t Cache, std::size_t Threshold>
fencepost::any_specification allocator_calls() {
  using subject = shared_pool<Cache, Threshold>;
  fencepost::specification<subject> spec("allocator_calls<" + std::to_string(Cache) + ", " +
                                         std::to_string(Threshold) + ">()");
  spec.operation("allocate",
                 [](subject& s, caller by) { s.of(by).keep(s.of(by).handle.allocate()); })
      .weight(3);
  spec.operation("try_reuse",
                 [](subject& s, caller by) { s.of(by).keep(s.of(by).handle.try_reuse()); });
  spec.operation("release", [](subject& s, caller by) { s.of(by).release(); }).weight(3);
  spec.operation("release_all", [](subject& s, caller by) { s.of(by).release_all(); });
  if (Cache != 0) {
    spec.operation("flush_cache", [](subject& s, caller by) { s.of(by).handle.flush_cache(); });
  }
  spec.operation("transfer", [](subject& s) { return s.pool.transfer(); });
  spec.operation("reserve", [](subject& s) { s.pool.reserve(1); });
  spec.operation("trim", [](subject& s, caller by) { return s.of(by).handle.trim(1); });
  spec.invariant("each buffer is held, cached, pending or free", &subject::is_balanced);
  spec.invariant("a transfer makes every shared buffer free", &subject::frees_what_it_counts);
  return spec;
}

const fencepost::scenario_options pool_options{.shape = {.threads = 2, .parallel_calls = 4},
                                               .model = {.spurious = 0, .check_leaks = true}};

// In the first, every release starts a transfer, and so is many steps.
const scenario_property eager_pool_property("allocator", allocator_calls<0, 0>, 3,
                                            {.shape = {.threads = 2, .parallel_calls = 3},
                                             .model = pool_options.model});
const scenario_property cached_pool_property("caching_allocator", allocator_calls<1, 1>, 20,
                                             pool_options);

}  // namespace
