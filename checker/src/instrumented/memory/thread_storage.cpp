#include "instrumented/memory/thread_storage.hpp"

#include <array>
#include <cstring>
#include <span>

#include "instrumented/machine_code/users_objects.hpp"
#include "platform/parked_thread.hpp"
#include "runtime/model_memory.hpp"

namespace fencepost::detail::instrumented {
namespace {

constexpr std::size_t second_stack_size = std::size_t{256} << 10;
// Holds the thread's storage, which limits a program's thread_locals to about this much.
constexpr std::size_t parked_stack_size = std::size_t{16} << 20;

thread_storage make_storage(int thread) {
  const std::span<std::byte> spare =
      model_memory::map_spare(thread, parked_stack_size + second_stack_size);
  const platform::parked_thread parked = platform::park_thread(spare.subspan(second_stack_size));
  thread_storage storage;
  storage.thread_pointer = parked.thread_pointer;
  storage.second_stack_top = spare.data() + second_stack_size - std::size_t{320} * thread;
  for (const platform::loaded_object& object : users_objects(parked.objects)) {
    if (object.thread_locals) storage.blocks.push_back(*object.thread_locals);
  }
  return storage;
}

}  // namespace

void thread_storage::reset() const {
  // Or our hooks would take the calls below for those of the thread that had this storage.
  model_memory::enter(nullptr);
  for (const platform::thread_local_block& each : blocks) {
    if (!each.image.empty()) std::memcpy(each.data, each.image.data(), each.image.size());
    std::memset(each.data + each.image.size(), 0, each.size - each.image.size());
  }
  // An abandoned thread may have been handling an exception.
  platform::forget_exceptions();
}

platform::address_range thread_storage::second_stack() const {
  return {reinterpret_cast<std::uintptr_t>(second_stack_top) - second_stack_size,
          second_stack_size};
}

const thread_storage& storage_of(int thread) {
  static constinit std::array<const thread_storage*, thread_numbers> made{};
  if (made[thread] == nullptr) made[thread] = new thread_storage(make_storage(thread));
  return *made[thread];
}

}  // namespace fencepost::detail::instrumented
