// Each atomic operation, on the seam with named sites or, with STANDARD, on std::atomic.
#include <atomic>
#include <cstdint>

#ifdef STANDARD
using std::atomic;
#define SITE(name, strength) std::memory_order_##strength
#define FENCE std::atomic_thread_fence
#else
#include <fencepost/sync.hpp>
using fencepost::atomic;
#define SITE(name, strength) fencepost::order<name, std::memory_order_##strength>
#define FENCE fencepost::fence
#endif

struct link_node {
  link_node* next;
};

// C linkage keeps the atomic's type out of the symbols.
extern "C" {

void push(atomic<link_node*>& top, link_node* added) {
  link_node* seen = top.load(SITE("push.read", relaxed));
  do {
    added->next = seen;
  } while (!top.compare_exchange_weak(seen, added, SITE("push.publish", release),
                                      SITE("push.retry", relaxed)));
}

link_node* take_all(atomic<link_node*>& top) {
  return top.exchange(nullptr, SITE("take", acquire));
}

bool mark(atomic<std::uint64_t>& word, std::uint64_t mask) {
  return (word.fetch_or(mask, SITE("mark", acq_rel)) & mask) == 0;
}

bool claim(atomic<int>& owner, int me) {
  int nobody = 0;
  return owner.compare_exchange_strong(nobody, me, SITE("claim", acq_rel));
}

long credit(atomic<long>& budget, long amount) {
  return budget.fetch_add(amount, SITE("credit", relaxed));
}

void announce(atomic<bool>& ready) { ready.store(true, SITE("announce", release)); }

int handshake(atomic<int>& mine, atomic<int>& theirs) {
  mine.store(1, SITE("raise", seq_cst));
  FENCE(SITE("between", seq_cst));
  return theirs.load(SITE("look", acquire)) + ++mine;
}

}  // extern "C"
