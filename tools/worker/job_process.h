#pragma once

#include <optional>

#include <sys/types.h>

#include "tools/worker/account.h"
#include "tools/worker/launch.h"
#include "tools/worker/messages.h"

namespace parley::worker {

// HTCondor's HoldReasonCode for each.
enum class HoldCode { no_process = 6, no_output = 7, no_input = 8, no_folder = 14, no_log = 22 };

struct StartFailure {
  HoldCode code = HoldCode::no_process;
  int error_number = 0;
  Note reason;
};

// The first process of a job. It becomes the owner before it opens any file, and it is the one to
// log that the job executes, so that neither a slow file nor a lock can stall the supervisor.
class JobProcess {
 public:
  // The caller has only one thread. Throws Error if there can be no new process.
  JobProcess(const Launch& launch, const Account& owner);

  pid_t id() const { return id_; }
  // Why it never ran the program. Ask once, after it has ended.
  std::optional<StartFailure> failure() const;

 private:
  pid_t id_;
  Descriptor failures_;
};

}  // namespace parley::worker
