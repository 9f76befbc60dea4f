// Draws scenarios, and lists the simpler ones that a failure may shrink to.
#include <algorithm>
#include <utility>

#include <fencepost/scenario/search.hpp>

namespace fencepost::detail {
namespace {

class scenario_drawer {
  using sharing = scenario_operation::sharing;

 public:
  scenario_drawer(const any_specification& spec, const std::function<std::uint64_t()>& random)
      : spec_(spec), random_(random) {}

  scenario draw(const scenario_shape& shape) const {
    scenario drawn;
    drawn.setup = draw_alone(shape.setup_calls);
    // The larger of two draws, since a small scenario is mostly part of a larger one.
    const int first_try = from(2, shape.parallel_calls);
    const int calls = std::max(first_try, from(2, shape.parallel_calls));
    const int threads = from(2, std::min(shape.threads, calls));
    drawn.threads.resize(threads);
    for (int count = 0; count < calls; ++count) {
      const int thread = count < threads ? count : from(0, threads - 1);
      drawn.threads[thread].push_back(
          draw_call(thread == 0 ? sharing::one_thread : sharing::any_thread));
    }
    drawn.teardown = draw_alone(shape.teardown_calls);
    return drawn;
  }

 private:
  int from(int first, int last) const {
    return first + static_cast<int>(random_() % static_cast<std::uint64_t>(last - first + 1));
  }

  std::vector<call> draw_alone(int most) const {
    std::vector<call> calls;
    for (int left = from(0, most); left != 0; --left)
      calls.push_back(draw_call(sharing::quiescent));
    return calls;
  }

  // Each operation in turn takes the place of the choice so far, in proportion to its weight.
  call draw_call(sharing strictest) const {
    const scenario_operation* chosen = nullptr;
    std::uint64_t total = 0;
    for (const scenario_operation& operation : spec_.operations) {
      if (operation.allowed > strictest) continue;
      total += operation.frequency;
      if (std::cmp_less(random_() % total, operation.frequency)) chosen = &operation;
    }
    call drawn(chosen->name);
    for (const one_of& argument : chosen->arguments) {
      drawn.arguments.push_back(argument.values[random_() % argument.values.size()]);
    }
    return drawn;
  }

  const any_specification& spec_;
  const std::function<std::uint64_t()>& random_;
};

std::vector<std::vector<call>*> parts_of(scenario& calls) {
  std::vector<std::vector<call>*> parts{&calls.setup};
  for (std::vector<call>& thread : calls.threads) parts.push_back(&thread);
  parts.push_back(&calls.teardown);
  return parts;
}

std::vector<call*> calls_in(scenario& calls) {
  std::vector<call*> all;
  for (std::vector<call>* part : parts_of(calls)) {
    for (call& each : *part) all.push_back(&each);
  }
  return all;
}

void remove_call(scenario& calls, std::size_t id) {
  for (std::vector<call>* part : parts_of(calls)) {
    if (id < part->size()) {
      part->erase(part->begin() + static_cast<std::ptrdiff_t>(id));
      return;
    }
    id -= part->size();
  }
}

// Each change leaves fewer calls, or fewer in parallel, or an earlier value of an argument; so
// shrinking ends.
class scenario_simplifier {
 public:
  scenario_simplifier(const any_specification& spec, scenario calls)
      : spec_(spec), calls_(std::move(calls)) {}

  std::vector<scenario> list() && {
    remove_parts();
    remove_calls();
    move_calls_out_of_threads();
    simplify_arguments();
    if (calls_.size() <= most_calls_to_rearrange) remove_and_rearrange();
    return std::move(found_);
  }

 private:
  // Rearrangements grow with the cube of the calls.
  static constexpr std::size_t most_calls_to_rearrange = 8;

  template <class Change>
  void add(Change change) {
    scenario changed = calls_;
    change(changed);
    std::erase_if(changed.threads, [](const std::vector<call>& thread) { return thread.empty(); });
    const bool known = std::find(found_.begin(), found_.end(), changed) != found_.end();
    if (!known && changed != calls_) found_.push_back(std::move(changed));
  }

