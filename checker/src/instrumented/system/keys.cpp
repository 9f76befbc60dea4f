#include "instrumented/system/keys.hpp"

#include <array>
#include <climits>
#include <map>
#include <utility>

#include "instrumented/system/call.hpp"

extern "C" void* fencepost_take_specific(pthread_key_t* key, void (**destroy)(void*));

namespace fencepost::detail::instrumented {
namespace {

// A key is memory that its creation and deletion write and its uses read. So it is put back after
// each run, and a use that is not ordered with either is a race.
struct key_entry {
  void (*destroy)(void*);
  bool exists;
};

// The keys that were made outside the model come first, and then a range for each thread, so that
// none depends on the order in which threads run.
constexpr std::size_t keys_for_each_thread = 128;
constinit std::array<key_entry, PTHREAD_KEYS_MAX + thread_numbers * keys_for_each_thread>
    key_entries{};

struct key_values {
  std::array<std::map<pthread_key_t, void*>, thread_numbers> of_thread;
  std::array<std::size_t, thread_numbers> created{};
};

constinit per_run<key_values> specifics;

std::map<pthread_key_t, void*>& own_specifics() {
  return specifics->of_thread[this_execution().current_thread()];
}

bool key_exists(pthread_key_t key) {
  if (key >= key_entries.size()) return false;
  reads(&key_entries[key], sizeof(key_entry));
  return key_entries[key].exists;
}

// Takes the thread's next value, from this key on, that has a destructor. With a null `destroy`, it
// forgets them all.
void* take_specific(pthread_key_t* key, void (**destroy)(void*)) {
  std::map<pthread_key_t, void*>& values = own_specifics();
  if (destroy == nullptr) {
    const ordinary_heap scope;
    values.clear();
  }
  for (auto each = values.lower_bound(*key); each != values.end(); ++each) {
    if (each->second == nullptr || !key_exists(each->first)) continue;
    *destroy = key_entries[each->first].destroy;
    *key = each->first + 1;
    if (*destroy != nullptr) return std::exchange(each->second, nullptr);
  }
  return nullptr;
}

// On the model's stack, as its thread ends.
void destroy_specifics(void* /*unused*/) {
  pthread_key_t key = 0;
  for (int round = 0; round < PTHREAD_DESTRUCTOR_ITERATIONS; ++round) {
    void (*destroy)(void*) = nullptr;
    key = 0;
    while (void* const value = fencepost_take_specific(&key, &destroy)) destroy(value);
  }
  fencepost_take_specific(&key, nullptr);
}

}  // namespace

int create_key(pthread_key_t* key, void (*destroy)(void*)) {
  const int me = this_execution().current_thread();
  std::size_t& created = specifics->created[me];
  if (created == keys_for_each_thread) refuse("more than 128 keys made by one thread");
  writes(key, sizeof *key);
  *key = static_cast<pthread_key_t>(PTHREAD_KEYS_MAX + me * keys_for_each_thread + created++);
  writes(&key_entries[*key], sizeof(key_entry));
  key_entries[*key] = {destroy, true};
  return 0;
}

int create_key_outside_model(pthread_key_t* key, void (*destroy)(void*)) {
  const int error =
      platform::next_definition<decltype(create_key)>("pthread_key_create")(key, destroy);
  if (error == 0) key_entries[*key] = {destroy, true};
  return error;
}

int delete_key(pthread_key_t key) {
  if (!key_exists(key)) return EINVAL;
  writes(&key_entries[key], sizeof(key_entry));
  key_entries[key].exists = false;
  return 0;
}

void* get_specific(pthread_key_t key) {
  if (!key_exists(key)) misuse("pthread_getspecific of a key that does not exist");
  const auto found = own_specifics().find(key);
  return found != own_specifics().end() ? found->second : nullptr;
}

int set_specific(pthread_key_t key, void* value) {
  if (!key_exists(key)) misuse("pthread_setspecific of a key that does not exist");
  const ordinary_heap scope;
  std::map<pthread_key_t, void*>& values = own_specifics();
  if (values.empty()) this_thread().late_destructors.push_back({destroy_specifics, nullptr});
  if (std::exchange(values[key], value) != value) this_thread().loops.changed();
  return 0;
}

FENCEPOST_HOOK(pthread_key_create, &create_key, &create_key_outside_model);
FENCEPOST_REPLACE(pthread_key_delete, &delete_key);
FENCEPOST_REPLACE(pthread_getspecific, &get_specific);
FENCEPOST_REPLACE(pthread_setspecific, &set_specific);
FENCEPOST_HOOK(fencepost_take_specific, &take_specific, &succeed);

}  // namespace fencepost::detail::instrumented
