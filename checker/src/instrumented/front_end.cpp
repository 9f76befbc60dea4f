#include "instrumented/front_end.hpp"

#include <climits>
#include <locale>
#include <optional>
#include <string_view>

#include "instrumented/imports/redirection.hpp"
#include "instrumented/machine_code/generated_code.hpp"
#include "instrumented/machine_code/traps.hpp"
#include "instrumented/system/holds.hpp"
#include "instrumented/system/mappings.hpp"
#include "platform/stack.hpp"
#include "runtime/arena.hpp"
#include "runtime/symbols.hpp"

namespace fencepost::detail {
namespace instrumented {
namespace {

constinit const char* users_compiler = "";
constinit std::uint64_t runs_begun = 0;

// libstdc++'s headers fill this table as they need it, with plain stores that outlast the run. The
// first run would race on it, in std::regex for one, and no later run would do the same.
void fill_locale_cache() {
  const auto& characters = std::use_facet<std::ctype<char>>(std::locale());
  for (int each = 1; each <= UCHAR_MAX; ++each) characters.narrow(static_cast<char>(each), '\0');
}

}  // namespace

front_end::front_end(const search_request& request)
    : seam::front_end(request, {.advice_on_spinning = "each turn of it changes something, such as "
                                                      "a count, so it never repeats",
                                .set_up_may_fail = is_unmodified_program,
                                .bounds_endless_loops = true}) {
  execution().read_objects_with(atomics_);
  model_memory::keeps_outside_blocks = true;
  // A spin on a promoted access is recognised by all the registers.
  fencepost_hooks_clear_registers = promotions_.is_possible() || facts_.has_bounded_spins();
  if (facts_.has_second_filling()) model_memory::filling = model_memory::second_filling;
}

front_end::~front_end() {
  model_memory::keeps_outside_blocks = false;
  model_memory::filling = model_memory::first_filling;
  undo_protections();
}

result front_end::search() {
  redirect_imports();
  fill_locale_cache();
  const generated_code_guard generated;
  // A replay runs under a debugger, which would stop at each breakpoint, so it has few.
  const bool watches_little = context().search.schedule && !promotions_.assumes_x86();
  const unseen_code_traps traps(watches_little                 ? watching::clocks
                                : facts_.watches_own_storage() ? watching::own_storage
                                                               : watching::shared_memory);
  result found = execution().search();
  generated.judge(found);
  found.memory = "all";
  found.compiler = users_compiler;
  std::erase_if(found.sites,
                [](const auto& site) { return site.second.place.file == library_file; });
  std::erase_if(found.synchronisations, [&](const auto& pair) {
    return !found.sites.contains(pair.first) || !found.sites.contains(pair.second);
  });
  return found;
}

void front_end::call_body() {
  model_memory::enter(nullptr);
  ++runs_begun;
  undo_protections();
  memory_.begin_run();
  reuse_.begin_run();
  spins_.begin_run();
  threads_.run_main(context().body);
  require_no_holds_of_ended_threads();
}

void front_end::allocated(const void* block) {
  this_thread().loops.changed();
  this_thread().polling.accesses = 0;
  memory_.conduct().add(current_thread(), 1);
  memory_.lives().allocated(block);
}

void front_end::note_label(std::string_view label) {
  const ordinary_heap scope;
  const std::uint64_t hash = std::hash<std::string_view>{}(label);
  std::vector<std::uint64_t>& known = this_thread().labels;
  if (std::ranges::count(known, hash) != 0) return;
  known.push_back(hash);
  this_thread().loops.changed();
  memory_.conduct().add(current_thread(), hash);
}

// An outcome tells the threads apart.
void front_end::note_observation() {
  this_thread().loops.changed();
  memory_.conduct().add(current_thread(), 3 + current_thread());
}

void front_end::freeing(const void* block, std::size_t size, place where) {
  memory_.conduct().add(current_thread(), 2);
  memory_.conduct().add_access(current_thread(), {reinterpret_cast<std::uintptr_t>(block), 0},
                               false);
  this_thread().loops.changed();
  memory_.freeing(block, size, where);
  require_no_holds_within(block, size, where);
  if (!model_memory::is_mapping(block, 1)) reuse_.freed(block, size, where);
}

void* front_end::block_to_reuse(std::size_t size, std::size_t alignment, place where) {
  void* const block = reuse_.take(size, alignment, where);
  if (block != nullptr) memory_.reused(block, size, where);
  return block;
}

bool front_end::list_frames(std::vector<std::uintptr_t>& frames, std::size_t most) {
  // Outside a hook there is no frame to begin with.
  if (running_thread == nullptr || fencepost_second_stack != nullptr) return false;
  const thread_state& me = this_thread();
  const auto here = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
  if (!me.storage->second_stack().holds(here)) return false;
  frames.clear();
  platform::walk_frames(me.entry().frame, me.stack_top, [&](const std::uintptr_t* frame) {
    frames.insert(frames.end(), {frame[1], reinterpret_cast<std::uintptr_t>(frame)});
    return frames.size() < 2 * most;
  });
  return true;
}

[[gnu::noinline]] place find_caller() {
  const thread_state& me = this_thread();
  return {nullptr, platform::find_return_address(me.entry().frame, me.stack_top, is_users_code)
                       .value_or(me.entry().return_address())};
}

std::uint64_t run_number() { return runs_begun; }

bool is_compiled_by_clang() { return std::string_view(users_compiler).starts_with("clang"); }

}  // namespace instrumented

compiler_note::compiler_note(const char* name, bool on_seam) noexcept {
  instrumented::users_compiler = name;
  is_unmodified_program = !on_seam;
}

std::shared_ptr<void> prepare_instrumented_runs(const model_options& options) {
  using instrumented::watching;
  try {
    return std::make_shared<instrumented::unseen_code_traps>(
        options.assume_x86 ? watching::own_storage : watching::shared_memory);
  } catch (const std::runtime_error&) {
    // Each search tries again, and has a result in which to report the failure.
    return nullptr;
  }
}

void stop_watching_code() { instrumented::lift_all_breakpoints(); }
void keep_watching_code() { instrumented::retake_traps(); }

std::unique_ptr<model_run> make_instrumented_run(const search_request& request) {
  return std::make_unique<instrumented::front_end>(request);
}

}  // namespace fencepost::detail
