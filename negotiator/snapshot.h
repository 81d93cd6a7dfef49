#pragma once

#include <compare>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "classad/ad.h"
#include "classad/support/error.h"
#include "negotiator/commitments.h"

namespace parley::negotiator {

// Where an ad came from, for warnings.
struct Origin {
  std::string_view file;
  std::size_t line = 0;

  Location location() const { return {std::string(file), line}; }
};

struct Machine {
  std::string name;
  classad::Ad ad;
  Origin origin;
};

// Cluster numbers repeat across schedds.
struct JobId {
  std::int64_t cluster = 0;
  std::int64_t proc = 0;
  std::string_view schedd;

  auto operator<=>(const JobId&) const = default;
  std::string text() const { return std::to_string(cluster) + "." + std::to_string(proc); }
};

struct Job {
  JobId id;
  classad::Ad ad;
  Origin origin;
};

// A pool at one moment: slots in every state and jobs of every status, in any order, with no name
// or id twice. A job with JobStatus 2 and a RemoteHost counts as running there. It owns no ad.
struct Snapshot {
  std::span<const Machine> machines;
  std::span<const Job> jobs;
  Commitments commitments;
};

}  // namespace parley::negotiator
