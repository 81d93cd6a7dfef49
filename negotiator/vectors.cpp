#include "negotiator/vectors.h"

#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

namespace parley::negotiator {
namespace {

Word at_least_portable(const Block& block, double bound) {
  Word bits = 0;
  for (std::size_t i = 0; i < kWordBits; ++i) bits |= static_cast<Word>(block[i] >= bound) << i;
  return bits;
}

#if defined(__x86_64__)

Word at_least_sse2(const Block& block, double bound) {
  const __m128d bounds = _mm_set1_pd(bound);
  Word bits = 0;
  for (std::size_t i = 0; i < kWordBits; i += 2) {
    bits |= static_cast<Word>(_mm_movemask_pd(_mm_cmpge_pd(_mm_load_pd(&block[i]), bounds))) << i;
  }
  return bits;
}

[[gnu::target("avx2")]] Word at_least_avx2(const Block& block, double bound) {
  const __m256d bounds = _mm256_set1_pd(bound);
  Word bits = 0;
  for (std::size_t i = 0; i < kWordBits; i += 4) {
    const __m256d lanes = _mm256_cmp_pd(_mm256_load_pd(&block[i]), bounds, _CMP_GE_OQ);
    bits |= static_cast<Word>(_mm256_movemask_pd(lanes)) << i;
  }
  return bits;
}

[[gnu::target("avx512f")]] Word at_least_avx512(const Block& block, double bound) {
  const __m512d bounds = _mm512_set1_pd(bound);
  Word bits = 0;
  for (std::size_t i = 0; i < kWordBits; i += 8) {
    bits |= static_cast<Word>(_mm512_cmp_pd_mask(_mm512_load_pd(&block[i]), bounds, _CMP_GE_OQ))
            << i;
  }
  return bits;
}

#elif defined(__aarch64__)

Word at_least_neon(const Block& block, double bound) {
  const float64x2_t bounds = vdupq_n_f64(bound);
  uint64x2_t places = {1, 2};
  uint64x2_t bits = vdupq_n_u64(0);
  for (std::size_t i = 0; i < kWordBits; i += 2) {
    bits = vorrq_u64(bits, vandq_u64(vcgeq_f64(vld1q_f64(&block[i]), bounds), places));
    places = vshlq_n_u64(places, 2);
  }
  return vaddvq_u64(bits);
}

#endif

}  // namespace

std::string_view to_string(InstructionSet set) {
  constexpr std::array kNames = {"portable", "sse2", "avx2", "avx512", "neon"};
  return kNames.at(static_cast<std::size_t>(set));
}

std::vector<InstructionSet> available_instruction_sets() {
  std::vector sets = {InstructionSet::portable};
#if defined(__x86_64__)
  sets.push_back(InstructionSet::sse2);
  if (__builtin_cpu_supports("avx2")) sets.push_back(InstructionSet::avx2);
  if (__builtin_cpu_supports("avx512f")) sets.push_back(InstructionSet::avx512);
#elif defined(__aarch64__)
  sets.push_back(InstructionSet::neon);
#endif
  return sets;
}

AtLeast at_least_for(InstructionSet set) {
  switch (set) {
#if defined(__x86_64__)
    case InstructionSet::sse2:
      return at_least_sse2;
    case InstructionSet::avx2:
      return at_least_avx2;
    case InstructionSet::avx512:
      return at_least_avx512;
#elif defined(__aarch64__)
    case InstructionSet::neon:
      return at_least_neon;
#endif
    default:
      return at_least_portable;
  }
}

}  // namespace parley::negotiator
