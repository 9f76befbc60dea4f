#include "exact/mirror.hpp"

#include <algorithm>

#include "runtime/model_memory.hpp"

namespace fencepost::detail::exact {
namespace {

bool is_the_same_access(const event& one, const event& other) {
  return one.op == other.op && one.kind == other.kind && one.success_site == other.success_site &&
         one.failure_site == other.failure_site &&
         shared_address_of(one) == shared_address_of(other) &&
         one.access.operand == other.access.operand &&
         one.access.expected == other.access.expected && one.access.by == other.access.by;
}

}  // namespace

const void* shared_address_of(const event& access) {
  const auto offset = reinterpret_cast<std::uintptr_t>(access.access.address) - model_memory::base;
  return offset / model_memory::region_size == access.thread ? nullptr : access.access.address;
}

void mirror::begin(std::span<const event* const> steps, const casting& parts) {
  scratch_.clear();
  steps_.clear();
  steps_left_ = {};
  std::uint32_t newest = 0;
  for (const event* step : steps) {
    newest = std::max(newest, step->stamp);
    if (step->kind == event_kind::follow || step->is_write_half()) continue;
    steps_.push_back(step);
    ++steps_left_[parts[step->thread]];
  }
  images_.assign(newest + 1, nullptr);
  parts_ = parts;
  played_ = 0;
  has_departed_ = false;
}

event* mirror::image_of(const event& write, location& at) const {
  if (write.index == 0) return &at.initial;
  return write.stamp < images_.size() ? images_[write.stamp] : nullptr;
}

void mirror::add_access(event& access) {
  const event& original = *steps_[played_];
  has_departed_ = !is_the_same_access(access, original);
  if (has_departed_) return;
  std::uint32_t slot =
      access.kind == event_kind::read ? original.source->co_index : original.co_index - 1;
  while (access.kind == event_kind::write &&
         image_of(*original.loc->co[slot], *access.loc) == nullptr)
    --slot;
  event* const before = image_of(*original.loc->co[slot], *access.loc);
  has_departed_ = before == nullptr || before->loc != access.loc;
  if (has_departed_) return;
  if (access.kind == event_kind::write) return scratch_.place(access, before->co_index + 1);
  scratch_.read_from(access, *before, original.variant);
  access.non_maximal = original.non_maximal;
  has_departed_ = access.value != original.value || access.rmw != original.rmw;
  if (has_departed_ || !access.rmw) return;
  event& write = scratch_.append_write_half(access);
  scratch_.place(write, before->co_index + 1);
  images_[original.successor->stamp] = &write;
}

void mirror::add_choice(event& choice) {
  const event& original = *steps_[played_];
  has_departed_ = original.kind != event_kind::choice ||
                  original.choice.alternatives != choice.choice.alternatives;
  choice.value = original.value;
  choice.spurious = original.spurious;
}

bool mirror::decide(event& added) {
  const event& original = *steps_[played_];
  has_departed_ =
      has_departed_ || added.op != original.op || added.success_site != original.success_site ||
      (added.loc != nullptr &&
       (shared_address_of(added) != shared_address_of(original) || added.value != original.value));
  if (has_departed_) return false;
  images_[original.stamp] = &added;
  --steps_left_[added.thread];
  ++played_;
  return true;
}

thread_set mirror::next_threads(thread_set runnable, thread_set waiting) const {
  if (const thread_set under_way = runnable & ~waiting; under_way != 0) return under_way;
  return played_ < steps_.size() ? runnable & thread_bit(parts_[steps_[played_]->thread]) : 0;
}

}  // namespace fencepost::detail::exact
