#pragma once

#include "collector/htcondor/seat/commands.h"
#include "collector/htcondor/seat/daemon.h"
#include "collector/htcondor/seat/steward.h"

namespace parley::seat {

// Where HTCondor's daemons and tools reach the seat.
class CommandPort {
 public:
  // Listens at once, or throws Error. The steward gives the lists of who may do what.
  CommandPort(const Options& options, const Steward& steward, std::vector<wire::Command> commands);

  // For MyAddress.
  std::string address() const;

 private:
  wire::Address shared_;  // without endpoints, unless it is behind the shared port
  wire::Server server_;
};

}  // namespace parley::seat
