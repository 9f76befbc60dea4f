#include "rings.hpp"

#include <cstddef>
#include <initializer_list>
#include <random>
#include <utility>

#include "candidates.hpp"

namespace fencepost::oracle::cycles {
namespace {

using form = operand::form;

constexpr operand pointer_in(int source) { return {0, form::mixed, source}; }

statement holding(verb kind, std::vector<sequence> parts, operand value = {}) {
  return {.kind = kind, .value = value, .parts = std::move(parts)};
}

// Register 0 has what a thread's first read gave, and register 1 what a later one did.
class ring_maker {
 public:
  ring_maker(family wanted, std::uint64_t seed) : family_(wanted), random_(seed) {}

  listing make() {
    if (family_ == family::contended) return make_contended();
    listing made{.spurious = one_of({0, 1, 1})};
    size_ = family_ == family::symmetric || chance(70) ? 2 : 3;
    blocks_ = 0;
    has_nested_ = false;
    std::vector<int> links{0, 1, 2};
    links.resize(size_);
    if (family_ != family::symmetric && chance(25)) {
      links[0] = first_pointer;
      if (chance(30)) links[1] = first_pointer + 1;
      made.main.push_back(allocation());
      if (chance(40)) made.main.push_back({verb::store, first_pointer, pointer_in(own_pointer)});
    }
    if (chance(10)) made.main.push_back({verb::store, any_number(), constant()});
    std::vector<sequence> threads;
    threads.reserve(size_ + 1);
    for (int i = 0; i < size_; ++i) threads.push_back(thread(i, links[i], links[(i + 1) % size_]));
    if (chance(size_ == 2 ? 30 : 10)) threads.push_back({bystander()});
    made.main.push_back(start(std::move(threads)));
    return made;
  }

 private:
  // The distributions of <random> differ between libraries, and its engines do not.
  int below(int limit) { return static_cast<int>(random_() % limit); }
  bool chance(int percent) { return below(100) < percent; }
  template <class Value>
  Value one_of(std::initializer_list<Value> values) {
    return values.begin()[below(static_cast<int>(values.size()))];
  }

  int any_number() { return below(size_ + 1); }
  operand constant() { return {one_of({1, 1, 1, 2, 3, 3})}; }
  operand dependent() { return {one_of({0, 0, 1, 1, 2, 3}), form::mixed, source_}; }
  operand any_value() { return chance(60) ? constant() : dependent(); }

  std::memory_order order_for(verb kind) {
    if (chance(88)) return std::memory_order_relaxed;
    if (chance(20)) return std::memory_order_seq_cst;
    if (kind == verb::load || kind == verb::spin) return std::memory_order_acquire;
    if (kind == verb::store) return std::memory_order_release;
    return one_of(
        {std::memory_order_acquire, std::memory_order_release, std::memory_order_acq_rel});
  }

  statement access(verb kind, int location, operand value = {}, int into = unused_result) {
    return {kind, location, value, order_for(kind), into, {one_of({0, 0, 0, 1, 1, 3})}};
  }
  verb any_update() {
    return one_of({verb::exchange, verb::fetch_xor, verb::strong_cas, verb::weak_cas});
  }
  statement any_fence() {
    return {.kind = verb::fence,
            .order = one_of({std::memory_order_acquire, std::memory_order_release,
                             std::memory_order_acq_rel, std::memory_order_seq_cst})};
  }
  statement allocation() {
    const int block = blocks_++;
    return {.kind = verb::allocate, .location = block, .value = {block + 1}, .into = own_pointer};
  }
  statement bystander() {
    return access(one_of({verb::load, verb::store, verb::store, any_update()}), any_number(),
                  constant());
  }

  listing make_contended() {
    listing made{.spurious = one_of({0, 0, 1})};
    size_ = chance(85) ? 2 : 3;
    std::vector<sequence> threads(size_);
    for (int from = 0; from < size_; ++from) {
      sequence& own = threads[from];
      const int to = (from + 1) % size_;
      own.push_back(contender(from, 0));
      for (int more = one_of({0, 0, 1, 1, 2, 3}); more > 0; --more) {
        own.insert(own.begin() + below(2), contender(chance(80) ? from : to, unused_result));
      }
      keep_retries_apart(own);
      own.push_back(chance(60) ? access(verb::store, to, any_value()) : tail(to));
      if (chance(10)) own = {holding(verb::repeat, {own})};
    }
    if (chance(25)) threads.push_back({contender(below(size_), unused_result)});
    made.main.push_back(holding(verb::spawn, std::move(threads)));
    return made;
  }

  // The oracle gives a retry that one run lacks the spurious failure of the next weak CAS, so
  // nothing may be computed from that one.
  static void keep_retries_apart(sequence& made) {
    bool follows_retry = false;
    for (statement& each : made) {
      if (follows_retry && each.kind == verb::weak_cas && each.into == 0)
        each.kind = verb::strong_cas;
      follows_retry = follows_retry || each.kind == verb::retry;
    }
  }

