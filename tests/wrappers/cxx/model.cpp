// A program with a model and no main.
#include <fencepost/model.hpp>

FENCEPOST_MODEL(plain, races) {
  int shared = 0;
  fencepost::parallel([&] { ++shared; }, [&] { ++shared; });
}
