// rand() and its like. With the C library's one state, each number would depend on the order of all
// threads' calls. Here each thread has a state, and the model's own thread gets the usual numbers.
#include <array>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <random>

#include "instrumented/system/call.hpp"
#include "instrumented/system/identity.hpp"

namespace fencepost::detail::instrumented {
namespace {

constinit thread_local random_data additive_generator{};
constinit thread_local std::array<std::int32_t, 32> additive_table{};
constinit thread_local drand48_data congruential_generator{};

void note_random_number() {
  this_run().context().note(
      "rand() and its like give each thread the same numbers in every execution, so other values "
      "were not tried");
  this_thread().loops.changed();
}

void seed_additive(unsigned seed) {
  additive_generator = {};
  initstate_r(seed, reinterpret_cast<char*>(additive_table.data()), sizeof additive_table,
              &additive_generator);
}

long next_additive() {
  note_random_number();
  if (additive_generator.state == nullptr) seed_additive(1 + this_execution().current_thread());
  std::int32_t number = 0;
  random_r(&additive_generator, &number);
  return number;
}

void seed_congruential(long seed) { srand48_r(seed, &congruential_generator); }

template <class Number, int (*Next)(drand48_data*, Number*)>
Number next_congruential() {
  note_random_number();
  const int thread = this_execution().current_thread();
  if (congruential_generator.__init == 0 && thread != 0) seed_congruential(thread);
  Number number = 0;
  Next(&congruential_generator, &number);
  return number;
}

constexpr auto* next_unsigned = &next_congruential<long, lrand48_r>;
constexpr auto* next_signed = &next_congruential<long, mrand48_r>;
constexpr auto* next_fraction = &next_congruential<double, drand48_r>;

double real_fraction() { return platform::next_definition<double()>("drand48")(); }

// A std::random_device holds nothing here, since its numbers are those of getrandom().
void open_device(void* device) { std::memset(device, 0, sizeof(std::random_device)); }
void close_device() {}
unsigned next_of_device() { return static_cast<unsigned>(next_random_word()); }

}  // namespace

FENCEPOST_REPLACE(rand, &next_additive);
FENCEPOST_REPLACE(random, &next_additive);
FENCEPOST_REPLACE(srand, &seed_additive);
FENCEPOST_REPLACE(srandom, &seed_additive);
FENCEPOST_REPLACE(srand48, &seed_congruential);
FENCEPOST_REPLACE(lrand48, next_unsigned);
FENCEPOST_REPLACE(mrand48, next_signed);
FENCEPOST_HOOK(drand48, next_fraction, &real_fraction);
FENCEPOST_REPLACE(
    _ZNSt13random_device7_M_initERKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE,
    &open_device);
FENCEPOST_REPLACE(_ZNSt13random_device7_M_finiEv, &close_device);
FENCEPOST_REPLACE(_ZNSt13random_device9_M_getvalEv, &next_of_device);

}  // namespace fencepost::detail::instrumented
