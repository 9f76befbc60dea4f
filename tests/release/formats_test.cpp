// Today's readers find all that release 0.1.0 wrote in a ledger and in an inspection table.
#include <cstdint>
#include <cstring>
#include <fstream>
#include <map>
#include <sstream>
#include <string>

#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include "ledger/record.hpp"
#include "reader/findings.hpp"

namespace {

namespace inspect = fencepost::inspect;
namespace ledger = fencepost::ledger;
using nlohmann::json;

std::string stored(const std::string& name) {
  std::ostringstream bytes;
  bytes << std::ifstream(RELEASE_FOLDER "/" + name, std::ios::binary).rdbuf();
  return bytes.str();
}

// What sources/table.cpp printed.
class stored_memory final : public inspect::memory_source {
 public:
  explicit stored_memory(const std::string& file) : bytes_(file.substr(sizeof addresses_)) {
    std::memcpy(&addresses_, file.data(), sizeof addresses_);
  }

  std::uint64_t anchor() const { return addresses_.anchor; }

  bool read(std::uint64_t address, std::span<std::byte> into) override {
    const std::uint64_t offset = address - addresses_.first;
    if (offset > bytes_.size() || into.size() > bytes_.size() - offset) return false;
    std::memcpy(into.data(), bytes_.data() + offset, into.size());
    return true;
  }

 private:
  struct {
    std::uint64_t first;
    std::uint64_t anchor;
  } addresses_{};
  std::string bytes_;
};

TEST(release, the_ledger_is_read_whole) {
  const std::string text = stored("ledger/ledger.json");
  json rewritten = json::parse(ledger::write_record(ledger::read_record(text))).flatten();
  json original = json::parse(text).flatten();
  original.erase("/format");
  for (const auto& [path, value] : original.items()) EXPECT_EQ(rewritten[path], value) << path;
}

TEST(release, the_inspection_table_is_read_whole) {
  stored_memory memory(stored("table.bin"));
  const inspect::findings found =
      examine(memory, memory.anchor(), {.marks = {{.question = inspect::mark_question::first}}});
  EXPECT_TRUE(found.is_complete());

  std::map<std::string, std::int64_t> globals;
  for (const inspect::global_value& each : found.globals) globals[each.name] = each.bits;
  EXPECT_EQ(globals.size(), 12U);
  EXPECT_EQ(globals["offset_mask"], 0x3ffffffffff);
  EXPECT_EQ(globals["bytes_moved"], 4242);
  EXPECT_EQ(globals["balance"], -5);

  EXPECT_EQ(found.bitmap, "starts");
  EXPECT_EQ(found.marks.at(0).place.value().index, 70U);
}

}  // namespace
