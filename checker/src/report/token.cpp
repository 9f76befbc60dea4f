#include "report/token.hpp"

#include <algorithm>
#include <cstdint>

#include <fmt/format.h>
#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/binary_from_base64.hpp>
#include <boost/archive/iterators/transform_width.hpp>
#include <boost/crc.hpp>

#include "support/bytes.hpp"

namespace fencepost::detail {
namespace {

namespace iterators = boost::archive::iterators;

constexpr std::string_view token_mark = "fp";
constexpr std::string_view token_version = "1";
constexpr std::size_t checksum_digits = 8;

std::string to_base64url(std::string_view bytes) {
  using encoder = iterators::base64_from_binary<iterators::transform_width<const char*, 6, 8>>;
  std::string text(encoder(bytes.data()), encoder(bytes.data() + bytes.size()));
  std::replace(text.begin(), text.end(), '+', '-');
  std::replace(text.begin(), text.end(), '/', '_');
  return text;
}

std::string from_base64url(std::string text) {
  using decoder = iterators::transform_width<iterators::binary_from_base64<const char*>, 8, 6>;
  std::replace(text.begin(), text.end(), '-', '+');
  std::replace(text.begin(), text.end(), '_', '/');
  std::string bytes(text.size() * 6 / 8, '\0');
  std::copy_n(decoder(text.c_str()), bytes.size(), bytes.begin());
  return bytes;
}

std::string checksum_of(std::string_view text) {
  boost::crc_32_type crc;
  crc.process_bytes(text.data(), text.size());
  return fmt::format("{:08x}", crc.checksum());
}

template <class Enumeration>
Enumeration take_word(std::string_view& bytes) {
  if (const auto value = from_string<Enumeration>(take_string(bytes))) return *value;
  throw malformed_bytes();
}

replay_request read_request(std::string_view bytes) {
  replay_request request;
  request.engine = take_word<engine>(bytes);
  request.model = take_string(bytes);
  for (std::uint64_t left = take_number(bytes); left > 0; --left) {
    site_key site{.name = std::string(take_string(bytes))};
    site.access = take_word<access_kind>(bytes);
    site.order = take_word<std::memory_order>(bytes);
    request.overrides[site] = take_word<std::memory_order>(bytes);
  }
  request.schedule = take_string(bytes);
  if (!bytes.empty()) throw malformed_bytes();
  return request;
}

// Returns what follows "fp1-".
std::string_view after_version(std::string_view token) {
  const std::size_t dash = token.find_first_not_of("0123456789", token_mark.size());
  if (!token.starts_with(token_mark) || dash == token_mark.size() || dash >= token.size() ||
      token[dash] != '-') {
    throw bad_token("this is not a replay token: one begins with 'fp1-', and `check` prints it");
  }
  const std::string_view version = token.substr(token_mark.size(), dash - token_mark.size());
  if (version != token_version) {
    throw bad_token(fmt::format("the replay token has format version {}, and this program reads {}",
                                version, token_version));
  }
  return token.substr(dash + 1);
}

}  // namespace

std::string encode_token(const replay_request& request) {
  std::string bytes;
  put_string(bytes, to_string(request.engine));
  put_string(bytes, request.model);
  put_number(bytes, request.overrides.size());
  for (const auto& [site, order] : request.overrides) {
    put_string(bytes, site.name);
    put_string(bytes, to_string(site.access));
    put_string(bytes, to_string(site.order));
    put_string(bytes, to_string(order));
  }
  put_string(bytes, request.schedule);
  const std::string body = to_base64url(bytes);
  return fmt::format("{}{}-{}{}", token_mark, token_version, body, checksum_of(body));
}

replay_request decode_token(std::string_view token) {
  const std::string_view rest = after_version(token);
  const std::string_view body =
      rest.substr(0, std::max(rest.size(), checksum_digits) - checksum_digits);
  if (rest.substr(body.size()) != checksum_of(body)) {
    throw bad_token("the replay token is damaged or cut short: its checksum does not match");
  }
  constexpr const char* unreadable = "the replay token is damaged: its contents cannot be read";
  try {
    return read_request(from_base64url(std::string(body)));
  } catch (const malformed_bytes&) {
    throw bad_token(unreadable);
  } catch (const iterators::dataflow_exception&) {
    throw bad_token(unreadable);
  }
}

}  // namespace fencepost::detail
