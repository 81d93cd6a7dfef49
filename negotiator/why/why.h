#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "negotiator/negotiate.h"

// Says why a job waits, a group is below its quota or a machine stands idle. Every reason is one
// that a cycle recorded; this adds the figures and the clauses behind it. See docs/why.md.
namespace parley::negotiator::why {

// A cycle and what it was given. If it lists matches, it was made with Options::list_grants and the
// snapshot is from before them.
struct Inquiry {
  const Snapshot& snapshot;
  const config::Policy& policy;
  const accountant::Standings& standings;
  const Plan& plan;
  unsigned threads = 1;
};

// About the job if there is a cluster; else the group, if it exists or no machine is named; else
// the machine.
struct Question {
  std::string schedd;
  std::optional<std::int64_t> cluster;
  std::optional<std::int64_t> proc;  // by default the first that waits
  std::string group;
  std::string machine;  // a slot or a host
};

// Thrown for a question about something that is not there.
class Unknown : public Error {
 public:
  using Error::Error;
};

// The JSON object that docs/why.md describes. Throws Error for an id that several schedds have.
std::string answer(const Inquiry& inquiry, const Question& question);

}  // namespace parley::negotiator::why
