#pragma once

#include <map>
#include <string>
#include <vector>

#include "tests/negotiator/oracle/guests.h"

namespace parley::negotiator::oracle {

// One job among the machines and the other jobs, at one moment.
struct Outlook {
  const Pool& pool;
  const Reader& read;
  const std::vector<Slot>& slots;
  const Guests& guests;
  const Asker& job;
  std::vector<std::size_t> victims;  // claims that count as gone

  // Empty for a rule that the job's profile switches off.
  std::optional<std::int32_t> weight(config::RuleKind rule, const Asker& of) const;

  // Empty if the host lacks the key.
  std::string domain(std::size_t host, classad::Name key) const;
  bool share_domain(std::size_t host, std::size_t other, classad::Name key) const;
  // Those on a known machine that are not leaving.
  std::vector<const Guest*> neighbours() const;
  bool picks(const Asker& owner, const AffinityTerm& term, const Asker& other) const;
  std::vector<Taint> untolerated_taints(std::size_t host) const;
  // Whether the job's own Requirements hold with nothing running there.
  bool would_take_empty(std::size_t host) const;

  // For each eligible domain, the jobs that the constraint counts there.
  std::map<std::string, int> spread_counts(const config::Spread& spread) const;
  // 0 is the nearest, and the number of levels is anywhere.
  std::size_t locality_level(std::size_t host) const;
};

// The first rule of docs/placement.md that keeps the job off the host, or an empty string.
std::string_view refusing_rule(const Outlook& outlook, std::size_t host);

}  // namespace parley::negotiator::oracle
