#pragma once

#include <array>
#include <string_view>

namespace parley::config {

// What a taint may do, in the order of negotiator::Effect.
inline constexpr std::array<std::string_view, 3> kEffectNames = {"NoSchedule", "PreferNoSchedule",
                                                                 "NoExecute"};

}  // namespace parley::config