  void remove_parts() {
    for (std::size_t part = 0; part < calls_.threads.size() + 2; ++part) {
      add([&](scenario& calls) { parts_of(calls)[part]->clear(); });
    }
  }

  // Two at once as well, because a call is often needed only to undo another.
  void remove_calls() {
    for (std::size_t id = 0; id < calls_.size(); ++id) {
      add([&](scenario& calls) { remove_call(calls, id); });
    }
    for (std::size_t second = 1; second < calls_.size(); ++second) {
      for (std::size_t first = 0; first < second; ++first) {
        add([&](scenario& calls) {
          remove_call(calls, second);
          remove_call(calls, first);
        });
      }
    }
  }

  void move_calls_out_of_threads() {
    for (std::size_t index = 0; index < calls_.threads.size(); ++index) {
      add([&](scenario& calls) {
        std::vector<call>& thread = calls.threads[index];
        calls.setup.push_back(thread.front());
        thread.erase(thread.begin());
      });
      add([&](scenario& calls) {
        calls.teardown.insert(calls.teardown.begin(), calls.threads[index].back());
        calls.threads[index].pop_back();
      });
    }
  }

  // The last resort: a call may be needed only because another stands in an awkward place.
  void remove_and_rearrange() {
    for (std::size_t removed = 0; removed < calls_.size(); ++removed) {
      scenario fewer = calls_;
      remove_call(fewer, removed);
      const std::vector<call*> all = calls_in(fewer);
      for (std::size_t id = fewer.setup.size(); id < all.size() - fewer.teardown.size(); ++id) {
        const auto allowed = spec_.find(all[id]->operation).allowed;
        if (allowed != scenario_operation::sharing::any_thread) continue;
        scenario rest = fewer;
        remove_call(rest, id);
        insert_anywhere(rest, *all[id]);
      }
    }
  }

  void insert_anywhere(const scenario& rest, const call& moved) {
    for (std::size_t index = 0; index < rest.threads.size(); ++index) {
      for (std::ptrdiff_t position = 0; position <= std::ssize(rest.threads[index]); ++position) {
        add([&](scenario& calls) {
          calls = rest;
          calls.threads[index].insert(calls.threads[index].begin() + position, moved);
        });
      }
    }
  }

  void simplify_arguments() {
    const std::vector<call*> all = calls_in(calls_);
    for (std::size_t id = 0; id < all.size(); ++id) {
      for (std::size_t position = 0; position < all[id]->arguments.size(); ++position) {
        const int value = all[id]->arguments[position];
        const std::vector<int>& values = values_for(*all[id], position);
        const std::size_t rank = rank_of(value, values);
        for (std::size_t drop = rank; drop != 0; drop /= 2) {
          const int earlier = values[rank - drop];
          add([&](scenario& calls) { replace_everywhere(calls, value, earlier); });
          add([&](scenario& calls) { calls_in(calls)[id]->arguments[position] = earlier; });
        }
      }
    }
  }

  // Calls that collide on a key fail only if they move to another together.
  void replace_everywhere(scenario& calls, int value, int earlier) const {
    for (call* each : calls_in(calls)) {
      for (std::size_t position = 0; position < each->arguments.size(); ++position) {
        const std::vector<int>& values = values_for(*each, position);
        int& argument = each->arguments[position];
        if (argument == value && rank_of(earlier, values) < rank_of(value, values)) {
          argument = earlier;
        }
      }
    }
  }

  const std::vector<int>& values_for(const call& made, std::size_t position) const {
    return spec_.find(made.operation).arguments.at(position).values;
  }

  static std::size_t rank_of(int value, const std::vector<int>& values) {
    return std::find(values.begin(), values.end(), value) - values.begin();
  }

  const any_specification& spec_;
  scenario calls_;
  std::vector<scenario> found_;
};

}  // namespace

scenario draw_scenario(const any_specification& spec, const scenario_shape& shape,
                       const std::function<std::uint64_t()>& random) {
  return scenario_drawer(spec, random).draw(shape);
}

std::vector<scenario> simpler_scenarios(const any_specification& spec, const scenario& calls) {
  return scenario_simplifier(spec, calls).list();
}

}  // namespace fencepost::detail
