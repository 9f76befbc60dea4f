#include "shard/nesting.hpp"

#include <nlohmann/json.hpp>

namespace fencepost::shard {
namespace {

struct depth_gauge final : nlohmann::json::json_sax_t {
  bool start_object(std::size_t /*size*/) override { return ++depth <= deepest_nesting; }
  bool start_array(std::size_t /*size*/) override { return ++depth <= deepest_nesting; }
  bool end_object() override { return --depth >= 0; }
  bool end_array() override { return --depth >= 0; }

  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool number_integer(number_integer_t /*value*/) override { return true; }
  bool number_unsigned(number_unsigned_t /*value*/) override { return true; }
  bool number_float(number_float_t /*value*/, const string_t& /*text*/) override { return true; }
  bool string(string_t& /*value*/) override { return true; }
  bool binary(binary_t& /*value*/) override { return true; }
  bool key(string_t& /*name*/) override { return true; }
  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const nlohmann::json::exception& /*error*/) override {
    return false;
  }

  int depth = 0;
};

bool is_too_deep(std::string_view document, nlohmann::json::input_format_t format) {
  depth_gauge gauge;
  nlohmann::json::sax_parse(document, &gauge, format);
  return gauge.depth > deepest_nesting;
}

}  // namespace

bool is_nested_too_deeply(std::string_view message_pack) {
  return is_too_deep(message_pack, nlohmann::json::input_format_t::msgpack);
}

bool is_text_nested_too_deeply(std::string_view json) {
  return is_too_deep(json, nlohmann::json::input_format_t::json);
}

}  // namespace fencepost::shard
