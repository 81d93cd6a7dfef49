#pragma once

#include <cstdint>
#include <functional>

namespace parley::server {

// Unix seconds. It runs steadily, and moves with a jump of the system's clock only in
// follow_system_clock(), so that no request can see the jump before the pool has. Thread-safe.
std::int64_t unix_now();

// If the system's clock has jumped, calls `adapt` with the seconds, negative for back, and then
// jumps too. If that throws, the next call tries again.
void follow_system_clock(const std::function<void(std::int64_t seconds)>& adapt);

}  // namespace parley::server
