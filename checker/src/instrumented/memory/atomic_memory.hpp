// Atomic operations on ordinary memory. The engine answers them, and memory is kept up to date with
// the latest write, for the plain accesses that follow.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "exact/execution.hpp"
#include "instrumented/memory/plain_memory.hpp"
#include "instrumented/memory/value_table.hpp"

namespace fencepost::detail::instrumented {

// The file of the operations that stand for library calls.
inline constexpr const char* library_file = "<library>";

// Its values are those of value_table.
struct atomic_call {
  const void* address;
  std::size_t size;
  atomic_kind kind;
  std::uint64_t operand;
  std::memory_order order;
  std::uint64_t expected = 0;
  std::optional<std::memory_order> failure{};
  bool internal = false;  // part of a modelled library call, and so no site of the user's
  order_origin origin = order_origin::written;
  std::uint8_t races_as = 0;                 // memory_access::tolerated and still_plain
  std::optional<std::uint64_t> registers{};  // see promoted_access.hpp
  bool returns_in_register = false;          // as the sanitizer's hooks do, for up to 8 bytes
  const void* expected_at = nullptr;         // for one of those that returns whether it wrote
};

class atomic_memory final : public exact::memory_reader {
 public:
  atomic_memory(exact::execution& run, model_state& state, plain_memory& memory)
      : execution_(run), state_(state), memory_(memory) {}

  atomic_outcome access(const atomic_call& call);
  // The size is zero if it is not known.
  void notify(const void* address, std::size_t size, bool all);
  value_table& values() { return values_; }

  std::optional<exact::object_in_memory> object_at(const void* address, value_type type) override;
  bool has_only_reread_since(std::uint32_t step) override;

 private:
  atomic_outcome access_foreseen(const atomic_op& op, const atomic_call& call);
  atomic_outcome access_whole(const atomic_op& op, std::size_t size);
  void require_initialised(const atomic_call& call, std::uint64_t value);

  exact::execution& execution_;
  model_state& state_;
  plain_memory& memory_;
  value_table values_;
};

}  // namespace fencepost::detail::instrumented
