#include "search/samples/style.hpp"

#include <algorithm>
#include <bit>
#include <initializer_list>

namespace fencepost::detail::exact {
namespace {

std::uint32_t draw_among(random_numbers& random, std::initializer_list<std::uint32_t> values) {
  return values.begin()[random.below(static_cast<std::uint32_t>(values.size()))];
}

}  // namespace

int random_numbers::one_of(thread_set threads) {
  for (auto skipped = below(std::popcount(threads)); skipped > 0; --skipped) threads &= threads - 1;
  return std::countr_zero(threads);
}

sample_freedoms sample_freedoms::draw(random_numbers& random) {
  return {.reads_old_values = !random.one_in(8),
          .spurious_odds = draw_among(random, {0, 0, 0, 2, 2, 4, 16, 256}),
          .timeout_odds = draw_among(random, {0, 1, 2, 2, 2, 16})};
}

sample_style sample_style::draw(random_numbers& random, const sample_freedoms& freedoms,
                                std::uint64_t length) {
  constexpr std::uint32_t longest_gap = 1024;
  constexpr std::uint32_t endless = ~std::uint32_t{0};
  const auto scales =
      static_cast<std::uint32_t>(std::bit_width(std::clamp<std::uint64_t>(length, 1, longest_gap)));
  sample_style drawn{.has_priorities = random.one_in(2),
                     .mean_gap = std::uint32_t{1} << random.below(scales),
                     .patience = draw_among(random, {8, 32, 128})};
  if (!drawn.has_priorities && random.one_in(2)) drawn.mean_gap = 1;
  // For a thread that has to be held up while another goes round a loop many times.
  if (random.one_in(32)) {
    drawn.mean_gap = longest_gap;
    drawn.patience = endless;
  }
  if (freedoms.reads_old_values) {
    drawn.old_read_odds = draw_among(random, {1, 1, 2, 4, 16});
    drawn.early_write_odds = draw_among(random, {0, 1, 2, 8});
  }
  return drawn;
}

}  // namespace fencepost::detail::exact
