// Seven programs that scale with `n`, whose numbers of executions are known. Their atomics are on
// the model's stack or heap, so each execution pays for making and destroying them.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string_view>
#include <vector>

#include <fencepost/model.hpp>

namespace workloads {

inline constexpr auto relaxed = std::memory_order_relaxed;

struct node {
  node* next;
};

// Each thread pushes a node with a strong CAS.
inline void push(int n) {
  std::vector<node> nodes(n);
  fencepost::atomic<node*> head{nullptr};
  fencepost::parallel_n(n, [&](int i) {
    node* top = head.load(relaxed);
    do {
      nodes[i].next = top;
    } while (!head.compare_exchange_strong(top, &nodes[i], std::memory_order_release, relaxed));
  });
}

inline void add(int n) {
  fencepost::atomic<int> x{0};
  fencepost::parallel_n(n, [&](int) {
    x.fetch_add(1, relaxed);
    x.fetch_add(1, relaxed);
  });
}

inline void mark(int n) {
  fencepost::atomic<int> x{0};
  fencepost::parallel_n(n, [&](int i) { x.fetch_or(1 << i, relaxed); });
}

inline void readers(int n) {
  fencepost::atomic<int> x{0};
  fencepost::parallel_n(n + 1, [&](int i) {
    if (i == 0) {
      x.store(1, relaxed);
    } else {
      x.load(relaxed);
    }
  });
}

inline void ring(int n) {
  std::vector<fencepost::atomic<int>> slots(n);
  fencepost::parallel_n(n, [&](int i) {
    slots[i].store(1);
    slots[(i + 1) % n].load();
  });
}

inline void chain(int n) {
  fencepost::atomic<int> x{0};
  fencepost::parallel_n(n, [&](int i) {
    int expected = i;
    x.compare_exchange_strong(expected, i + 1, relaxed, relaxed);
  });
}

inline void stores(int n) {
  fencepost::atomic<int> x{0};
  fencepost::parallel_n(2, [&](int i) {
    for (int k = 1; k <= n; ++k) x.store(i * n + k, relaxed);
  });
}

struct size {
  int n;
  std::uint64_t executions;
};

struct workload {
  std::string_view name;
  void (*run)(int n);
  size small;
  size large;
};

inline constexpr std::array<workload, 7> all{{
    {"push", push, {4, 1'536}, {5, 122'880}},
    {"add", add, {4, 2'520}, {5, 113'400}},
    {"mark", mark, {7, 5'040}, {9, 362'880}},
    {"readers", readers, {13, 8'192}, {18, 262'144}},
    {"ring", ring, {12, 4'095}, {16, 65'535}},
    {"chain", chain, {9, 8'597}, {12, 919'146}},
    {"stores", stores, {8, 12'870}, {10, 184'756}},
}};

}  // namespace workloads
