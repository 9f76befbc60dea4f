// The stress scenarios as models, for `check --sample`: each sample is one round, under weak
// memory. This file stands in for main.cpp, and the scenarios are compiled as they are.
#include <cstdint>
#include <string>

#include <fencepost/model.hpp>

#include "../harness.hpp"

namespace fencepost::stress {
namespace {

constexpr int sampled_threads = 4;
constexpr int seeds_of_rounds = 1 << 20;

}  // namespace

registration::registration(const char* name, void (*body)(round_context&)) {
  register_model({.name = name,
                  .body =
                      [body] {
                        round_context round(sampled_threads, choose(seeds_of_rounds));
                        body(round);
                      },
                  .options = {.engines = engine::rc11}});
}

void fail(std::string_view message, const char* file, int line) {
  check(false, message, {file, static_cast<std::uintptr_t>(line)});
  // That returns only in the middle of a cycle, and the failure is reported when that has closed.
  assume(false);
  __builtin_unreachable();
}

void cannot_start_thread(const std::system_error& cause) { fail(cause.what()); }

}  // namespace fencepost::stress
