// Another program's memory. Nothing in it is trusted.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <stdexcept>

namespace fencepost::inspect {

// The target or the question is wrong. The message may hold any bytes of the target's.
class inspect_error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class memory_source {
 public:
  memory_source() = default;
  memory_source(const memory_source&) = delete;
  memory_source& operator=(const memory_source&) = delete;
  virtual ~memory_source() = default;

  // False unless every byte was read. Reads take effect in the order of the calls.
  virtual bool read(std::uint64_t address, std::span<std::byte> into) = 0;

  // Throws inspect_error unless every byte was written. The target must not run between a read
  // and a write that depends on it.
  virtual void write(std::uint64_t /*address*/, std::span<const std::byte> /*bytes*/) {
    throw inspect_error("its memory cannot be written");
  }

  // Lets the target run on for a moment, so that a failed attempt is worth repeating. It must in
  // the end return false, which it does at once for memory that never changes.
  virtual bool let_run() { return false; }

  template <class Value>
  std::optional<Value> load(std::uint64_t address) {
    Value value{};
    if (!read(address, std::as_writable_bytes(std::span(&value, 1)))) return std::nullopt;
    return value;
  }
};

}  // namespace fencepost::inspect
