#include "runtime/names/heap_map.hpp"

#include <algorithm>
#include <cstring>
#include <tuple>

#include "runtime/arena.hpp"
#include "runtime/model_memory.hpp"

namespace fencepost::detail::names {
namespace {

constexpr std::size_t most_elements_walked = 1024;

const void* as_pointer(std::uintptr_t address) { return reinterpret_cast<const void*>(address); }

template <class Objects>
auto* object_holding(Objects& objects, std::uintptr_t address) {
  const auto after = objects.upper_bound(address);
  auto* const found = after != objects.begin() ? &std::prev(after)->second : nullptr;
  return found != nullptr && address - found->start < found->size ? found : nullptr;
}

std::uintptr_t static_word_at(std::uintptr_t address) {
  std::uintptr_t word = 0;
  std::memcpy(&word, as_pointer(address), sizeof word);
  return word;
}

// The user's object in a node of a library's container, and its offset there.
std::pair<const data_type*, std::size_t> payload_of(const data_type& node) {
  if (node.is_users_class()) return {&node, 0};
  for (const data_member& member : node.members) {
    const auto [found, offset] = payload_of(*member.type);
    if (found != nullptr) return {found, member.offset + offset};
  }
  return {nullptr, 0};
}

}  // namespace

void heap_map::walk(std::span<const variable> roots, walk_moment moment, std::uint32_t time) {
  ++walks_;
  time_ = time;
  moment_ = moment;
  for (const variable& root : roots) {
    if (!root.is_initialised) continue;
    const bool is_static = root.address != 0 && !model_memory::contains(as_pointer(root.address));
    if (root.type->kind != data_type::form::pointer) {
      if (root.is_users)
        visit({.type = root.type,
               .address = root.address,
               .is_static = is_static,
               .in_words = root.address == 0 ? &root : nullptr});
      continue;
    }
    const bool is_fixed = moment == walk_moment::threads_start && (is_static || root.is_captured);
    const bool names = root.is_users && root.name != "this";
    follow({root.type, root.address, is_static, names ? holding::nothing : holding::changing},
           is_static ? static_word_at(root.address) : root.value.value_or(0),
           {.name = root.name, .global = is_static ? root.address : 0, .is_lasting = is_fixed});
  }
  finish_walk();
}

void heap_map::walk(std::uintptr_t pointer, const data_type& type, std::uint32_t time) {
  ++walks_;
  time_ = time;
  follow({&type, 0, false, holding::changing}, pointer, {});
  finish_walk();
}

heap_map::part heap_map::part_of(const part& whole, const data_type& type, std::size_t offset) {
  part inner = whole;
  inner.type = &type;
  inner.address += offset;
  return inner;
}

void heap_map::finish_walk() {
  for (; !pending_.empty() && visits_left_ > 0; pending_.pop_front()) {
    visit(part(pending_.front()));
  }
  pending_.clear();
  on_stacks_.clear();
}

void heap_map::visit(const part& found) {
  const data_type& type = *found.type;
  if (!type.has_pointers || --visits_left_ < 0) return;
  if (type.kind == data_type::form::record) return visit_members(found);
  if (type.kind == data_type::form::array) {
    const std::size_t size = std::min(type.size, most_elements_walked * type.element->size);
    for (std::size_t offset = 0; offset < size; offset += type.element->size) {
      visit(part_of(found, *type.element, offset));
    }
    return;
  }
  const variable* const apart = found.in_words;
  if (apart != nullptr && !apart->words.contains(found.address)) return;
  const std::uintptr_t value = apart != nullptr  ? apart->words.at(found.address)
                               : found.is_static ? static_word_at(found.address)
                                                 : word_at(found.address).value_or(0);
  const data_type* const target = value != 0 ? type.target() : nullptr;
  if (target == nullptr) return;
  const bool owns = found.inside == holding::object || found.inside == holding::array;
  const bool is_lasting =
      (owns || found.is_fixed || !target->is_users_class()) && found.inside != holding::view &&
      !type.is_reference &&
      (apart != nullptr ? moment_ == walk_moment::threads_start : may_own(found.address, *target));
  owner by{.address = apart != nullptr ? 0 : found.address, .is_lasting = is_lasting};
  if (apart != nullptr) by.name = apart->name + path_to(*apart->type, found.address, {}).text;
  follow(found, value, std::move(by));
}

void heap_map::visit_members(const part& found) {
  const data_type& type = *found.type;
  // Which member of a union is alive is not known.
  if (type.is_union && !type.is_librarys) return;
  holding inside = type.is_librarys ? found.inside : holding::nothing;
  if (type.is_librarys && inside == holding::nothing) {
    if (type.name == "unique_ptr" || type.name == "shared_ptr") {
      inside = type.owns_array ? holding::array : holding::object;
    }
    if (type.name == "vector" || type.name == "cells") inside = holding::array;
    if (type.name == "span") inside = holding::view;
    if (type.is_shared_value()) inside = holding::changing;
  }
  for (const data_member& member : type.members) {
    if (member.name == "_M_finish" || member.name == "_M_end_of_storage") continue;
    part inner = part_of(found, *member.type, member.offset);
    inner.inside = member.name == "_M_pi" ? holding::object : inside;
    inner.is_fixed = member.is_const;
    visit(inner);
  }
}

// A link of a list gives no name, and nor does a variable that only one thread knows.
bool heap_map::may_own(std::uintptr_t address, const data_type& target) const {
  if (model_memory::is_stack(as_pointer(address))) {
    return moment_ != walk_moment::set_up && model_memory::thread_holding(as_pointer(address)) == 0;
  }
  const heap_object* const holder = object_holding(objects_, address);
  return holder == nullptr || holder->type->name != target.name || !target.is_users_class();
}

void heap_map::follow(const part& pointer, std::uintptr_t value, owner by) {
  const bool is_in_model = model_memory::contains(as_pointer(value));
  const bool owns = pointer.inside == holding::object || pointer.inside == holding::array;
  // Outside the model's heap, only a global's containers are sure to point to something.
  if (value == 0 || (!is_in_model && !(pointer.is_static && (owns || by.is_lasting)))) return;
  const data_type* target = pointer.type->target();
  if (target == nullptr || target->size == 0) return;
  if (model_memory::is_stack(as_pointer(value))) {
    if (on_stacks_.emplace(value, target).second) pending_.push_back({target, value});
    return;
  }
  if (target->is_librarys && target->name.starts_with('_') && target->name != "_Sp_counted_base") {
    const auto [payload, offset] = payload_of(*target);
    if (payload == nullptr) return;
    target = payload;
    value += offset;
    by = {};
  }
  std::size_t room = target->size;
  if (is_in_model) {
    const platform::address_range block = model_memory::block_around(as_pointer(value));
    if (block.size == 0) return;
    room = block.start + block.size - value;
  } else if (pointer.inside == holding::array) {
    // A vector's end follows its beginning.
    constexpr std::size_t longest = std::size_t{1} << 24;
    const std::size_t length = static_word_at(pointer.address + sizeof value) - value;
    if (length < longest) room = std::max(room, length);
  }
  if (room < target->size || value % std::min<std::size_t>(target->size & -target->size, 4) != 0)
    return;
  const bool is_array = pointer.inside == holding::array || pointer.inside == holding::view ||
                        (pointer.inside == holding::nothing && !target->is_users_class() &&
                         !pointer.type->is_reference && by.is_lasting && room >= 2 * target->size);
  heap_object* const object =
      add({value, is_array || target->is_open ? room : target->size, target, is_array});
  if (object == nullptr) return;
  if (pointer.inside != holding::changing && (by.is_lasting || !target->is_users_class()) &&
      (!object->owned_by || (by.is_lasting && !object->owned_by->is_lasting))) {
    by.time = time_;
    by.is_reference = pointer.type->is_reference;
    object->owned_by = std::move(by);
  }
  if (!is_in_model || !target->has_pointers || std::exchange(object->last_walk, walks_) == walks_)
    return;
  const std::size_t count = object->is_array ? object->size / target->size : 1;
  for (std::size_t i = 0; i < std::min(count, most_elements_walked) && visits_left_ > 0; ++i) {
    pending_.push_back({target, value + i * target->size});
  }
}

// Null if it is only a part of one that is known. A larger one takes the place of its parts.
heap_object* heap_map::add(heap_object found) {
  const bool is_bytes = found.type->size == 1 && found.type->kind == data_type::form::number;
  std::map<std::uintptr_t, heap_object>& objects = is_bytes ? storage_ : objects_;
  if (heap_object* const known = object_holding(objects, found.start)) {
    if (known->start != found.start) return nullptr;
    if (known->type->name == found.type->name && known->type->size == found.type->size) {
      known->size = std::max(known->size, found.size);
      objects.erase(objects.upper_bound(known->start),
                    objects.lower_bound(known->start + known->size));
      known->is_array = known->is_array || found.is_array;
      return known;
    }
    // Of a class and its only member, the class makes the better name.
    const auto rank = [](const heap_object& each) {
      const bool is_class = each.type->is_users_class();
      return std::tuple(is_class && !each.is_array ? SIZE_MAX : each.size, each.size, is_class,
                        each.type->kind == data_type::form::record);
    };
    if (rank(*known) >= rank(found) && (known->size >= found.size || !found.is_array))
      return nullptr;
  }
  objects.erase(objects.lower_bound(found.start), objects.lower_bound(found.start + found.size));
  return &objects.emplace(found.start, std::move(found)).first->second;
}

bool heap_map::is_typed(std::uintptr_t address) const {
  return object_holding(objects_, address) != nullptr;
}

const heap_object* heap_map::object_near(std::uintptr_t address) const {
  if (const heap_object* const found = object_holding(objects_, address)) return found;
  if (const heap_object* const found = object_holding(storage_, address)) return found;
  const platform::address_range block = model_memory::block_around(as_pointer(address));
  return block.size != 0 ? object_holding(objects_, block.start) : nullptr;
}

}  // namespace fencepost::detail::names
