// The table reader alone, over memory that changes or fails exactly where a test wants it to.
#include <functional>
#include <random>

#include <gtest/gtest.h>
#include <fencepost/inspection.hpp>
#include <fencepost/mark_bitmap.hpp>
#include <fencepost/tricolour_bitmap.hpp>

#include "reader/findings.hpp"
#include "table_image.hpp"

namespace inspect_test {
namespace {

using namespace fencepost;
using namespace fencepost::inspect;

struct image_memory final : memory_source {
  table_image image;
  std::function<void(std::uint64_t)> before_read = [](std::uint64_t) {};
  int runs_left = 0;

  bool read(std::uint64_t address, std::span<std::byte> into) override {
    before_read(address);
    const std::uint64_t offset = address - image.anchor();
    if (offset > image.bytes().size() || into.size() > image.bytes().size() - offset) return false;
    std::memcpy(into.data(), image.bytes().data() + offset, into.size());
    return true;
  }

  bool let_run() override { return runs_left-- > 0; }

  findings ask(const questions& asked = {}) { return examine(*this, image.anchor(), asked); }
};

struct own_memory final : memory_source {
  bool read(std::uint64_t address, std::span<std::byte> into) override {
    std::memcpy(into.data(), reinterpret_cast<const void*>(address), into.size());
    return true;
  }

  void write(std::uint64_t address, std::span<const std::byte> bytes) override {
    std::memcpy(reinterpret_cast<void*>(address), bytes.data(), bytes.size());
  }

