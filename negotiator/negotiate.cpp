#include "negotiator/negotiate.h"

#include "negotiator/cycle/cycle.h"
#include "negotiator/pool/assemble.h"

namespace parley::negotiator {

Plan negotiate(const Snapshot& snapshot, const config::Policy& policy,
               const accountant::Standings& standings, std::int64_t now, const Options& options) {
  Warnings warnings;
  const Reading reading{policy, now, std::max(options.threads, 1U), warnings,
                        &snapshot.commitments};
  return run_cycle(read_pool(snapshot, reading), standings, reading, options);
}

}  // namespace parley::negotiator
