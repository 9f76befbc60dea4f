#include <algorithm>
#include <array>
#include <cstddef>

#include <fencepost/options.hpp>
#include <fencepost/vocabulary.hpp>

namespace fencepost {
namespace {

using namespace std::string_view_literals;

// Indexed by the enumerators' values.
constexpr auto spellings(engine /*type*/) { return std::array{"rc11"sv, "relacy"sv}; }

constexpr auto spellings(memory_model /*type*/) { return std::array{"rc11"sv, "rc11-lb"sv}; }

constexpr auto spellings(verdict /*type*/) {
  return std::array{"exhausted"sv,  "bounded"sv, "sampled"sv, "failed"sv,
                    "incomplete"sv, "vacuous"sv, "skipped"sv};
}

constexpr auto spellings(failure_kind /*type*/) {
  return std::array{"check"sv,    "data-race"sv,    "use-after-destroy"sv, "leak"sv,
                    "deadlock"sv, "livelock"sv,     "exception"sv,         "crash"sv,
                    "misuse"sv,   "uninitialised"sv};
}

constexpr auto spellings(access_kind /*type*/) {
  return std::array{"load"sv, "store"sv, "rmw"sv, "fence"sv};
}

constexpr auto spellings(std::memory_order /*type*/) {
  return std::array{"relaxed"sv, "acquire"sv, "acquire"sv, "release"sv, "acq_rel"sv, "seq_cst"sv};
}

template <class Enumeration>
std::string_view spell(Enumeration value) {
  const auto all = spellings(value);
  const auto index = static_cast<std::size_t>(value);
  return index < all.size() ? all[index] : "unknown"sv;
}

}  // namespace

std::string_view to_string(engine value) { return spell(value); }
std::string_view to_string(memory_model value) { return spell(value); }
std::string_view to_string(verdict value) { return spell(value); }
std::string_view to_string(failure_kind value) { return spell(value); }
std::string_view to_string(access_kind value) { return spell(value); }
std::string_view to_string(std::memory_order value) { return spell(value); }

template <class Enumeration>
std::optional<Enumeration> from_string(std::string_view text) {
  const auto all = spellings(Enumeration{});
  // From the back, so that "acquire" is not taken for consume.
  const auto found = std::find(all.rbegin(), all.rend(), text);
  if (found == all.rend()) return std::nullopt;
  return static_cast<Enumeration>(all.rend() - found - 1);
}

template std::optional<engine> from_string(std::string_view);
template std::optional<memory_model> from_string(std::string_view);
template std::optional<verdict> from_string(std::string_view);
template std::optional<failure_kind> from_string(std::string_view);
template std::optional<access_kind> from_string(std::string_view);
template std::optional<std::memory_order> from_string(std::string_view);

bool is_legal(std::memory_order order, access_kind access) {
  switch (order) {
    case std::memory_order_relaxed:
    case std::memory_order_seq_cst:
      return true;
    case std::memory_order_consume:
    case std::memory_order_acquire:
      return access != access_kind::store;
    case std::memory_order_release:
      return access != access_kind::load;
    case std::memory_order_acq_rel:
      return access == access_kind::rmw || access == access_kind::fence;
  }
  return false;
}

std::string to_string(const source_place& place) {
  if (place.file.empty()) return "an unknown place";
  return place.file.substr(place.file.rfind('/') + 1) + ':' + std::to_string(place.line);
}

expectation::expectation(const char* word) : kind(from_string<failure_kind>(word)) {
  if (!kind) unknown = '"' + std::string(word) + '"';
}

memory_model_choice::memory_model_choice(const char* word) {
  if (const std::optional<memory_model> named = from_string<memory_model>(word)) {
    chosen = *named;
  } else {
    unknown = '"' + std::string(word) + '"';
  }
}

engine_set::engine_set(const char* word) {
  if (const std::optional<engine> only = from_string<engine>(word)) {
    *this = engine_set(*only);
  } else if (word != "all"sv) {
    unknown = '"' + std::string(word) + '"';
  }
}

engine_set::engine_set(std::initializer_list<engine_set> members) : rc11(false), relacy(false) {
  for (const engine_set& member : members) {
    rc11 = rc11 || member.rc11;
    relacy = relacy || member.relacy;
    if (unknown.empty()) unknown = member.unknown;
  }
}

}  // namespace fencepost