  statement contender(int location, int into) {
    const verb kind = one_of({verb::load, verb::load, verb::load, verb::store, verb::retry,
                              verb::strong_cas, verb::weak_cas, any_update(), any_update()});
    statement made = access(kind, location, constant(), kind == verb::store ? unused_result : into);
    made.expected = {one_of({0, 0, 1, 1, 2, 3})};
    if (kind == verb::load && chance(30)) made.order = std::memory_order_acquire;
    return made;
  }

  statement start(std::vector<sequence> threads) {
    if (family_ == family::symmetric) {
      statement twins = holding(verb::twins, {threads[0]});
      if (chance(35)) {
        // Without a third thread, they need a ring of their own.
        twins.parts[0] = {access(verb::load, 0), access(any_update(), 1, constant(), 0),
                          holding(verb::branch, {{access(verb::store, 0, constant())}, {}},
                                  {one_of({0, 0, 1}), form::mixed, 0})};
        if (chance(50)) twins.parts[0].insert(twins.parts[0].begin() + below(4), bystander());
        return twins;
      }
      threads[0] = {twins};
    } else if (!has_nested_ && chance(15)) {
      sequence parent{holding(verb::spawn, {threads[0], threads[1]})};
      if (chance(50)) parent.insert(parent.begin() + below(2), bystander());
      threads.erase(threads.begin());
      threads[0] = parent;
    }
    return holding(verb::spawn, std::move(threads));
  }

  sequence thread(int index, int from, int to) {
    sequence made;
    source_ = 0;
    own_cell_ = first_cell + 1 + index;
    own_number_ = first_pointer - 1 - index;
    reads_pointer_ = holds_pointer(from);
    if (chance(10)) made.push_back(bystander());
    add_head(made, from);
    if (family_ == family::diverging && (index == 0 || chance(40))) add_divergence(made, to);
    if (chance(45)) add_middle(made);
    if (holds_pointer(to)) {
      add_publication(made, to);
    } else {
      made.push_back(tail(to));
    }
    if (blocks_ == 0 && chance(7)) made = {holding(verb::repeat, {made})};
    if (chance(25)) made.push_back(epilogue());
    return made;
  }

  void add_head(sequence& made, int from) {
    if (reads_pointer_) {
      made.push_back(access(chance(80) ? verb::load : verb::exchange, from, {}, loaded_pointer));
      // Keeps in register 0 whether there is a block.
      made.push_back({verb::write_cell, own_cell_, {0, form::is_set, loaded_pointer}});
      made.push_back({.kind = verb::read_cell, .location = own_cell_, .into = 0});
      if (chance(40))
        made.push_back({.kind = verb::read_field, .target = pointer_in(loaded_pointer)});
      return;
    }
    verb kind = chance(70) ? verb::load : chance(25) ? verb::spin : any_update();
    if (family_ == family::diverging && chance(12)) kind = verb::retry;
    made.push_back(access(kind, from, constant(), 0));
    if (kind != verb::spin && chance(5)) made.back() = holding(verb::locked, {{made.back()}});
  }

  // What is read here is only logged, as a step that one run lacks has no value to compare.
  void add_divergence(sequence& made, int to) {
    const int aside = one_of({own_number_, size_, any_number()});
    const auto arm = [&]() -> sequence {
      if (chance(10)) return {any_fence()};
      if (chance(10)) return {holding(verb::locked, {{}})};
      return {
          access(one_of({verb::load, verb::load, verb::store, any_update()}), aside, constant())};
    };
    if (chance(15)) {
      made.push_back(access(one_of({verb::load, verb::store}), aside, constant()));
      made.back().target = dependent();
    } else if (chance(15)) {
      made.push_back(access(verb::retry, chance(70) || holds_pointer(to) ? aside : to, constant()));
    } else {
      made.push_back(holding(verb::branch, {arm(), chance(35) ? arm() : sequence{}}, dependent()));
    }
  }

  void add_middle(sequence& made) {
    const bool alone = family_ != family::symmetric;  // twins would share what is a thread's own
    const int pick = below(100);
    if (pick < 10) {
      made.push_back(any_fence());
    } else if (pick < 30) {
      made.push_back(access(verb::load, any_number(), {}, 1));
      source_ = below(2);
    } else if (pick < 50) {
      made.push_back(access(chance(60) ? verb::store : any_update(), any_number(), any_value()));
    } else if (pick < 62) {
      made.push_back(access(verb::store, own_number_, any_value()));
      made.push_back(access(verb::load, own_number_, {}, source_ = 1));
    } else if (pick < 74 && alone) {
      const statement write{verb::write_cell, own_cell_, any_value()};
      made.push_back(chance(50) ? write : holding(verb::branch, {{write}, {}}, dependent()));
      made.push_back({.kind = verb::read_cell, .location = own_cell_, .into = source_ = 1});
    } else if (pick < 92) {
      made.push_back(holding(verb::locked, {{{verb::read_cell, first_cell},
                                             {verb::write_cell, first_cell, any_value()}}}));
    } else if (alone) {
      has_nested_ = true;
      made.push_back(holding(verb::spawn, {{bystander()}}));
    }
  }

