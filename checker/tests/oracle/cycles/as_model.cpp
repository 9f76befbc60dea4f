#include "as_model.hpp"

#include <array>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <string>

#include <fencepost/model.hpp>

namespace fencepost::oracle::cycles {
namespace {

using word = std::uintptr_t;

struct heap_block {
  cell<word> field;
};

struct model_memory {
  std::array<atomic<word>, first_pointer> numbers;
  std::array<atomic<heap_block*>, first_cell - first_pointer> pointers;
  std::array<cell<word>, first_field - first_cell> cells;
  mutex guard;
};

class model_thread {
 public:
  using register_file = std::array<word, register_count>;

  model_thread(model_memory& memory, const register_file& registers, char mark)
      : memory_(memory), registers_(registers), log_{mark} {}

  void run_to_end(const sequence& all) {
    perform_all(all);
    observe({log_.data(), logged_});
  }

 private:
  void perform_all(const sequence& all) {
    for (const statement& each : all) perform(each);
  }

  void perform(const statement& what) {
    const word value = what.value.of(registers_.data());
    const word target = what.target.of(registers_.data());
    auto* const block = reinterpret_cast<heap_block*>(target);
    word& into = registers_[what.into];
    switch (what.kind) {
      case verb::fence:
        return fence(what.order);
      case verb::read_cell:
        into = log(memory_.cells[what.location - first_cell].get());
        return;
      case verb::write_cell:
        return memory_.cells[what.location - first_cell].set(value);
      case verb::allocate:
        into = reinterpret_cast<word>(new heap_block{cell<word>{value}});
        return;
      case verb::read_field:
        if (block != nullptr) into = log(block->field.get());
        return;
      case verb::write_field:
        if (block != nullptr) block->field.set(value);
        return;
      case verb::branch:
        return perform_all(what.parts[value % 2 == 1 ? 0 : 1]);
      case verb::repeat:
        for (int turn = 0; turn < tries; ++turn) perform_all(what.parts[0]);
        return;
      case verb::locked: {
        const std::lock_guard held(memory_.guard);
        return perform_all(what.parts[0]);
      }
      case verb::spawn:
        return parallel_n(static_cast<int>(what.parts.size()), [&](int index) {
          model_thread(memory_, registers_, 't').run_to_end(what.parts[index]);
        });
      case verb::twins:
        return parallel_symmetric(
            2, [&] { model_thread(memory_, registers_, 's').run_to_end(what.parts[0]); });
      default:
        if (holds_pointer(what.location)) return use_pointer(what, value, into);
        return use_number(what, memory_.numbers[what.location ^ (target & 1)], value, into);
    }
  }

  void use_pointer(const statement& what, word value, word& into) {
    atomic<heap_block*>& pointer = memory_.pointers[what.location - first_pointer];
    auto* const given = reinterpret_cast<heap_block*>(value);
    if (what.kind == verb::store) return pointer.store(given, what.order);
    into = reinterpret_cast<word>(what.kind == verb::load ? pointer.load(what.order)
                                                          : pointer.exchange(given, what.order));
    log(into != 0 ? 1 : 0);
  }

  void use_number(const statement& what, atomic<word>& number, word value, word& into) {
    word seen = what.expected.of(registers_.data());
    switch (what.kind) {
      case verb::store:
        return number.store(value, what.order);
      case verb::load:
        into = log(number.load(what.order));
        return;
      case verb::exchange:
        into = log(number.exchange(value, what.order));
        return;
      case verb::fetch_xor:
        into = log(number.fetch_xor(value, what.order));
        return;
      case verb::spin:
        spin_until([&] { return (seen = number.load(what.order)) % 2 == 1; });
        into = log(seen);
        return;
      case verb::retry:
        seen = log(number.load(std::memory_order_relaxed));
        for (int attempt = 0; attempt < tries; ++attempt) {
          if (swap(what, number, seen, seen ^ value) == 1) break;
        }
        into = seen;
        return;
      default:
        into = swap(what, number, seen, value);
    }
  }

  word swap(const statement& what, atomic<word>& number, word& seen, word desired) {
    constexpr auto failing = std::memory_order_relaxed;
    const bool wrote = what.kind == verb::strong_cas
                           ? number.compare_exchange_strong(seen, desired, what.order, failing)
                           : number.compare_exchange_weak(seen, desired, what.order, failing);
    log(seen);
    return log(wrote ? 1 : 0);
  }

  word log(word value) {
    log_.at(logged_++) = static_cast<char>('0' + value);
    return value;
  }

  model_memory& memory_;
  register_file registers_;
  // Not on the heap, where its growth would make the address of a block depend on what was read.
  std::array<char, 64> log_;
  std::size_t logged_ = 1;
};

}  // namespace

result explore_listing(const listing& subject, const search_options& search) {
  const auto body = [&] {
    model_memory memory;
    model_thread(memory, {}, 't').run_to_end(subject.main);
    std::string finals;
    for (const atomic<word>& number : memory.numbers) finals += std::to_string(number.load_plain());
    observe(finals);
  };
  return explore(body, {.spurious = subject.spurious, .memory_model = "rc11-lb"}, search);
}

}  // namespace fencepost::oracle::cycles
