#pragma once

#include <map>
#include <string>

#include <catch2/catch.hpp>

#include "tests/negotiator/oracle/checks.h"

namespace parley::negotiator::oracle {

using Counts = std::map<std::string, int>;

// A plan that both negotiators agree on, and its totals. Submitters are without their domain.
struct Outcome : Plan {
  explicit Outcome(const Pool& pool) : Plan(pool.negotiate()) {
    const NaivePlan naive = negotiate_naively(pool);
    CHECK(difference(cycle, naive.cycle) == kNoFault);
    CHECK(waiting_fault(pool, *this, naive) == kNoFault);
    CHECK(broken_bound(pool, cycle) == kNoFault);
    CHECK(broken_rule(pool, cycle) == kNoFault);
    for (const accountant::Match& match : cycle.matches) {
      ++started[without_domain(match.submitter)];
      for (const accountant::Eviction& victim : match.evictions) {
        ++evicted[without_domain(victim.submitter)];
        ++rules[std::string(to_string(victim.rule))];
      }
    }
    for (const Waiting& jobs : waiting) {
      const std::string subject = jobs.subject.empty() ? "" : " " + jobs.subject;
      reasons[std::string(to_string(jobs.reason)) + subject] += static_cast<int>(jobs.jobs.size());
    }
  }

  Counts started;
  Counts evicted;
  Counts rules;
  Counts reasons;  // "busy", "group-quota physics"
};

}  // namespace parley::negotiator::oracle

template <>
struct Catch::StringMaker<parley::negotiator::oracle::Counts> {
  static std::string convert(const parley::negotiator::oracle::Counts& counts) {
    std::string text = "{";
    for (const auto& [name, count] : counts) text += " " + name + ": " + std::to_string(count);
    return text + " }";
  }
};
