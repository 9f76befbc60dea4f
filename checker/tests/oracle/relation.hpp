// Binary relations over the events of one execution, with the operators of the literature.
#pragma once

#include <array>
#include <bit>
#include <cassert>
#include <cstdint>

namespace fencepost::oracle {

class relation {
 public:
  static constexpr int max_size = 64;

  explicit relation(int size) : size_(size) { assert(size <= max_size); }

  // The pairs that satisfy related(a, b).
  template <class Predicate>
  static relation of(int size, Predicate related) {
    relation made(size);
    for (int a = 0; a < size; ++a) {
      for (int b = 0; b < size; ++b) made.rows_[a] |= std::uint64_t{related(a, b)} << b;
    }
    return made;
  }

  void add(int a, int b) { rows_[a] |= std::uint64_t{1} << b; }
  bool operator()(int a, int b) const { return (rows_[a] >> b & 1) != 0; }

  friend relation operator|(relation left, const relation& right) {
    for (int a = 0; a < left.size_; ++a) left.rows_[a] |= right.rows_[a];
    return left;
  }
  friend relation operator&(relation left, const relation& right) {
    for (int a = 0; a < left.size_; ++a) left.rows_[a] &= right.rows_[a];
    return left;
  }
  friend relation operator-(relation left, const relation& right) {
    for (int a = 0; a < left.size_; ++a) left.rows_[a] &= ~right.rows_[a];
    return left;
  }
  // Composition: left; right.
  friend relation operator*(const relation& left, const relation& right) {
    relation made(left.size_);
    for (int a = 0; a < left.size_; ++a) {
      for (std::uint64_t middle = left.rows_[a]; middle != 0; middle &= middle - 1) {
        made.rows_[a] |= right.rows_[std::countr_zero(middle)];
      }
    }
    return made;
  }

  relation or_identity() const {
    relation made = *this;
    for (int a = 0; a < size_; ++a) made.add(a, a);
    return made;
  }

  relation transitive() const {
    relation made = *this;
    for (int middle = 0; middle < size_; ++middle) {
      if (made.rows_[middle] == 0) continue;
      for (int a = 0; a < size_; ++a) made.rows_[a] |= made(a, middle) ? made.rows_[middle] : 0;
    }
    return made;
  }

  bool irreflexive() const {
    for (int a = 0; a < size_; ++a) {
      if ((*this)(a, a)) return false;
    }
    return true;
  }
  bool acyclic() const { return transitive().irreflexive(); }

 private:
  int size_;
  std::array<std::uint64_t, max_size> rows_{};
};

}  // namespace fencepost::oracle
