#pragma once

#include <functional>
#include <vector>

#include "collector/htcondor/seat/accounting_ads.h"
#include "collector/htcondor/wire/server.h"

namespace parley::seat {

// HTCondor's numbers for the commands that a seat takes, or sends to a collector or negotiator.
enum CommandNumber : int {
  kUpdateNegotiatorAd = 49,
  kQueryNegotiatorAds = 50,
  kInvalidateNegotiatorAds = 51,
  kUpdateAccountingAd = 77,
  kQueryAccountingAds = 78,
  kInvalidateAccountingAds = 79,
  kReschedule = 421,
  kSetPriority = 449,
  kGetPriority = 451,
  kResetUsage = 458,
  kSetPriorityFactor = 459,
  kResetAllUsage = 460,
  kGetResourceList = 463,
  kDeleteUser = 482,
  kSetAccumulatedUsage = 494,
  kSetBeginTime = 495,
  kSetLastTime = 496,
  kGetPriorityRollup = 514,
  kQueryJobAds = 516,
  kSetCeiling = 525,
  kSetFloor = 530,
  kReconfigure = 60004,
  kReconfigureFully = 60012,
};

// What the commands ask of the seat. Each is called on any thread.
struct CommandHooks {
  std::function<std::vector<Holding>()> holdings;
  std::function<classad::Ad()> negotiator_ad;
  std::function<void()> reschedule;
  std::function<void()> reload;
};

// What condor_userprio, condor_reschedule and their like send to a negotiator. The books must
// outlive the commands.
std::vector<wire::Command> negotiator_commands(Books& books, const CommandHooks& hooks);

}  // namespace parley::seat
