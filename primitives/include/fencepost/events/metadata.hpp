// The description of every type that a chunk uses: a tree of elements over a table of strings.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <fencepost/events/declaration.hpp>
#include <fencepost/events/encoding.hpp>

namespace fencepost::jfr {

// Type ids. Declared event types follow these, in order.
enum type_id : std::uint64_t {
  metadata_id,
  checkpoint_id,
  boolean_id,
  byte_id,
  short_id,
  int_id,
  long_id,
  char_id,
  float_id,
  double_id,
  string_id,
  label_id,
  description_id,
  timestamp_id,
  timespan_id,
  amount_id,
  address_id,
  unsigned_id,
  content_type_id,
  first_event_id
};

struct element {
  std::string name;
  std::vector<std::pair<std::string, std::string>> attributes{};
  std::vector<element> children{};
};

inline type_id id_of(storage stored) noexcept {
  constexpr std::array ids{boolean_id, byte_id,  short_id,  int_id,    long_id, long_id,
                           char_id,    float_id, double_id, string_id, long_id};
  return ids[static_cast<std::size_t>(stored)];
}

inline element class_element(const std::string& name, std::uint64_t id,
                             const char* super = nullptr) {
  element type{"class", {{"name", name}, {"id", std::to_string(id)}}};
  if (super != nullptr) type.attributes.emplace_back("superType", super);
  return type;
}

inline element field_element(const std::string& name, type_id type) {
  return {"field", {{"name", name}, {"class", std::to_string(type)}}};
}

inline void annotate(element& target, type_id annotation) {
  target.children.push_back({"annotation", {{"class", std::to_string(annotation)}}});
}

// An empty value adds nothing.
inline void annotate(element& target, type_id annotation, const std::string& value) {
  if (value.empty()) return;
  annotate(target, annotation);
  target.children.back().attributes.emplace_back("value", value);
}

inline std::vector<element> built_in_classes() {
  std::vector<element> classes;
  std::uint64_t id = boolean_id;
  for (const char* name :
       {"boolean", "byte", "short", "int", "long", "char", "float", "double", "java.lang.String"}) {
    classes.push_back(class_element(name, id++));
  }
  for (const char* name : {"Label", "Description", "Timestamp", "Timespan", "DataAmount",
                           "MemoryAddress", "Unsigned", "ContentType"}) {
    element& type = classes.emplace_back(
        class_element(std::string("jdk.jfr.") + name, id, "java.lang.annotation.Annotation"));
    if (id <= amount_id) type.children.push_back(field_element("value", string_id));
    // `jfr print` formats a value only by an annotation that is marked as a content type.
    if (id >= timestamp_id && id <= address_id) annotate(type, content_type_id);
    ++id;
  }
  return classes;
}

inline element describe(const declared_field& declared) {
  element field = field_element(declared.name, id_of(declared.stored));
  annotate(field, label_id, declared.label);
  if (declared.stored == storage::timespan) annotate(field, timespan_id, "NANOSECONDS");
  if (declared.stored == storage::uint64) annotate(field, unsigned_id);
  if (declared.unit == event_unit::bytes) annotate(field, amount_id, "BYTES");
  if (declared.unit == event_unit::address) annotate(field, address_id);
  return field;
}

inline element describe(const declared_type& declared, std::uint64_t id) {
  element type = class_element(declared.name, id, "jdk.jfr.Event");
  annotate(type.children.emplace_back(field_element("startTime", long_id)), timestamp_id, "TICKS");
  annotate(type.children.emplace_back(field_element("duration", long_id)), timespan_id, "TICKS");
  for (const declared_field& field : declared.fields) type.children.push_back(describe(field));
  annotate(type, label_id, declared.label);
  annotate(type, description_id, declared.description);
  return type;
}

class metadata_encoder {
 public:
  // The body of a metadata record, from its id on. A reader keeps the types of the last chunk for
  // as long as the id stays the same.
  static std::vector<std::byte> encode(std::uint64_t id, std::vector<element> classes) {
    metadata_encoder encoder;
    encoder.write_element({"root", {}, {{"metadata", {}, std::move(classes)}, {"region"}}});
    encoding::byte_vector out;
    write_values(out, id, encoder.indices_.size());
    out.write(encoder.table_.bytes);
    out.write(encoder.tree_.bytes);
    return std::move(out.bytes);
  }

 private:
  void write_index(const std::string& text) {
    const auto [entry, added] = indices_.try_emplace(text, indices_.size());
    if (added) event_string(text).write_to(table_);
    write_value(tree_, entry->second);
  }

  void write_element(const element& node) {
    write_index(node.name);
    write_value(tree_, node.attributes.size());
    for (const auto& [key, value] : node.attributes) {
      write_index(key);
      write_index(value);
    }
    write_value(tree_, node.children.size());
    for (const element& child : node.children) write_element(child);
  }

  std::map<std::string, std::size_t> indices_;
  encoding::byte_vector table_;
  encoding::byte_vector tree_;
};

// Types are only ever added, so their number tells one version of the metadata from another.
inline std::vector<std::byte> encode_metadata(std::span<const declared_type> types) {
  std::vector<element> classes = built_in_classes();
  std::uint64_t id = first_event_id;
  for (const declared_type& type : types) classes.push_back(describe(type, id++));
  return metadata_encoder::encode(id, std::move(classes));
}

}  // namespace fencepost::jfr
