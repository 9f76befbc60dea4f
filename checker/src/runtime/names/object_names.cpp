#include "runtime/names/object_names.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "runtime/arena.hpp"
#include "runtime/model_memory.hpp"
#include "runtime/symbols.hpp"
#include "runtime/thread_title.hpp"

namespace fencepost::detail::names {
namespace {

constexpr int most_owners = 4;  // in one name

path_in_object path_in(const heap_object& object, std::uintptr_t address, wanted_part wanted) {
  const std::size_t offset = address - object.start;
  const std::size_t size = object.type->size;
  if (!object.is_array && offset < object.size) return path_to(*object.type, offset, wanted);
  const std::size_t room =
      model_memory::block_around(reinterpret_cast<const void*>(object.start)).size;
  if (!object.is_array && room % size != 0) return {fmt::format("+{}", offset), nullptr};
  path_in_object path = path_to(*object.type, offset % size, wanted);
  path.text.insert(0, fmt::format("[{}]", offset / size));
  return path;
}

// A global that has come to point to another object would be a misleading name for this one.
bool has_moved_on(const owner& by, const heap_object& object) {
  if (by.global == 0) return false;
  const void* now = nullptr;
  std::memcpy(&now, reinterpret_cast<const void*>(by.global), sizeof now);
  return now != nullptr && reinterpret_cast<std::uintptr_t>(now) != object.start;
}

}  // namespace

std::string object_names::expression::text() const {
  if (!is_pointer || path.text.starts_with('[')) return object + path.text;
  if (path.text.starts_with('.')) return object + "->" + path.text.substr(1);
  return path.text.empty() ? '*' + object : fmt::format("(*{}){}", object, path.text);
}

int object_names::number_among(const std::string& name, std::uintptr_t start) {
  std::map<std::uintptr_t, int>& known = numbers_[name];
  return known.try_emplace(start, static_cast<int>(known.size()) + 1).first->second;
}

std::string object_names::distinct(const std::string& name, const char* as, std::uintptr_t start) {
  const int number = number_among(fmt::format("{} {}", as, name), start);
  return number == 1 ? name : fmt::format("{}#{}", name, number);
}

std::pair<std::string, bool> object_names::name_of(const heap_object& object, int depth) {
  if (const auto known = heap_names_.find(object.start); known != heap_names_.end()) {
    return known->second;
  }
  std::pair<std::string, bool> name;
  if (const auto& by = object.owned_by; by && depth < most_owners && !has_moved_on(*by, object)) {
    const auto pointer =
        by->address != 0 ? find(by->address, by->time, {}, depth + 1) : std::nullopt;
    name = {pointer ? pointer->text() : by->name, !by->is_reference};
    if (name.first.starts_with('*')) name.first = '(' + name.first + ')';
    if (std::ranges::count(name.first, '>') >= most_owners) name.first.clear();
  }
  if (name.first.empty()) {
    std::string type = object.type->name.empty() ? "object" : object.type->name;
    if (type == "_Sp_counted_base") type = "shared_ptr";
    name = {fmt::format("{}#{}", type, number_among(type, object.start)), false};
  } else if (!object.type->name.starts_with("_Sp_counted")) {  // a shared_ptr owns two objects
    name.first = distinct(name.first, "target", object.start);
  }
  return heap_names_.try_emplace(object.start, name).first->second;
}

std::optional<object_names::expression> object_names::find(std::uintptr_t address,
                                                           std::uint32_t time, wanted_part wanted,
                                                           int depth) {
  const auto* const byte = reinterpret_cast<const void*>(address);
  const heap_object* const object =
      model_memory::is_stack(byte) ? nullptr : notes_.heap().object_near(address);
  const found_variable held = notes_.variable_holding(address, time);
  if (held.found == nullptr) {
    if (object == nullptr) return std::nullopt;
    auto [name, is_pointer] = name_of(*object, depth);
    return expression{std::move(name), is_pointer, path_in(*object, address, wanted)};
  }
  const variable& found = *held.found;
  const std::uintptr_t start = held.is_target ? *found.value : found.address;
  const std::string name =
      held.thread == 0 ? found.name : fmt::format("{}@T{}", found.name, held.thread);
  return expression{
      distinct(name, held.is_target ? "target" : "variable", start),
      held.is_target && !found.type->is_reference,
      path_to(held.is_target ? *found.type->target() : *found.type, address - start, wanted)};
}

const data_type* object_names::leaf_at(std::uintptr_t address, std::uint32_t time) {
  if (const found_variable held = notes_.variable_holding(address, time); held.found != nullptr) {
    return held.is_target ? nullptr
                          : path_to(*held.found->type, address - held.found->address, {}).leaf;
  }
  const heap_object* const object = notes_.heap().object_near(address);
  return object != nullptr ? path_in(*object, address, {}).leaf : nullptr;
}

std::string object_names::describe(std::uintptr_t address, const char* noun) {
  std::string& said = descriptions_[address];
  if (!said.empty()) return said;
  const auto* const byte = reinterpret_cast<const void*>(address);
  if (const platform::address_range block = model_memory::block_around(byte); block.size != 0) {
    said = fmt::format("<heap block {}>", number_among("<heap>", block.start));
    if (address != block.start) said += fmt::format("+{}", address - block.start);
    return said;
  }
  said = name_of_global(byte);
  if (!said.empty()) return said;
  const int number = number_among(fmt::format("<{}>", noun), address);
  if (!model_memory::is_stack(byte)) return said = fmt::format("<{} {}>", noun, number);
  const int thread = model_memory::thread_holding(byte);
  return said = fmt::format("<{} {} of {}>", noun, number, thread_title(thread));
}

named_bytes object_names::location(std::uintptr_t address, std::size_t size, std::uint32_t time,
                                   const char* noun) {
  const std::optional<expression> found = find(address, time, {.size = size}, 0);
  return found ? named_bytes{found->text(), found->path.leaf}
               : named_bytes{describe(address, noun)};
}

std::string object_names::pointer_to(std::uintptr_t address, const data_type* pointer,
                                     std::uint32_t time) {
  const data_type* const target = pointer != nullptr ? pointer->target() : nullptr;
  const wanted_part wanted{true, target != nullptr ? target->size : 0};
  // Programs keep tags in the bits that alignment leaves free.
  const std::uintptr_t tag = address % 8;
  const heap_object* const object = notes_.heap().object_near(address - tag);
  const bool is_tagged = tag != 0 && object != nullptr && object->start == address - tag &&
                         !object->is_array && object->type->size >= 8;
  const std::optional<expression> found = find(address - (is_tagged ? tag : 0), time, wanted, 0);
  if (!found) return '&' + describe(address, "object");
  const std::string text =
      found->is_pointer && found->path.text.empty() ? found->object : '&' + found->text();
  return is_tagged ? fmt::format("{}|{}", text, tag) : text;
}

}  // namespace fencepost::detail::names
