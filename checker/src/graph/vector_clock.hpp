// Vector clocks: for each thread, how many of its events lie before some point.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "support/thread_set.hpp"

namespace fencepost::detail::exact {

// Operations take the number of quads in use, so that a model pays only for the threads it has.
struct vector_clock {
  using quad = std::uint32_t __attribute__((vector_size(16), may_alias));
  static constexpr int max_quads = (thread_numbers + 3) / 4;

  std::uint32_t operator[](int thread) const { return steps[thread]; }

  // The first quad apart, which is all of a small model's and spares it a call to memcpy.
  void assign(const vector_clock& from, int quads) {
    at(0) = from.at(0);
    for (int i = 1; i < quads; ++i) at(i) = from.at(i);
  }

  void assign_join(const vector_clock& left, const vector_clock& right, int quads) {
    for (int i = 0; i < quads; ++i) at(i) = left.at(i) > right.at(i) ? left.at(i) : right.at(i);
  }

  void raise(int thread, std::uint32_t index) {
    if (steps[thread] < index) steps[thread] = index;
  }

  alignas(quad) std::array<std::uint32_t, std::size_t{4} * max_quads> steps{};

 private:
  quad& at(int i) { return reinterpret_cast<quad*>(steps.data())[i]; }
  const quad& at(int i) const { return reinterpret_cast<const quad*>(steps.data())[i]; }
};

}  // namespace fencepost::detail::exact
