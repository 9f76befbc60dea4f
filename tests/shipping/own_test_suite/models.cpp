// Models with each kind of result, and with names that CMake or a glob could misread.
#include <atomic>

#include <fencepost/model.hpp>

FENCEPOST_MODEL(flag, is_set) {
  fencepost::atomic<bool> flag{false};
  fencepost::parallel_n(2, [&](int) { flag.store(true, std::memory_order_relaxed); });
  fencepost::check(flag.load(std::memory_order_relaxed));
}

FENCEPOST_MODEL(other, fails) { fencepost::check(false); }

FENCEPOST_MODEL(other, is_vacuous, .must_reach = {"nowhere"}) {}

[[maybe_unused]] static const bool odd_names_registered = [] {
  for (const char* name : {"other.*", "other.ring<int[2]>; \"a b\" ]", "-other.dash"}) {
    fencepost::register_model({name, [] {}, {}});
  }
  return true;
}();
