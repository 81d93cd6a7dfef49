#pragma once

#include <array>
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

// The part of a column that one word of a bit set covers.
struct alignas(64) Block : std::array<double, kWordBits> {};

// Sets bit i when block[i] >= bound.
using AtLeast = Word (*)(const Block& block, double bound);

// `set` must be available.
AtLeast at_least_for(InstructionSet set);

}  // namespace parley::negotiator
