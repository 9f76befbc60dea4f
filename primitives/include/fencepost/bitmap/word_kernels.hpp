// Scans, counts and clears of plain words, for quiescent phases: scalar, AVX2 and NEON.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

namespace fencepost::detail {

using word_span = std::span<const std::uint64_t>;

struct word_kernels {
  const char* name;
  // How many of the bits under `mask` are set.
  std::size_t (*count)(word_span words, std::uint64_t mask) noexcept;
  // How many words at the front equal `value`, and how many at the back.
  std::size_t (*leading)(word_span words, std::uint64_t value) noexcept;
  std::size_t (*trailing)(word_span words, std::uint64_t value) noexcept;
  void (*clear)(std::span<std::uint64_t> words) noexcept;
};

// The vector kernels take whole blocks, and leave the remainder to these.
namespace scalar {

inline std::size_t count(word_span words, std::uint64_t mask) noexcept {
  std::size_t total = 0;
  for (const std::uint64_t word : words) total += std::popcount(word & mask);
  return total;
}

inline std::size_t leading(word_span words, std::uint64_t value) noexcept {
  std::size_t run = 0;
  while (run < words.size() && words[run] == value) ++run;
  return run;
}

inline std::size_t trailing(word_span words, std::uint64_t value) noexcept {
  std::size_t run = 0;
  while (run < words.size() && words[words.size() - 1 - run] == value) ++run;
  return run;
}

inline void clear(std::span<std::uint64_t> words) noexcept {
  std::fill(words.begin(), words.end(), 0);
}

inline constexpr word_kernels kernels{"scalar", count, leading, trailing, clear};

}  // namespace scalar

inline constexpr std::size_t block_words = 8;
// Longer clears go to the scalar kernel, that is to memset, whose own vector loops are faster.
inline constexpr std::size_t longest_vector_clear = 16;

#if defined(__x86_64__)
// NOLINTBEGIN(portability-simd-intrinsics): the scalar kernels are the portable ones.
namespace avx2 {

[[gnu::target("avx2")]] inline __m256i load(const std::uint64_t* words) noexcept {
  return _mm256_loadu_si256(reinterpret_cast<const __m256i*>(words));
}

// Looks each half of each byte up in a table of sixteen counts.
[[gnu::target("avx2")]] inline __m256i byte_counts(__m256i bytes) noexcept {
  const __m256i table =
      _mm256_broadcastsi128_si256(_mm_setr_epi8(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4));
  const __m256i half = _mm256_set1_epi8(0x0f);
  return _mm256_add_epi8(_mm256_shuffle_epi8(table, bytes & half),
                         _mm256_shuffle_epi8(table, _mm256_srli_epi16(bytes, 4) & half));
}

// One bit for each word of a block, set if the word equals `value`.
[[gnu::target("avx2")]] inline std::uint8_t matches(const std::uint64_t* block,
                                                    std::uint64_t value) noexcept {
  const __m256i wanted = _mm256_set1_epi64x(static_cast<long long>(value));
  const __m256d low = _mm256_castsi256_pd(_mm256_cmpeq_epi64(load(block), wanted));
  const __m256d high = _mm256_castsi256_pd(_mm256_cmpeq_epi64(load(block + 4), wanted));
  return static_cast<std::uint8_t>(_mm256_movemask_pd(low) | _mm256_movemask_pd(high) << 4);
}

[[gnu::target("avx2")]] inline std::size_t count(word_span words, std::uint64_t mask) noexcept {
  const __m256i kept = _mm256_set1_epi64x(static_cast<long long>(mask));
  __m256i sums = _mm256_setzero_si256();
  std::size_t done = 0;
  for (; words.size() - done >= block_words; done += block_words) {
    const __m256i counts = _mm256_add_epi8(byte_counts(load(&words[done]) & kept),
                                           byte_counts(load(&words[done + 4]) & kept));
    sums += _mm256_sad_epu8(counts, _mm256_setzero_si256());
  }
  return sums[0] + sums[1] + sums[2] + sums[3] + scalar::count(words.subspan(done), mask);
}

[[gnu::target("avx2")]] inline std::size_t leading(word_span words, std::uint64_t value) noexcept {
  std::size_t run = 0;
  for (; words.size() - run >= block_words; run += block_words) {
    const std::uint8_t equal = matches(&words[run], value);
    if (equal != 0xff) return run + std::countr_one(equal);
  }
  return run + scalar::leading(words.subspan(run), value);
}

[[gnu::target("avx2")]] inline std::size_t trailing(word_span words, std::uint64_t value) noexcept {
  std::size_t run = 0;
  for (; words.size() - run >= block_words; run += block_words) {
    const std::uint8_t equal = matches(&words[words.size() - run - block_words], value);
    if (equal != 0xff) return run + std::countl_one(equal);
  }
  return run + scalar::trailing(words.first(words.size() - run), value);
}

[[gnu::target("avx2")]] inline void clear(std::span<std::uint64_t> words) noexcept {
  if (words.size() < 4 || words.size() > longest_vector_clear) return scalar::clear(words);
  // The last store overlaps the one before it, in place of a scalar remainder.
  for (std::size_t done = 0; done < words.size(); done += 4) {
    std::uint64_t* target = &words[std::min(done, words.size() - 4)];
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(target), _mm256_setzero_si256());
  }
}

inline constexpr word_kernels kernels{"avx2", count, leading, trailing, clear};

}  // namespace avx2
// NOLINTEND(portability-simd-intrinsics)

