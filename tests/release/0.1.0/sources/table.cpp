// Publishes an inspection table, and prints the memory that holds it: the address of the first
// byte, the address of the anchor, and then the bytes. Link it with -no-pie.
#include <cstddef>
#include <cstdint>
#include <cstdio>

#include <fencepost/colour_state.hpp>
#include <fencepost/inspection.hpp>
#include <fencepost/mark_bitmap.hpp>

namespace {

alignas(64) std::byte arena[12288];
std::size_t used = 0;

}  // namespace

// The linker's bounds of the static data, in which the arena puts the heap too.
extern "C" char __data_start[], _end[];

void* operator new(std::size_t size) {
  void* const block = arena + used;
  used += (size + 15) / 16 * 16;
  if (used > sizeof arena) __builtin_trap();
  return block;
}
void operator delete(void* /*block*/) noexcept {}
void operator delete(void* /*block*/, std::size_t /*size*/) noexcept {}

int main() {
  static fencepost::colour_state colours;
  static fencepost::atomic<std::uint64_t> moved{4242};
  static fencepost::mark_bitmap starts(/*granules=*/512);
  static fencepost::inspection_table table;
  table.add_colour_state(colours);
  table.add_global("bytes_moved", moved);
  table.add_constant("balance", std::int16_t{-5});
  table.add_bitmap("starts", starts);
  starts.mark(70);
  table.publish();

  const void* const addresses[] = {__data_start, &fencepost_inspection};
  std::fwrite(addresses, sizeof addresses, 1, stdout);
  std::fwrite(__data_start, 1, _end - __data_start, stdout);
}
