// The event types and pooled strings of one recording. Any number of threads may call it at once.
//
// Both only grow, and every chunk repeats them: a reader that meets a pool key again keeps its old
// value, so a key can never be reused.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <fencepost/events/chunk.hpp>
#include <fencepost/events/declaration.hpp>
#include <fencepost/events/metadata.hpp>
#include <fencepost/events/validation.hpp>
#include <fencepost/sync.hpp>

namespace fencepost::inline FENCEPOST_BUILD {

class event_catalog {
 public:
  // Of the text of all declarations and pooled strings together.
  static constexpr std::size_t text_limit = std::size_t{64} << 20;

  // Returns the type's id.
  std::uint64_t declare(jfr::declared_type type) {
    jfr::validate(type);
    std::size_t text = type.name.size() + type.label.size() + type.description.size();
    for (const auto& field : type.fields) text += field.name.size() + field.label.size();
    const std::lock_guard hold(lock_);
    const auto same_name = [&](const jfr::declared_type& other) { return other.name == type.name; };
    if (std::any_of(types_.begin(), types_.end(), same_name)) {
      throw std::invalid_argument("event type '" + type.name + "' is already declared");
    }
    charge(text);
    types_.push_back(std::move(type));
    return jfr::first_event_id + types_.size() - 1;
  }

  // Returns the text's key, which is the same for the same text.
  std::uint64_t intern(std::string_view text) {
    jfr::require_utf8(text, "a pooled string");
    const std::lock_guard hold(lock_);
    if (const auto known = keys_.find(text); known != keys_.end()) return known->second;
    charge(text.size());
    return keys_.emplace(text, keys_.size() + 1).first->second;
  }

  // Take it after the events that it is to describe, or they may use what it lacks.
  jfr::chunk_tables tables() {
    const std::lock_guard hold(lock_);
    if (described_ != types_.size()) metadata_ = jfr::encode_metadata(types_);
    described_ = types_.size();
    encoding::byte_vector pool;
    for (const auto& [text, key] : keys_) jfr::write_values(pool, key, event_string(text));
    return {metadata_, keys_.size(), std::move(pool.bytes)};
  }

 private:
  void charge(std::size_t text) {
    if (text > text_limit - text_) {
      throw std::length_error("event_recorder: declarations and pooled strings are limited to " +
                              std::to_string(text_limit) + " bytes of text");
    }
    text_ += text;
  }

  mutex lock_;
  std::vector<jfr::declared_type> types_;
  std::map<std::string, std::uint64_t, std::less<>> keys_;
  std::size_t text_ = 0;
  std::vector<std::byte> metadata_;
  std::size_t described_ = 0;  // how many types metadata_ holds
};

}  // namespace fencepost::inline FENCEPOST_BUILD
