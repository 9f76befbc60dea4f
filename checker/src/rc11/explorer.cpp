#include <system_error>

#include "runtime/model_run.hpp"

namespace fencepost::detail {

std::unique_ptr<model_run> make_rc11_run(const search_request& /*request*/) {
  throw std::system_error(std::make_error_code(std::errc::not_supported), "no rc11 engine");
}

}  // namespace fencepost::detail
