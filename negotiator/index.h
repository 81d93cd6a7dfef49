#pragma once

#include <memory>
#include <string_view>

#include "negotiator/negotiate.h"

namespace parley::negotiator {

// A pool that is kept between cycles and told of each change, so that a cycle reads only the ads
// that are new. Its plan is the one that negotiate() gives for a snapshot of the same ads. Not
// thread-safe.
class Index {
 public:
  explicit Index(config::Policy policy);
  ~Index();

  const config::Policy& policy() const;
  void set_policy(config::Policy policy);

  // These add, or replace what has the same name or id. The texts that an id or origin views must
  // outlive the index. Removing what is absent does nothing.
  void put(Machine machine);
  void put(Job job);
  void remove_machine(std::string_view name);
  void remove_job(const JobId& id);

  // They stand until they are set again; a cycle does not feed its own holds back.
  void set_commitments(Commitments commitments);

  // Lets a refused job sleep through the cycles that do not explain, until an event that could help
  // it. All wake for the first cycle after each such interval. With 0, as at first, none sleeps.
  void set_sweep_interval(std::int64_t seconds);

  // An odd ad earns its warning only in the first cycle after it was put. The index stays sound if
  // Options::phase_done abandons the cycle by throwing.
  Plan negotiate(const accountant::Standings& standings, std::int64_t now,
                 const Options& options = {});

  // The job at a place that the last plan names. Valid until the index changes.
  const Job& job(std::size_t place) const;

 private:
  class Contents;
  std::unique_ptr<Contents> contents_;
};

}  // namespace parley::negotiator
