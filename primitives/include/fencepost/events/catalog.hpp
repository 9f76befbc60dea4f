// The types and constant pools of one recording. Any number of threads may call it at once.
//
// Both only grow, and every chunk repeats them: a reader that meets a pool key again keeps its old
// value, so a key can never be reused. A call that is refused adds nothing.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <new>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include <fencepost/events/chunk.hpp>
#include <fencepost/events/declaration.hpp>
#include <fencepost/events/metadata.hpp>
#include <fencepost/events/validation.hpp>
#include <fencepost/events/values.hpp>
#include <fencepost/failure.hpp>
#include <fencepost/fallible/interner.hpp>
#include <fencepost/fallible/vector.hpp>
#include <fencepost/sync.hpp>

namespace fencepost::inline FENCEPOST_BUILD {

class event_catalog {
 public:
  // Of the text of all declarations, and of all pooled strings and constants, together.
  static constexpr std::size_t text_limit = std::size_t{64} << 20;

  // A value, or what was lacking.
  template <class T>
  struct answer {
    T value_or_fail() const {
      if (value) return *value;
      if (!over_limit) detail::fail_for_memory();
      detail::fail<std::length_error>("event_recorder: declarations and pools are limited to " +
                                      std::to_string(text_limit) + " bytes of text");
    }

    template <class Convert>
    auto map(Convert convert) const -> answer<decltype(convert(std::declval<T>()))> {
      if (!value) return {std::nullopt, over_limit};
      return {convert(*value)};
    }

    std::optional<T> value{};
    bool over_limit = false;
  };

  event_catalog() = default;
  event_catalog(const event_catalog&) = delete;
  event_catalog& operator=(const event_catalog&) = delete;

  ~event_catalog() {
    for (const jfr::declared_type* type : types_) delete type;
  }

  // Moves from the fields. The type lasts as long as the catalog.
  answer<const jfr::declared_type*> declare(jfr::type_kind kind, event_name name,
                                            std::span<jfr::declared_field> fields) {
    std::unique_ptr<jfr::declared_type> type = make_type(kind, std::move(name), fields);
    if (!type) return {};
    jfr::validate(*type, this);
    std::size_t text = type->name.size() + type->label.size() + type->description.size();
    for (const auto& field : type->fields()) text += field.name.size() + field.label.size();
    std::unique_lock hold(lock_);
    if (names_.find(type->name)) {
      hold.unlock();
      jfr::refuse(*type, nullptr, " is already declared");
    }
    if (text > text_limit - text_) return {std::nullopt, true};
    if (!types_.try_reserve(1) || !names_.try_add(type->name)) return {};
    text_ += text;
    type->id = jfr::first_event_id + types_.size();
    types_.push_back(type.get());
    return {type.release()};
  }

  // Returns the text's key, which is the same for the same text.
  answer<std::uint64_t> intern(std::string_view text) {
    if (const auto at = jfr::utf8_fault(text)) {
      detail::fail<std::invalid_argument>("a pooled string" + jfr::not_utf8(*at));
    }
    const std::lock_guard hold(lock_);
    return add(strings_, text);
  }

  // Returns the key of these values, which is the same for values that have the same bytes.
  template <event_value... Fields>
  answer<std::uint64_t> intern(jfr::pool_identity pool, const Fields&... values) {
    if (pool.catalog != this) {
      detail::fail<std::invalid_argument>("event_recorder: the pool is another recorder's");
    }
    jfr::declared_type& type = type_of(pool.id);
    jfr::require_pools(type, values...);
    fallible::bytes encoded;
    encoding::write_compressed(encoded, values...);
    if (encoded.failed()) return {};
    const std::lock_guard hold(lock_);
    return add(type.constants, {reinterpret_cast<const char*>(encoded.begin()), encoded.size()});
  }

  // Take it after the events that it is to describe, or they may use what it lacks.
  jfr::chunk_tables tables() noexcept {
    const std::lock_guard hold(lock_);
    if (described_ != types_.size()) {
      metadata_ = jfr::metadata_encoder::encode(types_);
      if (!metadata_.failed()) described_ = types_.size();
    }
    jfr::chunk_tables tables{metadata_};
    tables.add_pool(jfr::string_id, strings_);
    for (const jfr::declared_type* type : types_) {
      tables.add_pool(type->id, type->constants);
      if (type->constants.size() != 0 && type->has_floats()) tables.pools_hold_floats = true;
    }
    return tables;
  }

 private:
  // Null if memory has run out, here or when the caller's text was copied.
  static std::unique_ptr<jfr::declared_type> make_type(
      jfr::type_kind kind, event_name name, std::span<jfr::declared_field> fields) noexcept {
    if (name.name.failed() || name.label.failed() || name.description.failed()) return nullptr;
    for (const jfr::declared_field& field : fields) {
      if (field.name.failed() || field.label.failed()) return nullptr;
    }
    std::unique_ptr<jfr::declared_type> type(new (std::nothrow)
                                                 jfr::declared_type(std::move(name), kind));
    if (!type) return nullptr;
    type->owned.reset(new (std::nothrow) jfr::declared_field[fields.size()]);
    if (!type->owned) return nullptr;
    std::move(fields.begin(), fields.end(), type->owned.get());
    type->field_count = fields.size();
    return type;
  }

  jfr::declared_type& type_of(std::uint64_t id) noexcept {
    const std::lock_guard hold(lock_);
    return *types_[id - jfr::first_event_id];
  }

  answer<std::uint64_t> add(fallible::interner& pool, std::string_view entry) noexcept {
    if (const auto known = pool.find(entry)) return {jfr::key_of(*known)};
    if (entry.size() > text_limit - text_) return {std::nullopt, true};
    const std::optional<std::size_t> added = pool.try_add(entry);
    if (!added) return {};
    text_ += entry.size();
    return {jfr::key_of(*added)};
  }

  mutex lock_;
  fallible::vector<jfr::declared_type*> types_;  // owned
  fallible::interner names_;
  fallible::interner strings_;
  std::size_t text_ = 0;
  fallible::bytes metadata_;
  std::size_t described_ = 0;  // how many types metadata_ holds
};

}  // namespace fencepost::inline FENCEPOST_BUILD
