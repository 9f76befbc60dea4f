#include "instrumented/memory/heap_reuse.hpp"

#include <algorithm>

#include "instrumented/system/kernel_word.hpp"

namespace fencepost::detail::instrumented {
namespace {

constexpr std::size_t largest_reused_block = 4096;
constexpr int most_reusable_frees = 4;  // of one size, by one thread

constexpr exact::transition offering_block{"free",
                                           [](const exact::access_payload& access, std::uint64_t) {
                                             return exact::transition::writes(access.operand);
                                           }};

constexpr exact::transition taking_block{
    "reuse", [](const exact::access_payload&, std::uint64_t block) {
      return block != 0 ? exact::transition::writes(0) : exact::transition::impossible();
    }};

}  // namespace

const void* heap_reuse::word_for(const freed_block& freed) {
  return kernel_word_of(&*words_.insert(freed).first);
}

bool heap_reuse::has_been_in_atomic(platform::address_range block) const {
  return execution_.has_used_value([&](std::uint64_t value, value_type type) {
    return values_.points_into(value, type.kind == value_kind::opaque, block);
  });
}

void* heap_reuse::take(std::size_t size, std::size_t alignment, place where) {
  if (!is_offered_ || execution_.unjoined() == 0 || size > largest_reused_block ||
      alignment > alignof(std::max_align_t)) {
    return nullptr;
  }
  const ordinary_heap scope;
  if (!execution_.is_replaying() && allocated_sizes_.insert(size).second) {
    for (const freed_block& each : were_in_atomics_) {
      if (each.size == size) facts_.learn_reusable(each);
    }
  }
  const std::vector<freed_block>* reusable = facts_.reusable(size);
  if (reusable == nullptr) return nullptr;
  // Its own later frees have not happened. Another thread's may have, whether or not they have run.
  const int me = execution_.current_thread();
  const int own_frees = frees_[{size, me}];
  const auto is_offered = [&](const freed_block& each) {
    return each.thread != me || each.ordinal < own_frees;
  };
  const auto count =
      static_cast<std::uint32_t>(std::count_if(reusable->begin(), reusable->end(), is_offered));
  std::uint32_t chosen =
      count != 0 ? execution_.choose_spuriously(exact::operation::reuse, count + 1, where) : 0;
  if (chosen == 0) return nullptr;
  const auto taken = std::find_if(reusable->begin(), reusable->end(), [&](const freed_block& each) {
    return is_offered(each) && --chosen == 0;
  });
  return reinterpret_cast<void*>(execution_
                                     .operate({.address = word_for(*taken),
                                               .rule = &taking_block,
                                               .type = {value_kind::pointer, 8},
                                               .waits = true,
                                               .may_time_out = true,
                                               .update_mode = exact::mode::acquire},
                                              where)
                                     .value);
}

void heap_reuse::freed(const void* block, std::size_t size, place where) {
  if (!is_offered_ || execution_.unjoined() == 0 || size > largest_reused_block) return;
  const ordinary_heap scope;
  const int me = execution_.current_thread();
  const freed_block freed{size, me, frees_[{size, me}]++};
  if (freed.ordinal >= most_reusable_frees) return;
  const std::vector<freed_block>* reusable = facts_.reusable(size);
  if (reusable != nullptr &&
      std::find(reusable->begin(), reusable->end(), freed) != reusable->end()) {
    execution_.operate({.address = word_for(freed),
                        .rule = &offering_block,
                        .type = {value_kind::pointer, 8},
                        .operand = reinterpret_cast<std::uintptr_t>(block),
                        .update_mode = exact::mode::release},
                       where);
    return;
  }
  if (execution_.is_replaying() || execution_.is_speculating() ||
      were_in_atomics_.contains(freed) ||
      !has_been_in_atomic({reinterpret_cast<std::uintptr_t>(block), size})) {
    return;
  }
  were_in_atomics_.insert(freed);
  if (allocated_sizes_.contains(size)) facts_.learn_reusable(freed);
}

}  // namespace fencepost::detail::instrumented
