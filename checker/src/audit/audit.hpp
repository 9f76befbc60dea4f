// Decides for each site whether its order is needed, by weakening it and rerunning the models.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "audit/catalogue.hpp"
#include "audit/trials.hpp"
#include "report/check_report.hpp"

namespace fencepost::audit {

enum class status : std::uint8_t {
  needed,
  load_buffering,
  relaxed,
  proved,  // by Fencepost's own ledger
  removable,
  unreached,
  undecided,
};

inline constexpr std::array all_statuses{
    status::needed,    status::load_buffering, status::relaxed,  status::proved,
    status::removable, status::unreached,      status::undecided};

std::string_view to_string(status value);
detail::standing standing_of(status value);

struct weakening : trial {
  std::memory_order order = std::memory_order_relaxed;
};

struct audited_site : site {
  audit::status status = status::undecided;
  // The weakest order that was run and that survived, which may be the one written. Nothing if the
  // site is unreached or undecided.
  std::optional<std::memory_order> weakest{};
  // Each step down from the order as written, then each step down from one that survived.
  std::vector<weakening> weakenings{};
  std::string reason{};  // why it is unreached or undecided
  std::string proof{};   // if it is proved, its link within that ledger
};

struct report {
  std::vector<surveyed_model> models{};  // those that took part
  std::vector<audited_site> sites{};
  // With a filter, the sites that were given to an operation and never applied. They do not count.
  std::vector<std::string> unapplied{};

  detail::standing overall() const;
  // Whether every search of every weakening came to its end.
  bool is_complete() const;
  std::size_t count(status wanted) const;
};

// How a model stands as it is written.
detail::standing standing_of(const surveyed_model& model);

// Surveys those of `models` that take part. They must outlive the result.
std::vector<surveyed_model> survey_as_written(const std::vector<model>& models,
                                              const search_settings& settings);

enum class scope : std::uint8_t {
  whole_program,  // every named site counts, run or not
  filtered,       // only the sites that the models run
};

std::vector<site> sites_in_scope(const std::vector<surveyed_model>& models, scope wanted);

report run(std::vector<surveyed_model> models, const std::vector<site>& sites, scope wanted,
           const search_settings& settings);

}  // namespace fencepost::audit
