#pragma once

#include <memory>
#include <stop_token>
#include <vector>

#include "collector/htcondor/decision.h"

namespace parley::wire {
class Client;
}

namespace parley::htcondor {

// An HTCondor pool, from cycle to cycle. It alone keeps the claim ids. Not thread-safe.
//
//     const Survey survey = pool.fetch(policy, now);
//     const Decision decision = decide(survey, policy, standings, pool.settings());
//     // Record decision.plan.cycle first, unless survey.blank, so that a kill loses no usage.
//     pool.hand_out(survey, decision);
class Pool {
 public:
  // `client` must outlive it. `stop` ends every wait with an Error.
  Pool(wire::Client& client, Settings settings, const std::stop_token& stop = {});
  ~Pool();  // Hangs up on the schedds that are still busy.

  const Settings& settings() const;

  // The ads of all negotiators that advertise, Parley's own among them. Throws Error.
  std::vector<classad::Ad> negotiators();

  // Throws Error if the collector fails. A schedd that fails or is late is only reported, and a
  // late answer serves the next cycle.
  Survey fetch(const config::Policy& policy, std::int64_t now);

  // For the last survey fetched. A schedd that is reported late still gets its matches.
  std::vector<ScheddReport> hand_out(const Survey& survey, const Decision& decision);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

// Throws Error, which names them, if any of these negotiators is not the Parley called `own_name`.
void refuse_beside_others(const std::vector<classad::Ad>& negotiators, std::string_view own_name);

}  // namespace parley::htcondor
