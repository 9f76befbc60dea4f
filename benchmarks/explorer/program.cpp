#include "program.h"

#include <string>
#include <string_view>

#include <fencepost/model.hpp>

void add_program(const char* file, int threads, void (*set_up)(), void (*thread)(int),
                 void (*finish)()) {
  std::string_view name = file;
  name.remove_prefix(name.rfind('/') + 1);
  name = name.substr(0, name.find('.'));
  const auto body = [=] {
    set_up();
    fencepost::parallel_n(threads, [thread](int number) { thread(number); });
    finish();
  };
  fencepost::register_model({"programs." + std::string(name), body, {}});
}
