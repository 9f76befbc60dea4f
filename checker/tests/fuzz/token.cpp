// A replay token is refused, or means the same once it is written again. Each input is tried as a
// whole token, as a body, and as the bytes inside a body, so that it gets past the checksum.
#include "report/token.hpp"

#include <array>

#include "relacy/report.hpp"
#include "relacy/schedule.hpp"
#include "require.hpp"
#include "search/schedule.hpp"

namespace fencepost::detail {
namespace {

std::string sealed(std::string_view body) {
  std::uint32_t crc = ~0U;
  for (const char c : body) {
    crc ^= static_cast<unsigned char>(c);
    for (int bit = 0; bit < 8; ++bit) crc = crc >> 1 ^ (crc & 1) * 0xedb88320;
  }
  std::array<char, 9> digits{};
  std::snprintf(digits.data(), digits.size(), "%08x", ~crc);
  return "fp1-" + std::string(body) + digits.data();
}

std::string as_body(std::string_view bytes) {
  constexpr std::string_view digits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
  std::string body;
  unsigned bits = 0;
  int count = 0;
  for (const char c : bytes) {
    bits = bits << 8 | static_cast<unsigned char>(c);
    for (count += 8; count >= 6; count -= 6) body += digits[bits >> (count - 6) & 63];
  }
  if (count > 0) body += digits[bits << (6 - count) & 63];
  return body;
}

void try_schedule(std::string_view bytes) {
  if (const auto plan = exact::decode_schedule(bytes)) {
    require(plan->failed_thread >= 0 && plan->failed_thread < thread_numbers,
            "a schedule names a thread");
  }
  if (const auto plan = relacy::decode_schedule(bytes)) {
    const auto again = relacy::decode_schedule(relacy::encode(*plan));
    require(again && again->choices == plan->choices && again->steps == plan->steps,
            "a schedule survives being written");
  }
}

// Returns the error, if any.
std::string try_token(std::string_view token) {
  replay_request request;
  try {
    request = decode_token(token);
  } catch (const bad_token& error) {
    return error.what();
  }
  require(decode_token(encode_token(request)) == request, "a token survives being written");
  try_schedule(request.schedule);
  return "";
}

}  // namespace

// Only a message uses it, and the real one would bring in the runtime, which replaces malloc.
const char* relacy::noun_for(step_kind /*kind*/) { return ""; }

}  // namespace fencepost::detail

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace fencepost::detail;
  try_token({data, size});
  try_token(sealed({data, size}));
  require(try_token(sealed(as_body({data, size}))).find("checksum") == std::string::npos,
          "the harness gets past the checksum");
  return 0;
}
