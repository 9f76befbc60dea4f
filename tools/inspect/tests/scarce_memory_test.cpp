// inspection_table without exceptions, while each of its allocations fails in turn.
#include <cstdint>
#include <string>

#include <gtest/gtest.h>
#include <fencepost/colour_state.hpp>
#include <fencepost/inspection.hpp>
#include <fencepost/mark_bitmap.hpp>
#include <fencepost/tricolour_bitmap.hpp>

#include "../../../properties/jdk/scarce_heap.hpp"

namespace {

std::uint64_t published_fact(const std::string& key) {
  const auto* fact =
      reinterpret_cast<const fencepost::inspection::fact*>(fencepost_inspection.facts.load());
  while (key != fact->key.data()) ++fact;
  return fact->value;
}

std::string published_names(const std::string& kind) {
  std::string names;
  for (std::uint64_t index = 0; index < published_fact(kind + ".count"); ++index) {
    const std::uint64_t entry =
        published_fact(kind + ".entries") + index * published_fact(kind + ".stride");
    names += *reinterpret_cast<const char* const*>(entry + published_fact(kind + ".name"));
    names += ' ';
  }
  return names;
}

// A call that failed is made again, which would be refused if it had added anything.
TEST(exporter, reports_each_lack_of_memory_and_adds_nothing) {
  const fencepost::colour_state colours;
  const fencepost::mark_bitmap starts(64);
  const fencepost::tricolour_bitmap marks(64);
  const std::uint64_t limit = 1;
  const std::uint32_t changes = 0;
  for (int failing = 1, failures = 1; failures != 0; ++failing) {
    failures = 0;
    fencepost::inspection_table table;
    const auto insist = [&](auto add) {
      while (!add()) ++failures;
    };
    bool has_failed = false;
    {
      const fencepost::testing::scarce_heap heap(failing);
      insist([&] { return table.try_add_global("limit", limit, changes); });
      insist([&] { return table.try_add_colour_state(colours); });
      insist([&] { return table.try_add_constant("page_bytes", 4096); });
      insist([&] { return table.try_add_bitmap("starts", starts); });
      insist([&] { return table.try_add_bitmap("marks", marks, "starts"); });
      table.publish();
      has_failed = heap.has_failed();
    }
    ASSERT_EQ(failures, has_failed ? 1 : 0) << failing;
    ASSERT_TRUE(has_failed || failing > 8);
    EXPECT_EQ(published_names("global"),
              "limit phase sequence_number small_alignment small_alignment_shift offset_mask "
              "metadata_mask finalizable_mask good_mask bad_mask weak_bad_mask page_bytes ");
    EXPECT_EQ(published_names("bitmap"), "starts marks ");
  }
}

#ifndef __cpp_exceptions
TEST(exporter, sends_misuse_to_the_failure_handler) {
  fencepost::inspection_table table;
  table.add_constant("twice", 1);
  EXPECT_DEATH(table.add_constant("twice", 2), "'twice' has been added already");
}
#endif

}  // namespace
