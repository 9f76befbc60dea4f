// The check shares no code with the barriers, and heals nothing: it must not repair what it is
// looking for, nor spare the next cycle its stale pointers.
#include "verify.hpp"

#include <optional>
#include <vector>

#include "check.hpp"

namespace collector {
namespace {

class verifier {
 public:
  verifier(runtime& shared, std::uint64_t marked_colour)
      : shared_(shared), marked_colour_(marked_colour) {}

  void visit(root_table& roots) {
    for (std::size_t root = 0; root < roots.size(); ++root) visit(roots[root]);
    while (!grey_.empty()) {
      const object holder = grey_.back();
      grey_.pop_back();
      for (std::size_t i = 0; i < holder.id().fields(); ++i) visit(holder.field_at(i));
      shared_.checked.blacken(holder.offset() / word_bytes);
    }
  }

 private:
  void visit(field reference) {
    const fencepost::coloured_pointer pointer = reference.slot.load_plain();
    if (pointer == 0) return check(reference.expected.load_plain() == 0, "a pointer is lost", 0);
    const object target = shared_.heap.object_at(resolve(pointer));
    check(target.id().bits == reference.expected.load_plain(),
          "a pointer leads to the wrong object", target.offset());
    if (shared_.checked.shade(target.offset() / word_bytes)) grey_.push_back(target);
  }

  std::uint64_t resolve(fencepost::coloured_pointer pointer) {
    const std::uint64_t offset = shared_.colours.offset_of(pointer);
    if (pointer == (offset | shared_.colours.remapped_mask())) return offset;
    check(pointer == (offset | marked_colour_), "marking missed a pointer", offset);
    const page& home = shared_.heap.page_of(offset);
    if (!home.forwarding) return offset;
    const std::optional<std::uint64_t> moved = home.forwarding->find(home.index_of(offset));
    check(moved.has_value(), "a reachable object was left behind", offset);
    return *moved;
  }

  runtime& shared_;
  std::uint64_t marked_colour_;
  std::vector<object> grey_;
};

}  // namespace

std::uint64_t verify_heap(runtime& shared, std::uint64_t marked_colour) {
  shared.checked.clear_quiescent();
  verifier walk(shared, marked_colour);
  walk.visit(shared.roots);
  walk.visit(shared.weak_roots);
  return shared.checked.count_quiescent(fencepost::colour::black);
}

}  // namespace collector
