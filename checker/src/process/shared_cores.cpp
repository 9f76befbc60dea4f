#include "process/shared_cores.hpp"

#include <algorithm>
#include <cstring>
#include <thread>

namespace fencepost::detail {
namespace {

// A worker that dies with it has ended the search, and the others are then dismissed.
class spin_guard {
 public:
  explicit spin_guard(std::atomic_flag& locked) : locked_(locked) {
    while (locked_.test_and_set(std::memory_order_acquire)) std::this_thread::yield();
  }
  spin_guard(const spin_guard&) = delete;
  spin_guard& operator=(const spin_guard&) = delete;
  ~spin_guard() { locked_.clear(std::memory_order_release); }

 private:
  std::atomic_flag& locked_;
};

}  // namespace

std::uint64_t* shared_cores::slot_for(std::uint64_t identity) {
  constexpr std::size_t most_probes = 32;
  for (std::size_t start = 0, size = first_table_size; start < all_tables_size;
       start += size, size *= 16) {
    for (std::size_t probe = 0; probe < most_probes; ++probe) {
      std::uint64_t& slot = identities_[start + (identity + probe) % size];
      if (slot == 0 || slot == identity) return &slot;
    }
  }
  return nullptr;
}

void shared_cores::push(std::string_view bytes) {
  for (const char byte : bytes) queue_[back_++ % queue_size] = byte;
}

std::string shared_cores::pop(std::size_t size) {
  std::string bytes(size, '\0');
  for (char& byte : bytes) byte = queue_[front_++ % queue_size];
  if (front_ == back_) front_ = back_ = 0;
  return bytes;
}

bool shared_cores::add(std::uint64_t identity, std::string_view core) {
  const spin_guard held(locked_);
  identity = std::max<std::uint64_t>(identity, 1);  // zero marks a free slot
  std::uint64_t* const slot = slot_for(identity);
  if (slot != nullptr && *slot == identity) return true;
  const std::size_t size = core.size();
  if (slot == nullptr || back_ - front_ + sizeof size + size > queue_size) {
    overflowed_ = true;
    return false;
  }
  *slot = identity;
  ++added_;
  push({reinterpret_cast<const char*>(&size), sizeof size});
  push(core);
  return true;
}

std::optional<std::string> shared_cores::take() {
  const spin_guard held(locked_);
  if (front_ == back_) return std::nullopt;
  std::size_t size = 0;
  std::memcpy(&size, pop(sizeof size).data(), sizeof size);
  return pop(size);
}

}  // namespace fencepost::detail