inline const word_kernels& fastest_kernels() noexcept {
  return __builtin_cpu_supports("avx2") ? avx2::kernels : scalar::kernels;
}

#elif defined(__aarch64__)
namespace neon {

inline bool all_equal(const std::uint64_t* block, std::uint64_t value) noexcept {
  const uint64x2_t wanted = vdupq_n_u64(value);
  const uint64x2_t differing = (vld1q_u64(block) ^ wanted) | (vld1q_u64(block + 2) ^ wanted) |
                               (vld1q_u64(block + 4) ^ wanted) | (vld1q_u64(block + 6) ^ wanted);
  return vmaxvq_u32(vreinterpretq_u32_u64(differing)) == 0;
}

inline std::size_t count(word_span words, std::uint64_t mask) noexcept {
  const auto byte_counts = [&](std::size_t index) {
    return vcntq_u8(vreinterpretq_u8_u64(vld1q_u64(&words[index]) & vdupq_n_u64(mask)));
  };
  std::size_t total = 0;
  std::size_t done = 0;
  for (; words.size() - done >= block_words; done += block_words) {
    total += vaddlvq_u8(byte_counts(done) + byte_counts(done + 2) + byte_counts(done + 4) +
                        byte_counts(done + 6));
  }
  return total + scalar::count(words.subspan(done), mask);
}

inline std::size_t leading(word_span words, std::uint64_t value) noexcept {
  std::size_t run = 0;
  while (words.size() - run >= block_words && all_equal(&words[run], value)) run += block_words;
  return run + scalar::leading(words.subspan(run), value);
}

inline std::size_t trailing(word_span words, std::uint64_t value) noexcept {
  std::size_t rest = words.size();
  while (rest >= block_words && all_equal(&words[rest - block_words], value)) rest -= block_words;
  return words.size() - rest + scalar::trailing(words.first(rest), value);
}

inline void clear(std::span<std::uint64_t> words) noexcept {
  if (words.size() < 2 || words.size() > longest_vector_clear) return scalar::clear(words);
  for (std::size_t done = 0; done < words.size(); done += 2) {
    vst1q_u64(&words[std::min(done, words.size() - 2)], vdupq_n_u64(0));
  }
}

inline constexpr word_kernels kernels{"neon", count, leading, trailing, clear};

}  // namespace neon

// Every AArch64 processor has NEON.
inline const word_kernels& fastest_kernels() noexcept { return neon::kernels; }

#else
inline const word_kernels& fastest_kernels() noexcept { return scalar::kernels; }
#endif

}  // namespace fencepost::detail
