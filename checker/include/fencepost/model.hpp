// Models: small concurrent programs whose every execution the checker runs.
//
//   FENCEPOST_MODEL(mailbox, publishes_payload, .must_reach = {"delivered"}) {
//     fencepost::atomic<bool> ready{false};
//     fencepost::cell<int> payload{0};
//     fencepost::parallel(
//         [&] { payload.set(7); ready.store(true, std::memory_order_release); },
//         [&] {
//           if (!ready.load(std::memory_order_acquire)) return;
//           fencepost::check(payload.get() == 7, "payload is whole");
//           fencepost::reach("delivered");
//         });
//   }
//
// The body runs many times, and must do the same whenever it reads the same values. What it
// allocates is reclaimed after each run, so results leave a model through observe() and reach(),
// or from inside outside_model().
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include <fencepost/checked/runtime.hpp>
#include <fencepost/options.hpp>
#include <fencepost/result.hpp>
#include <fencepost/sync.hpp>

namespace fencepost {

// A registered model. The name is "suite.name".
struct model {
  std::string name;
  std::function<void()> body;
  model_options options;
  source_place place{};
};

// For models made by a loop or a template; call it before main or before the command line runs.
void register_model(model added);

// Sorted by name.
std::vector<model> registered_models();

// Searches the executions of `body` in this process. One search runs at a time.
result explore(const std::function<void()>& body, const model_options& options = {},
               const search_options& search = {});

// The result of a whole search, from those of shares that between them took every part once. Of
// several failures it keeps the one that the whole search meets first.
result merge_shares(const std::vector<result>& shares, const model_options& options);

namespace detail {

void run_threads(const thread_group& group);
// It returns only in the middle of a cycle, where a store that follows may already have been seen.
#ifdef __clang_analyzer__
__attribute__((analyzer_noreturn))
#endif
void check_failed(std::string_view message, place where);
// Whether this run's values are only guesses. What it does is then no part of any execution.
bool is_speculating();
void call_outside_model(void (*function)(void*), void* context);

struct compiler_note {
  compiler_note(const char* name, bool on_seam) noexcept;
};

template <class... Functions>
void call_nth(void* context, int index) {
  int position = 0;
  std::apply([&](auto&... each) { ((position++ == index ? void(each()) : void()), ...); },
             *static_cast<std::tuple<Functions&...>*>(context));
}

template <class Function>
void call_with_index(void* context, int index) {
  (**static_cast<Function**>(context))(index);
}

#if defined(FENCEPOST_HOOKED) || defined(FENCEPOST_INSTRUMENTED)
#ifdef FENCEPOST_INSTRUMENTED
inline constexpr bool is_on_seam = false;
#else
inline constexpr bool is_on_seam = true;
#endif
#ifdef __clang__
inline const compiler_note compiled_by{"clang " __clang_version__, is_on_seam};
#else
inline const compiler_note compiled_by{"g++ " __VERSION__, is_on_seam};
#endif
#endif

struct model_registration {
  model_registration(const char* name, void (*body)(), const model_options& options,
                     place where = {});
};

}  // namespace detail

// Runs each function on a thread of its own, and joins them.
template <class... Functions>
[[gnu::always_inline]] inline void parallel(Functions&&... functions) {
  std::tuple<Functions&...> all{functions...};
  detail::run_threads(
      {sizeof...(Functions), detail::call_nth<Functions...>, &all, detail::this_place()});
}

// Runs function(0) to function(count - 1), each on a thread of its own, and joins them.
template <class Function>
void parallel_n(int count, Function&& function, detail::place where = {}) {
  auto* target = &function;
  detail::run_threads(
      {count, detail::call_with_index<std::remove_reference_t<Function>>, &target, where});
}

// Runs `count` threads that all call function(), and joins them. It promises that they are
// interchangeable: none acts on the addresses of its own locals or blocks, other than by using
// them. The rc11 engine then skips many executions that differ only in which thread was which.
template <class Function>
void parallel_symmetric(int count, Function&& function, detail::place where = {}) {
  auto member = [&](int /*index*/) { function(); };
  auto* target = &member;
  detail::run_threads({count, detail::call_with_index<decltype(member)>, &target, where, true});
}

// Must hold in every execution.
inline void check(bool condition, std::string_view message = "", detail::place where = {}) {
  if (!condition) detail::check_failed(message, where);
}

// Notes that this execution got here, for the option .must_reach. It counts if the execution
// completes.
void reach(std::string_view label);

// Adds to this execution's outcome. Texts are joined by spaces: a thread's in its own order, and
// those of parallel() in the order of its threads.
void observe(std::string_view text);

// Returns each of 0 to count - 1, in different executions.
int choose(int count, detail::place where = {});

// Discards the execution unless the condition holds.
void assume(bool condition);

// Names an atomic, cell, mutex or condition variable in traces, in place of the program's own name.
void label(const void* object, std::string_view name);

// Runs `function` on the ordinary heap and unseen by the checker, so that it can add to a container
// that outlives the execution. Note that the body also runs for executions that do not complete,
// and in part, on values that may be impossible, to find out whether a cycle can happen.
template <class Function>
void outside_model(Function function) {
  detail::call_outside_model([](void* context) { (*static_cast<Function*>(context))(); },
                             &function);
}

// A point in one thread of an execution. Only the rc11 engine has them.
struct moment {
  int thread = 0;
  // How many steps of each thread happen before it.
  std::array<std::uint32_t, detail::max_threads + 1> steps{};

  static moment now();

  // Whether every step that its thread had taken by then happens before `later`.
  bool happens_before(const moment& later) const { return steps[thread] <= later.steps[thread]; }
};

}  // namespace fencepost

// Defines and registers the model "suite.name". Options follow as designated initialisers, in the
// order of fencepost::model_options.
#define FENCEPOST_MODEL(suite, ...) FENCEPOST_DEFINE_MODEL(suite, __VA_ARGS__, )
#define FENCEPOST_DEFINE_MODEL(suite, name, ...)                                         \
  static void fencepost_model_##suite##_##name();                                        \
  static const ::fencepost::detail::model_registration fencepost_entry_##suite##_##name( \
      #suite "." #name, fencepost_model_##suite##_##name,                                \
      ::fencepost::model_options{__VA_ARGS__});                                          \
  static void fencepost_model_##suite##_##name()
