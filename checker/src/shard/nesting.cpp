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

}  // namespace

bool is_nested_too_deeply(std::string_view message_pack) {
  depth_gauge gauge;
  nlohmann::json::sax_parse(message_pack, &gauge, nlohmann::json::input_format_t::msgpack);
  return gauge.depth > deepest_nesting;
}

}  // namespace fencepost::shard
