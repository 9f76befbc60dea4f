// A table written from docs/inspect.md alone, as another runtime's might be: its strides, member
// order and facts all differ from those of <fencepost/inspection.hpp>.
#pragma once

#include <cstdint>
#include <cstring>
#include <map>
#include <string>
#include <vector>

namespace inspect_test {

// One block of memory that starts with the anchor. Its addresses are those of its own bytes.
class table_image {
 public:
  static constexpr std::uint64_t global_stride = 72;
  static constexpr std::uint64_t bitmap_stride = 80;
  static constexpr std::uint64_t unmapped = 0x1000;

  table_image() : bytes_(8192) {
    text("FENCEPST");
    used_ = 32;
    store(anchor() + 8, 1);
    facts = {{"bitmap.starts", 0},      {"bitmap.granule_bytes", 8},
             {"bitmap.bytes", 24},      {"bitmap.begin", 32},
             {"bitmap.words", 40},      {"bitmap.encoding", 56},
             {"bitmap.name", 72},       {"bitmap.stride", bitmap_stride},
             {"bitmap.count", 0},       {"bitmap.entries", allocate(4 * bitmap_stride)},
             {"global.guard_bytes", 0}, {"global.guard", 16},
             {"global.address", 24},    {"global.type", 48},
             {"global.name", 64},       {"global.stride", global_stride},
             {"global.count", 0},       {"global.entries", allocate(16 * global_stride)},
             {"a.later.addition", 7}};
  }

  std::map<std::string, std::uint64_t> facts;

  std::vector<char>& bytes() { return bytes_; }
  std::size_t used() const { return used_; }
  std::uint64_t anchor() const { return reinterpret_cast<std::uintptr_t>(bytes_.data()); }

  void store(std::uint64_t address, std::uint64_t value) { std::memcpy(at(address), &value, 8); }

  std::uint64_t words(const std::vector<std::uint64_t>& values) {
    const std::uint64_t address = allocate(8 * values.size());
    std::memcpy(at(address), values.data(), 8 * values.size());
    return address;
  }

  void add_global(const std::string& name, std::uint64_t address, std::uint64_t guard = 0,
                  const std::string& type = "u64") {
    add("global", {{"name", text(name)},
                   {"type", text(type)},
                   {"address", address},
                   {"guard", guard},
                   {"guard_bytes", 8}});
  }

  void add_bitmap(const std::string& name, std::uint64_t address, std::uint64_t bytes,
                  const std::string& encoding = "tricolour", const std::string& starts = "") {
    add("bitmap", {{"name", text(name)},
                   {"encoding", text(encoding)},
                   {"words", address},
                   {"begin", 0x8000},
                   {"bytes", bytes},
                   {"granule_bytes", 16},
                   {"starts", starts.empty() ? 0 : text(starts)}});
  }

  // Returns the address of the facts.
  std::uint64_t publish() {
    const std::uint64_t first = allocate(32 * (facts.size() + 1));
    std::uint64_t next = first;
    for (const auto& [key, value] : facts) {
      key.copy(at(next), 24);
      store(next + 24, value);
      next += 32;
    }
    store(anchor() + 24, first);
    return first;
  }

 private:
  char* at(std::uint64_t address) { return &bytes_.at(address - anchor()); }

  std::uint64_t allocate(std::size_t size) {
    const std::uint64_t address = anchor() + used_;
    used_ += (size + 7) / 8 * 8;
    return address;
  }

  std::uint64_t text(const std::string& value) {
    const std::uint64_t address = allocate(value.size() + 1);
    value.copy(at(address), value.size());
    return address;
  }

  void add(const std::string& kind, const std::map<std::string, std::uint64_t>& members) {
    const std::string prefix = kind + ".";
    const std::uint64_t entry =
        facts[prefix + "entries"] + facts[prefix + "count"]++ * facts[prefix + "stride"];
    for (const auto& [member, value] : members) store(entry + facts[prefix + member], value);
  }

  std::vector<char> bytes_;
  std::size_t used_ = 0;
};

}  // namespace inspect_test
