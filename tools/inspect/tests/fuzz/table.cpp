// Whatever a target's memory holds, the table's reader answers or throws inspect_error.
#include <cstring>

#include "questions.hpp"

namespace inspect_fuzz {
namespace {

class input_memory final : public fencepost::inspect::memory_source {
 public:
  explicit input_memory(std::span<const char> bytes) : bytes_(bytes) {}

  bool read(std::uint64_t address, std::span<std::byte> into) override {
    const std::uint64_t offset = address - image_address;
    if (offset >= bytes_.size() || into.size() > bytes_.size() - offset) return false;
    std::memcpy(into.data(), bytes_.data() + offset, into.size());
    return true;
  }

 private:
  std::span<const char> bytes_;
};

}  // namespace
}  // namespace inspect_fuzz

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  inspect_fuzz::input_memory memory({data, size});
  inspect_fuzz::ask_everything(memory, inspect_fuzz::image_address);
  return 0;
}
