// seeds table|core: prints a first input for that harness. A real core is mostly stack, where a
// fuzzer would waste its time, so this one holds only a table and the symbol that leads to it.
#include <cstdio>

#include "../core_image.hpp"
#include "../table_image.hpp"
#include "questions.hpp"

namespace inspect_fuzz {
namespace {

std::string table_seed() {
  inspect_test::table_image image;
  const std::uint64_t guard = image.words({2});
  image.add_global("offset_mask", image.words({0x3ffffffffff}));
  image.add_global("metadata_mask", image.words({0x3c0000000000}));
  image.add_global("finalizable_mask", image.words({0x200000000000}));
  image.add_global("bad_mask", image.words({0x2c0000000000}), guard);
  image.add_global("weak_bad_mask", image.words({0xc0000000000}), guard);
  image.add_global("phase", image.words({1}), guard, "u32");
  image.add_global("debt", image.words({0xfffb}), 0, "i16");
  image.add_bitmap("starts", image.words({0x4000000000000401, 0, 0, 0x100}), 0x1000, "mark");
  image.add_bitmap("marks", image.words({0xc000000000000001, 0, 0, 0x800, 0}), 0x1000, "tricolour",
                   "starts");
  image.publish();
  // Moves each of the image's pointers to where the harness will put it.
  for (std::size_t offset = 0; offset < image.used(); offset += 8) {
    std::uint64_t word = 0;
    std::memcpy(&word, &image.bytes()[offset], sizeof word);
    word -= image.anchor();
    if (word < image.used()) image.store(image.anchor() + offset, image_address + word);
  }
  return {image.bytes().data(), image.used()};
}

static_assert(image_address == inspect_test::table_address);

}  // namespace
}  // namespace inspect_fuzz

int main(int argc, char** argv) {
  const bool wants_core = argc > 1 && std::string_view(argv[1]) == "core";
  std::string seed = inspect_fuzz::table_seed();
  if (wants_core) seed = inspect_test::core_image({}, seed);
  return std::fwrite(seed.data(), seed.size(), 1, stdout) == 1 ? 0 : 1;
}
