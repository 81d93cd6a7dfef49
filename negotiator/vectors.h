#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <string_view>
#include <vector>

namespace parley::negotiator {

enum class InstructionSet { portable, sse2, avx2, avx512, neon };

std::string_view to_string(InstructionSet set);

// Those that this processor runs, the fastest last.
std::vector<InstructionSet> available_instruction_sets();

inline constexpr std::size_t kWordBits = 64;
using Word = std::uint64_t;

constexpr std::size_t words_for(std::size_t bits) { return (bits + kWordBits - 1) / kWordBits; }
// These two are within the word that holds the index.
constexpr Word bit_of(std::size_t index) { return Word{1} << index % kWordBits; }
constexpr Word bits_from(std::size_t index) { return ~Word{0} << index % kWordBits; }

template <typename Visit>
void for_each_bit(Word bits, Visit visit) {
  for (; bits != 0; bits &= bits - 1) visit(static_cast<std::size_t>(std::countr_zero(bits)));
}

// The part of a column that one word of a bit set covers.
struct alignas(64) Block : std::array<double, kWordBits> {};

// Sets bit i when block[i] >= bound.
using AtLeast = Word (*)(const Block& block, double bound);

// `set` must be available.
AtLeast at_least_for(InstructionSet set);

}  // namespace parley::negotiator
