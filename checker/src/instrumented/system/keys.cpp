// Thread-specific data.
#include <pthread.h>

#include <array>
#include <map>
#include <utility>
#include <vector>

#include "instrumented/system/call.hpp"

namespace fencepost::detail::instrumented {
namespace {

// Above those of keys that were made before the model ran.
constexpr pthread_key_t first_key = 1 << 16;

struct key_table {
  std::vector<void (*)(void*)> destructors;
  std::array<std::map<pthread_key_t, void*>, thread_numbers> values;
};

constinit per_run<key_table> keys;

void destroy_values(void* /*unused*/) {
  std::map<pthread_key_t, void*>& values = keys->values[this_execution().current_thread()];
  for (auto& [key, value] : values) {
    if (value == nullptr || key < first_key) continue;
    if (auto* destroy = keys->destructors[key - first_key]) destroy(std::exchange(value, nullptr));
  }
  const ordinary_heap scope;
  values.clear();
}

void*& value_of_key(pthread_key_t key) {
  const ordinary_heap scope;
  std::map<pthread_key_t, void*>& values = keys->values[this_execution().current_thread()];
  if (values.empty()) this_thread().late_destructors.push_back({destroy_values, nullptr});
  return values[key];
}

int create_key(pthread_key_t* key, void (*destroy)(void*)) {
  writes(key, sizeof *key);
  const ordinary_heap scope;
  *key = first_key + static_cast<pthread_key_t>(keys->destructors.size());
  keys->destructors.push_back(destroy);
  return 0;
}

void* get_specific(pthread_key_t key) { return value_of_key(key); }

int set_specific(pthread_key_t key, void* value) {
  value_of_key(key) = value;
  return 0;
}

}  // namespace

FENCEPOST_REPLACE(pthread_key_create, &create_key);
FENCEPOST_REPLACE(pthread_key_delete, &succeed);
FENCEPOST_REPLACE(pthread_getspecific, &get_specific);
FENCEPOST_REPLACE(pthread_setspecific, &set_specific);

}  // namespace fencepost::detail::instrumented
