// A ledger is refused, or means the same once it is written again, and `diff` can describe it.
#include <utility>

#include "ledger/changes.hpp"
#include "ledger/record.hpp"
#include "require.hpp"

namespace fencepost::ledger {
namespace {

void check_changes(const record& before, const record& after) {
  for (const char c : describe_changes(before, after)) {
    require(c == '\n' || static_cast<unsigned char>(c) >= ' ', "a diff has no control character");
  }
}

// Gives each entry its neighbour's name, so that one input yields two ledgers that differ.
template <class Entry>
void shift_names(std::vector<Entry>& entries) {
  for (std::size_t i = 1; i < entries.size(); ++i) std::swap(entries[i - 1].name, entries[i].name);
}

}  // namespace
}  // namespace fencepost::ledger

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace fencepost::ledger;
  record read;
  try {
    read = read_record({data, size});
  } catch (const bad_ledger&) {
    return 0;
  }
  record other = read_record(write_record(read));
  require(other == read, "a ledger survives being written");
  shift_names(other.models);
  shift_names(other.sites);
  check_changes(read, other);
  check_changes(read, {});
  check_changes({}, read);
  return 0;
}