  findings ask(const questions& asked = {}) {
    return examine(*this, reinterpret_cast<std::uintptr_t>(&fencepost_inspection), asked);
  }
};

std::string error_after(const std::function<void(table_image&)>& damage) {
  image_memory memory;
  memory.image.add_global("answer", memory.image.words({42}));
  damage(memory.image);
  memory.image.publish();
  try {
    memory.ask();
  } catch (const inspect_error& error) {
    return error.what();
  }
  return "no error";
}

// Each bit of a schedule says whether the flip or the reader takes the next step.
TEST(reader, tears_in_no_interleaving_with_a_flip) {
  int withheld = 0;
  for (unsigned schedule = 0; schedule < 256; ++schedule) {
    image_memory memory;
    const std::uint64_t guard = memory.image.words({0, 1, 1});
    memory.image.add_global("good", guard + 8, guard);
    memory.image.add_global("bad", guard + 16, guard);
    memory.image.publish();
    const std::vector<std::pair<int, int>> flip{{0, 1}, {8, 2}, {16, 2}, {0, 2}};
    auto step = flip.begin();
    unsigned turns = schedule;
    memory.before_read = [&](std::uint64_t address) {
      if (address - guard > 16) return;
      for (; turns % 2 == 1 && step != flip.end(); turns /= 2, ++step) {
        memory.image.store(guard + step->first, step->second);
      }
      turns /= 2;
    };
    const std::vector<global_value> seen = memory.ask().globals;
    EXPECT_EQ(seen[0].bits, seen[1].bits) << schedule;
    EXPECT_EQ(seen[0].status == read_status::ok, seen[0].bits != 0);
    withheld += seen[0].status == read_status::mid_flip ? 1 : 0;
  }
  EXPECT_GT(withheld, 0);
  EXPECT_LT(withheld, 256);
}

TEST(reader, withholds_what_an_unreadable_guard_guards) {
  image_memory memory;
  memory.image.add_global("good", memory.image.words({1}), table_image::unmapped);
  memory.image.add_global("ratio", memory.image.words({1}), 0, "f64");
  memory.image.publish();
  const findings found = memory.ask();
  EXPECT_EQ(found.globals[0].status, read_status::unavailable);
  EXPECT_EQ(found.globals[1].status, read_status::unknown_type);
  EXPECT_FALSE(found.is_complete());
}

TEST(reader, starts_again_if_the_table_was_replaced) {
  image_memory memory;
  const std::uint64_t value = memory.image.words({1});
  memory.image.add_global("answer", value);
  memory.image.publish();
  int reads = 0;
  memory.before_read = [&](std::uint64_t address) {
    if (address != value) return;
    memory.image.store(value, ++reads);
    if (reads <= 2) memory.image.store(memory.image.anchor() + 16, reads);
  };
  EXPECT_THROW(memory.ask(), inspect_error);
  memory.runs_left = 1;
  EXPECT_EQ(memory.ask().globals[0].bits, 3);
}

TEST(reader, names_the_damage) {
  using image = table_image&;
  const std::vector<std::pair<std::string, std::string>> cases{
      {error_after([](image i) { i.store(i.anchor(), 1); }), "magic"},
      {error_after([](image i) { i.facts["global.stride"] = 0; }), "global.stride is 0"},
      {error_after([](image i) { i.facts["global.name"] = -8; }), "outside a stride of 72"},
      {error_after([](image i) { i.facts.erase("global.type"); }), "lacks the fact 'global.type'"},
      {error_after([](image i) { i.facts["global.entries"] = 0; }), "the name of global 0 at 0x40"},
      {error_after([](image i) { i.add_global("answer", 0); }), "'answer' appears twice"},
      {error_after([](image i) { i.add_global(std::string(255, 'x'), 0); }), "no error"},
      {error_after([](image i) { i.add_global(std::string(256, 'x'), 0); }), "1 to 255 bytes"},
      {error_after([](image i) { i.add_bitmap("b", 0, 0); }), "size must not be zero"},
      {error_after([](image i) { i.add_bitmap("b", 0, std::uint64_t{1} << 62); }), "limit is 2^57"},
      {error_after([](image i) { i.add_bitmap("b", 0, 16, "mark", "b"); }), "no earlier mark"}};
  for (const auto& [error, cause] : cases) EXPECT_NE(error.find(cause), std::string::npos) << error;
}

TEST(reader, returns_or_refuses_whichever_word_is_damaged) {
  image_memory memory;
  table_image& image = memory.image;
  image.add_global("answer", image.words({42}), image.words({0}));
  image.add_bitmap("starts", image.words({5, 1}), 0x800, "mark");
  image.add_bitmap("marks", image.words({1, 3, 0}), 0x800, "tricolour", "starts");
  image.publish();
  const questions asked{.marks = {{mark_question::colour_at, 0x8020},
                                  {mark_question::first, 0, colour::invalid},
                                  {mark_question::previous, 0x87f0, colour::white}}};
  const std::vector<char> whole = image.bytes();
  int refused = 0;
  for (std::uint64_t offset = 0; offset < image.used(); offset += 8) {
    for (const std::uint64_t value : {0UL, 1UL, 1UL << 56, ~0UL, image.anchor() + 3}) {
      image.store(image.anchor() + offset, value);
      try {
        memory.ask(asked);
      } catch (const inspect_error&) {
        ++refused;
      }
      std::copy(whole.begin(), whole.end(), image.bytes().begin());
    }
  }
  EXPECT_GT(refused, 0);
  EXPECT_TRUE(memory.ask(asked).is_complete());
}

// Objects of random sizes and colours, in bitmaps that span several of the reader's blocks.
TEST(reader, finds_each_neighbour_in_both_encodings) {
  const heap_region heap(0x10000, 8 * 100'000);
  mark_bitmap starts(heap);
  mark_bitmap single(heap);
  tricolour_bitmap marks(heap);
  std::map<std::pair<std::string, colour>, std::vector<std::uint64_t>> objects;
  std::mt19937 random(1);
  for (std::size_t index = 0; index + 1 < heap.size(); index += 2 + random() % 600) {
    const auto painted = static_cast<colour>(random() % 3);
    starts.mark(index);
    if (painted == colour::grey) marks.shade(index);
    if (painted == colour::black) marks.mark_black(index);
    if (painted != colour::white) single.mark(index);
    objects[{"marks", painted}].push_back(heap.address_of(index));
    objects[{"single", painted == colour::grey ? colour::black : painted}].push_back(
        heap.address_of(index));
  }
  inspection_table exported;
  exported.add_bitmap("starts", starts);
  exported.add_bitmap("single", single, "starts");
  exported.add_bitmap("marks", marks, "starts");
  exported.publish();

  for (const auto& [kind, addresses] : objects) {
    questions asked{.marks = {{mark_question::first, 0, kind.second}}, .bitmap = kind.first};
    std::vector<std::uint64_t> expected{addresses.front()};
    for (std::size_t each = 0; each < addresses.size(); ++each) {
      asked.marks.push_back({mark_question::next, addresses[each], kind.second});
      expected.push_back(each + 1 < addresses.size() ? addresses[each + 1] : 0);
      asked.marks.push_back({mark_question::previous, addresses[each], kind.second});
      expected.push_back(each > 0 ? addresses[each - 1] : 0);
      asked.marks.push_back({mark_question::colour_at, addresses[each]});
      expected.push_back(addresses[each]);
    }
    std::vector<std::uint64_t> found;
    for (const mark_answer& answer : own_memory().ask(asked).marks) {
      found.push_back(answer.found == kind.second ? answer.place->address : 0);
    }
    EXPECT_EQ(found, expected) << kind.first;
  }
}

// Objects of three granules meet every position in a word of either encoding.
TEST(reader, sets_the_mark_that_the_bitmap_itself_would) {
  const heap_region heap(0x10000, 8 * 200);
  mark_bitmap single(heap);
  tricolour_bitmap marks(heap);
  inspection_table exported;
  exported.add_bitmap("single", single);
  exported.add_bitmap("marks", marks);
  exported.publish();
  for (std::size_t index = 0; index + 1 < heap.size(); ++index) {
    single.clear_quiescent();
    marks.clear_quiescent();
    const std::size_t other = index < 2 ? index + 2 : index - 2;
    single.mark(other);
    marks.shade(other);
    for (const char* name : {"single", "marks"}) {
      const auto change =
          own_memory().ask({.bitmap = name, .set_mark = heap.address_of(index)}).change;
      EXPECT_EQ(change->before, colour::white);
      EXPECT_EQ(change->after.found, colour::black);
    }
    EXPECT_TRUE(single.is_marked(index) && single.count_quiescent() == 2) << index;
    EXPECT_EQ(marks.colour_of(index), colour::black) << index;
    EXPECT_EQ(marks.colour_of(other), colour::grey) << index;
  }
}

TEST(reader, sets_no_mark_if_anything_is_refused) {
  const heap_region heap(0x10000, 0x100);
  mark_bitmap starts(heap);
  tricolour_bitmap marks(heap);
  starts.mark(0);
  starts.mark(31);
  inspection_table exported;
  exported.add_bitmap("starts", starts);
  exported.add_bitmap("marks", marks, "starts");
  exported.publish();
  const std::vector<std::pair<questions, std::string>> cases{
      {{.set_mark = 0x10100}, "covers [0x10000, 0x10100)"},
      {{.set_mark = 0x10001}, "no object starts there"},
      {{.set_mark = 0x10008}, "no object starts there"},
      {{.set_mark = 0x100f8}, "the last granule"},
      {{.marks = {{mark_question::next, 8}}, .set_mark = 0x10000}, "0x8 is outside"}};
  for (const auto& [asked, cause] : cases) {
    try {
      own_memory().ask(asked);
      ADD_FAILURE() << cause;
    } catch (const inspect_error& error) {
      EXPECT_NE(std::string(error.what()).find(cause), std::string::npos) << error.what();
    }
  }
  EXPECT_EQ(marks.view().word(0), 0U);

  image_memory unwritable;
  unwritable.image.add_bitmap("marks", unwritable.image.words({0}), 0x100);
  unwritable.image.publish();
  EXPECT_THROW(unwritable.ask({.set_mark = 0x8000}), inspect_error);
}

TEST(exporter, keeps_its_names_and_constants_while_it_grows) {
  inspection_table table;
  for (std::int16_t each = 0; each < 300; ++each) {
    table.add_constant("n" + std::to_string(each), static_cast<std::int16_t>(-each));
    if (each % 50 != 49) continue;
    table.publish();
    const std::vector<global_value> globals = own_memory().ask().globals;
    ASSERT_EQ(std::ssize(globals), each + 1);
    for (int i = 0; i <= each; ++i) {
      EXPECT_EQ(globals[i].name, "n" + std::to_string(i));
      EXPECT_EQ(static_cast<std::int64_t>(globals[i].bits), -i);
    }
    table.withdraw();
  }
}

TEST(exporter, refuses_misuse_and_can_be_replaced) {
  const bool flag = true;
  inspection_table first;
  first.add_global("flag", flag);
  EXPECT_THROW(first.add_global("flag", flag), std::invalid_argument);
  EXPECT_THROW(first.add_constant("", 1), std::invalid_argument);
  EXPECT_THROW(first.add_bitmap("b", mark_bitmap(8), "flag"), std::invalid_argument);
  first.publish();
  EXPECT_THROW(first.add_constant("late", 1), std::logic_error);
  EXPECT_EQ(own_memory().ask().globals.at(0).type, "u8");

  inspection_table second;
  second.add_constant("less", -2);
  second.publish();
  const std::uint64_t revision = fencepost_inspection.revision;
  first.withdraw();
  EXPECT_NE(fencepost_inspection.revision, revision);
  EXPECT_EQ(own_memory().ask().globals.at(0).bits, static_cast<std::uint64_t>(-2));
  second.withdraw();
  EXPECT_THROW(own_memory().ask(), inspect_error);
}

}  // namespace
}  // namespace inspect_test
