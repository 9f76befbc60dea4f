// The description of every type that a chunk uses.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string_view>

#include <fencepost/events/declaration.hpp>
#include <fencepost/events/element_tree.hpp>
#include <fencepost/fallible/vector.hpp>

namespace fencepost::jfr {

// Type ids. Declared event types and pools follow these, in order.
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

class metadata_encoder {
 public:
  // The body of a metadata record, from its id on. A reader keeps the types of the last chunk for
  // as long as the id stays the same. Types are only ever added, so their number makes the id.
  static fallible::bytes encode(std::span<const declared_type* const> types) noexcept {
    std::size_t classes = first_event_id - boolean_id;
    for (const declared_type* type : types) classes += type->kind == type_kind::pool ? 2 : 1;
    metadata_encoder encoder(classes);
    encoder.add_built_in_classes();
    for (const declared_type* type : types) encoder.add_class(*type);
    return encoder.finish(first_event_id + types.size());
  }

  // For a chunk that must fit in one block, and uses no type.
  static fallible::bytes encode_nothing() noexcept { return metadata_encoder(0).finish(1); }

 private:
  struct annotation {
    type_id type;
    bool applies;
    std::string_view value{};
  };

  // The JDK's tools fail on an array of constants that holds a null, and `jfr view` on any. So each
  // element is a structure around one constant, which takes no more bytes. This is its class.
  static constexpr std::uint64_t element_id(std::uint64_t pool_id) noexcept {
    return pool_id + (std::uint64_t{1} << 40);
  }

  static std::uint64_t class_of(const declared_field& field) noexcept {
    constexpr std::array ids{boolean_id, byte_id,  short_id,  int_id,    long_id, long_id,
                             char_id,    float_id, double_id, string_id, long_id};
    if (field.stored != storage::constant) return ids[static_cast<std::size_t>(field.stored)];
    return field.is_array ? element_id(field.pool.id) : field.pool.id;
  }

  explicit metadata_encoder(std::size_t classes) noexcept {
    tree_.add("root", {}, 2);
    tree_.add("metadata", {}, classes);
  }

  fallible::bytes finish(std::uint64_t id) noexcept {
    tree_.add("region", {}, 0);
    return tree_.encode(id);
  }

  // Its `fields` come next.
  void add_annotated(std::string_view name, std::initializer_list<element_tree::attribute> given,
                     std::initializer_list<annotation> annotations,
                     std::size_t fields = 0) noexcept {
    std::size_t children = fields;
    for (const annotation& each : annotations) children += each.applies ? 1 : 0;
    tree_.add(name, given, children);
    for (const annotation& each : annotations) {
      if (each.applies) tree_.add("annotation", {{"class", each.type}, {"value", each.value}}, 0);
    }
  }

  void add_built_in_classes() noexcept {
    std::uint64_t id = boolean_id;
    for (const char* name : {"boolean", "byte", "short", "int", "long", "char", "float", "double",
                             "java.lang.String"}) {
      tree_.add("class", {{"name", name}, {"id", id++}}, 0);
    }
    for (const char* name : {"jdk.jfr.Label", "jdk.jfr.Description", "jdk.jfr.Timestamp",
                             "jdk.jfr.Timespan", "jdk.jfr.DataAmount", "jdk.jfr.MemoryAddress",
                             "jdk.jfr.Unsigned", "jdk.jfr.ContentType"}) {
      const bool has_value = id <= amount_id;
      // `jfr print` formats a value only by an annotation that is marked as a content type.
      add_annotated("class",
                    {{"name", name}, {"id", id}, {"superType", "java.lang.annotation.Annotation"}},
                    {{content_type_id, id >= timestamp_id && id <= address_id}}, has_value ? 1 : 0);
      if (has_value) tree_.add("field", {{"name", "value"}, {"class", string_id}}, 0);
      ++id;
    }
  }

  void add_class(const declared_type& type) noexcept {
    const bool is_event = type.kind == type_kind::event;
    add_annotated(
        "class",
        {{"name", type.name}, {"id", type.id}, {"superType", is_event ? "jdk.jfr.Event" : ""}},
        {{label_id, type.label.size() != 0, type.label},
         {description_id, type.description.size() != 0, type.description}},
        type.fields().size() + (is_event ? 2 : 0));
    if (is_event) {
      add_ticks("startTime", timestamp_id);
      add_ticks("duration", timespan_id);
    }
    for (const declared_field& field : type.fields()) add_field(field);
    if (!is_event) add_element_class(type);
  }

  void add_ticks(std::string_view name, type_id meaning) noexcept {
    add_annotated("field", {{"name", name}, {"class", long_id}}, {{meaning, true, "TICKS"}});
  }

  void add_field(const declared_field& field) noexcept {
    const bool is_key = field.stored == storage::constant && !field.is_array;
    // The JDK's tools would take an array with either annotation for one number, and fail.
    const bool is_timespan = field.stored == storage::timespan && !field.is_array;
    const bool is_unsigned = field.stored == storage::uint64 && !field.is_array;
    add_annotated("field",
                  {{"name", field.name},
                   {"class", class_of(field)},
                   {"constantPool", is_key ? "true" : ""},
                   {"dimension", field.is_array ? "1" : ""}},
                  {{label_id, field.label.size() != 0, field.label},
                   {timespan_id, is_timespan, "NANOSECONDS"},
                   {unsigned_id, is_unsigned},
                   {amount_id, field.unit == event_unit::bytes, "BYTES"},
                   {address_id, field.unit == event_unit::address}});
  }

  void add_element_class(const declared_type& pool) noexcept {
    fallible::string name = pool.name;
    name.write(std::string_view("$Element"));
    if (name.failed()) tree_.fail();
    tree_.add("class", {{"name", name}, {"id", element_id(pool.id)}}, 1);
    tree_.add("field", {{"name", "value"}, {"class", pool.id}, {"constantPool", "true"}}, 0);
  }

  element_tree tree_;
};

}  // namespace fencepost::jfr
