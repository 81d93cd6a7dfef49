#pragma once

#include <string_view>

namespace parley::worker {

inline constexpr std::string_view kSuperviseCommand = "supervise";

// The whole of `parley supervise`, which a worker starts for each job with the descriptors of
// messages.h. It runs the job, and returns only when every process that descends from it is gone.
// It keeps the lease itself, so the job ends in time even if the worker hangs or dies.
// Returns the exit status.
int supervise();

}  // namespace parley::worker
