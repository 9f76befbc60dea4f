// The calls that a model makes, and the list of registered models.
#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include <fencepost/model.hpp>

#include "runtime/model_run.hpp"

namespace fencepost {
namespace {

std::vector<model>& model_registry() {
  static std::vector<model> models;
  return models;
}

detail::model_run& current_run(const char* call) {
  if (detail::model_run* run = detail::running_model()) return *run;
  throw std::logic_error(fmt::format("fencepost::{} was called outside a model", call));
}

}  // namespace

void register_model(model added) { model_registry().push_back(std::move(added)); }

std::vector<model> registered_models() {
  std::vector<model> models = model_registry();
  std::stable_sort(models.begin(), models.end(),
                   [](const model& left, const model& right) { return left.name < right.name; });
  return models;
}

void reach(std::string_view label) {
  detail::model_run& run = current_run("reach");
  run.context().state.reach(label);
  run.note_label(label);
}

void observe(std::string_view text) {
  detail::model_run& run = current_run("observe");
  run.context().state.observe(run.current_thread(), text);
  run.note_observation();
}

int choose(int count, detail::place where) {
  detail::model_run& run = current_run("choose");
  if (count < 1 || count > detail::max_choices) {
    run.fail(failure_kind::misuse,
             fmt::format("choose({}) needs from 1 to {} alternatives", count, detail::max_choices),
             where);
  }
  return run.choose(count, where);
}

void assume(bool condition) {
  if (!condition) current_run("assume").discard();
}

void label(const void* object, std::string_view name) {
  if (detail::model_run* run = detail::running_model()) run->context().state.label(object, name);
}

moment moment::now() { return current_run("moment::now").now(); }

namespace detail {

void run_threads(const thread_group& group) {
  model_run& run = current_run("parallel");
  if (group.count < 0 || group.count > max_threads) {
    run.fail(failure_kind::misuse,
             fmt::format("parallel was asked for {} threads; a model may run at most {}",
                         group.count, max_threads),
             group.where);
  }
  if (group.count != 0) run.run_threads(group);
}

void check_failed(std::string_view message, place where) {
  current_run("check").fail_and_go_on(failure_kind::check,
                                      message.empty() ? "the condition is false" : message, where);
}

bool is_speculating() {
  const model_run* const run = running_model();
  return run != nullptr && run->is_speculating();
}

void call_outside_model(void (*function)(void*), void* context) {
  struct suspension {
    ~suspension() { active = run; }
    runtime* run = std::exchange(active, nullptr);
  };
  const ordinary_heap heap;
  const suspension unseen;
  function(context);
}

model_registration::model_registration(const char* name, void (*body)(),
                                       const model_options& options, place where) {
  register_model({name, body, options, {where.file, static_cast<int>(where.line)}});
}

}  // namespace detail
}  // namespace fencepost

// For our <assert.h>. Returns whether the thread is to go on.
extern "C" int fencepost_passes_over_assertion(const char* condition, const char* file, int line) {
  using namespace fencepost::detail;
  model_run* const run = running_model();
  if (run == nullptr || !run->is_in_cycle()) return 0;
  const ordinary_heap scope;
  run->fail_and_go_on(fencepost::failure_kind::crash,
                      fmt::format("assertion failed: {}", condition),
                      {file, static_cast<std::uintptr_t>(line)});
  return 1;
}