  void add_publication(sequence& made, int to) {
    if (reads_pointer_ && chance(40)) {
      return made.push_back(access(verb::store, to, pointer_in(loaded_pointer)));
    }
    if (chance(50)) made.push_back(allocation());
    made.push_back(access(chance(80) ? verb::store : verb::exchange, to, pointer_in(own_pointer)));
    if (chance(20)) made.back() = holding(verb::branch, {{made.back()}, {}}, dependent());
  }

  statement tail(int to) {
    statement write = access(chance(70)   ? verb::store
                             : chance(25) ? verb::retry
                                          : any_update(),
                             to, constant());
    const int pick = below(100);
    if (pick < 14) {
      write.value = dependent();
    } else if (pick < 22) {
      write.value = {write.value.constant, form::cancelled, source_};
    } else if (pick < 29) {
      write.target = dependent();
    } else if (pick < 32) {
      write.target = {0, form::cancelled, source_};
    } else if (pick < 35) {
      write.expected = dependent();
    } else if (pick < 47) {
      return holding(verb::branch, {{write}, {}}, dependent());
    } else if (pick < 52) {
      return holding(verb::branch, {{write}, {write}}, dependent());
    } else if (pick < 57) {
      return holding(verb::locked, {{write}});
    }
    return write;
  }

  // Often a step that only a cycle leads two threads to.
  statement epilogue() {
    statement last = bystander();
    if (chance(35)) last = {one_of({verb::read_cell, verb::write_cell}), first_cell, constant()};
    if (blocks_ > 0 && chance(50)) {
      last = {.kind = one_of({verb::read_field, verb::write_field}),
              .value = constant(),
              .target = pointer_in(reads_pointer_ ? loaded_pointer : own_pointer)};
    }
    return chance(65) ? holding(verb::branch, {{last}, {}}, {0, form::mixed, 0}) : last;
  }

  family family_;
  std::mt19937_64 random_;
  int size_ = 2;
  int blocks_ = 0;
  bool has_nested_ = false;
  // Of the thread that is being made.
  int source_ = 0;
  int own_cell_ = 0;
  int own_number_ = 0;
  bool reads_pointer_ = false;
};

// The oracle takes time for each guess, and the explorer for each step.
bool is_small(const listing& subject) {
  int statements = 0;
  for_each_statement(subject.main, [&](const statement& each) {
    ++statements;
    if (each.kind == verb::locked || each.kind == verb::retry) statements += 2;
    if (each.kind != verb::repeat && each.kind != verb::twins) return;
    for_each_statement(each.parts[0], [&](const statement&) { statements += 2; });
  });
  return statements <= 20 && guesses_for(subject) <= 5000;
}

std::vector<sequence> simpler_sequences(const sequence& all) {
  std::vector<sequence> found;
  for (std::size_t i = 0; i < all.size(); ++i) {
    const auto replace_with = [&](const sequence& others) {
      sequence& changed = found.emplace_back(all);
      changed.insert(changed.erase(changed.begin() + i), others.begin(), others.end());
    };
    const auto change = [&]() -> statement& { return found.emplace_back(all)[i]; };
    const statement& each = all[i];
    replace_with({});
    if (each.kind >= verb::branch && each.kind <= verb::locked) replace_with(each.parts[0]);
    if (each.kind != verb::fence && each.order != std::memory_order_relaxed) {
      change().order = std::memory_order_relaxed;
    }
    if (each.kind > verb::store && each.kind <= verb::spin) {
      change().kind = verb::load;
      change().kind = verb::store;
    }
    for (std::size_t part = 0; part < each.parts.size(); ++part) {
      if (each.kind == verb::spawn && each.parts.size() > 1) {
        std::vector<sequence>& parts = change().parts;
        parts.erase(parts.begin() + part);
      }
      for (sequence& inner : simpler_sequences(each.parts[part]))
        change().parts[part] = std::move(inner);
    }
  }
  return found;
}

}  // namespace

listing make_ring(family wanted, std::uint64_t seed) {
  ring_maker maker(wanted, seed);
  listing made = maker.make();
  while (!is_small(made)) made = maker.make();
  return made;
}

std::vector<listing> simpler_than(const listing& subject) {
  std::vector<listing> found;
  for (sequence& main : simpler_sequences(subject.main))
    found.push_back({std::move(main), subject.spurious});
  if (subject.spurious > 0) found.push_back({subject.main, 0});
  return found;
}

}  // namespace fencepost::oracle::cycles
