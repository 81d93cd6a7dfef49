#pragma once

#include <csignal>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "classad/ad.h"
#include "collector/protocol.h"
#include "config/submit/environment.h"
#include "tools/worker/system.h"

namespace parley::worker {

// All that a supervisor needs to know of its job.
struct Launch {
  std::int64_t cluster = 0;
  std::int64_t process = 0;
  std::string slot;  // "slot1_3@host"
  std::string owner;
  std::string log;    // none if empty
  std::string fault;  // If not empty, the job is held for this, and what follows is incomplete.

  std::string folder;  // Relative paths below start here.
  std::string program;
  std::vector<std::string> arguments;
  submit::Variables environment;
  std::string input;
  std::string output;
  std::string error;
  int kill_signal = SIGTERM;
  Uptime grace{};

  bool operator==(const Launch&) const = default;
};

// `order` has a job. `gpus` are the ids of those assigned to it.
Launch plan_launch(const protocol::Order& order, const classad::Ad& machine,
                   const std::vector<std::string>& gpus, std::int64_t now);

// Only for a supervisor that is the same program. Unpacking other text throws.
std::string pack(const Launch& launch);
Launch unpack_launch(std::string_view packed);

}  // namespace parley::worker
