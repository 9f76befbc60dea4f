// The process that the tests inspect. It prints a line when ready, and ends with its input.
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <string>
#include <thread>

#include <fencepost/colour_state.hpp>
#include <fencepost/inspection.hpp>
#include <fencepost/mark_bitmap.hpp>
#include <fencepost/tricolour_bitmap.hpp>

#include "../table_image.hpp"

namespace {

void serve() {
  std::puts("ready");
  std::fflush(stdout);
  while (std::getchar() != EOF) {
  }
}

// Objects start at indices 0 (black), 10 (white), 62 (grey, in a word's last place) and 200
// (black).
void serve_heap(bool flips) {
  const fencepost::heap_region heap(0x10000, 0x1000);
  fencepost::colour_state colours;
  fencepost::mark_bitmap starts(heap);
  fencepost::tricolour_bitmap marks(heap);
  for (const int index : {0, 10, 62, 200}) starts.mark(index);
  marks.mark_black(0);
  marks.shade(62);
  marks.mark_black(200);
  const fencepost::atomic<std::int16_t> debt{-5};
  colours.start_mark();

  fencepost::inspection_table table;
  table.add_colour_state(colours);
  table.add_global("debt", debt);
  table.add_constant("page_bytes", std::uint32_t{4096});
  table.add_bitmap("starts", starts);
  table.add_bitmap("marks", marks, "starts");
  table.publish();

  const std::jthread flipper([&](const std::stop_token& token) {
    while (flips && !token.stop_requested()) {
      colours.end_mark();
      colours.start_relocate();
      colours.start_mark();
    }
  });
  serve();
}

// Another thread serves, once the main thread is a zombie. That one exits without unwinding.
void serve_without_main_thread() {
  std::thread([] {
    for (std::string line; line.find(") Z ") == std::string::npos; usleep(1000)) {
      std::getline(std::ifstream("/proc/self/stat"), line);
    }
    serve_heap(false);
    std::_Exit(0);
  }).detach();
  syscall(SYS_exit, 0);
}

void serve_image(std::string_view mode) {
  inspect_test::table_image image;
  image.add_global("answer", image.words({42}));
  image.add_bitmap("marks", image.words({0b1'0011'00}), 0x100);
  if (mode == "mid-flip") image.add_global("good_mask", image.words({16}), image.words({7}));
  if (mode == "holes") {
    image.add_global("lost", image.unmapped);
    image.add_bitmap("gone", image.unmapped, 0x100);
  }
  if (mode == "read-only") {
    void* page = mmap(nullptr, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    image.add_bitmap("sealed", reinterpret_cast<std::uintptr_t>(page), 0x100);
  }
  if (mode == "names") image.add_global("a\x1b[2J\n\"\xff\xc3\xa9{}", image.words({1}));
  if (mode == "absurd") image.facts["global.count"] = std::uint64_t{1} << 60;
  if (mode == "future") fencepost_inspection.version = 2;
  fencepost_inspection.facts = image.publish();
  serve();
}

}  // namespace

void run_runtime(std::string_view mode) {
  // Where Yama lets only ancestors trace, this lets the test's other children do so.
  prctl(PR_SET_PTRACER, getppid());
  if (mode == "forbidden") prctl(PR_SET_DUMPABLE, 0);
  if (mode == "headless") return serve_without_main_thread();
  if (mode == "heap" || mode == "flipping") return serve_heap(mode == "flipping");
  if (mode != "withdrawn") return serve_image(mode);
  fencepost::inspection_table().publish();
  serve();
}
