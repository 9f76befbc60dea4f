// Generated scenarios of <fencepost/tricolour_bitmap.hpp>, on one word, against a map of colours.
#include <array>
#include <cstddef>
#include <map>
#include <optional>
#include <utility>

#include <fencepost/tricolour_bitmap.hpp>

#include "property.hpp"

namespace {

using fencepost::caller;
using fencepost::check;
using fencepost::colour;
using fencepost::one_of;

// The object at 62 has the word's guard as its second bit.
struct coloured_word : fencepost::tricolour_bitmap {
  coloured_word() : tricolour_bitmap(64) {}
};

struct plain_colours {
  bool shade(int index) { return change(index, colour::white, colour::grey); }
  bool blacken(int index) { return change(index, colour::grey, colour::black); }
  bool mark_black(int index) { return change(index, colour::white, colour::black); }
  colour colour_of(int index) { return colours[index]; }

  std::optional<int> first_grey() const {
    for (const auto& [index, its] : colours) {
      if (its == colour::grey) return index;
    }
    return std::nullopt;
  }

  bool change(int index, colour from, colour to) {
    if (colours[index] != from) return false;
    colours[index] = to;
    return true;
  }

  std::map<int, colour> colours;
};

fencepost::any_specification transition_calls() {
  using subject = coloured_word;
  fencepost::specification<subject, plain_colours> spec("transition_calls()");
  const one_of object{0, 2, 62};
  spec.operation("shade", &subject::shade, &plain_colours::shade, object).weight(3);
  spec.operation("blacken", &subject::blacken, &plain_colours::blacken, object).weight(2);
  spec.operation("mark_black", &subject::mark_black, &plain_colours::mark_black, object);
  spec.operation("colour_of", &subject::colour_of, &plain_colours::colour_of, object);
  spec.operation(
      "first_grey", [](subject& marks) { return marks.view().first_mark(colour::grey).index; },
      &plain_colours::first_grey);
  const auto colours = [](auto& marks) {
    return std::array{marks.colour_of(0), marks.colour_of(2), marks.colour_of(62)};
  };
  spec.final_state("colours", colours, colours);
  return spec;
}

// Each thread creates the object at twice its number. One tracer scans grey objects.
class traced_objects {
 public:
  bool create(caller by, int black) {
    if (std::exchange(created_[by.thread], true)) return false;
    fields_[by.thread].set(true);
    if (black == 0) return marks_.shade(index_of(by.thread));
    scanned_[by.thread].set(true);
    return marks_.mark_black(index_of(by.thread));
  }

  bool scan() {
    const std::optional<std::size_t> found = marks_.view().first_mark(colour::grey).index;
    if (!found) return false;
    scanned_[*found / 2].set(fields_[*found / 2].get());
    return marks_.blacken(*found);
  }

  colour look(int object) const {
    const colour seen = marks_.colour_of(index_of(object));
    check(seen == colour::white || fields_[object].get(), "a marked object is whole");
    check(seen != colour::black || scanned_[object].get(), "a black object has been scanned");
    if (seen != colour::white) fencepost::reach(seen == colour::grey ? "grey" : "black");
    return seen;
  }

 private:
  static std::size_t index_of(int object) { return 2 * static_cast<std::size_t>(object); }

  coloured_word marks_;
  std::array<bool, 4> created_{};
  std::array<fencepost::cell<bool>, 4> fields_;
  std::array<fencepost::cell<bool>, 4> scanned_;
};

// A scan searches and then blackens, so it is no single step, and the payloads are the judge.
fencepost::any_specification tracing_calls() {
  fencepost::specification<traced_objects> spec("tracing_calls()");
  spec.operation("create", &traced_objects::create, one_of{0, 1});
  spec.operation("scan", &traced_objects::scan).one_thread();
  spec.operation("look", &traced_objects::look, one_of{0, 1, 2});
  return spec;
}

const scenario_property transition_property("tricolour_transitions", transition_calls, 10,
                                            {.shape = {.parallel_calls = 4}});
const scenario_property tracing_property("tricolour_publication", tracing_calls, 10,
                                         {.model = {.must_reach = {"grey", "black"}}});

}  // namespace
