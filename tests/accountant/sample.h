#pragma once

#include <string>

#include "accountant/ledger/ledger.h"

// A small pool's configuration and cycles, for the tests of the ledger and of its reports.
namespace parley::testing {

inline config::Policy sample_policy() {
  Warnings ignored;
  return config::policy_from_text(R"(
    UID_DOMAIN = example.org
    PRIORITY_HALFLIFE = 3600
    GROUP_NAMES = Physics, Physics.higgs, physics2
    GROUP_QUOTA_Physics = 70
    GROUP_QUOTA_DYNAMIC_Physics.higgs = 0.5
    GROUP_QUOTA_physics2 = 10
    GROUP_PRIO_FACTOR_physics2 = 10
  )",
                                  ignored);
}

inline constexpr const char* kAna = "Physics.higgs.ana@example.org";
inline constexpr const char* kBo = "physics2.bo@example.org";
inline constexpr const char* kCy = "cy@example.org";

// Ana takes two of Bo's slots for one job; Bo and Cy each get a free one.
inline accountant::Cycle sample_cycle(std::int64_t time) {
  using accountant::EvictionRule;
  using config::QuotaKind;
  return {
      .time = time,
      .matches = {{"1.0",
                   "ap1",
                   "slot1@n1",
                   kAna,
                   "Physics.higgs",
                   8,
                   {{"slot1_1@n1", "7.0", "ap1", kBo, "physics2", EvictionRule::reclaim, 6, 600},
                    {"slot1_2@n1", "", "", kBo, "physics2", EvictionRule::rank, 2, 30}}},
                  {"2.0", "ap1", "slot1@n2", kBo, "physics2", 0.25},
                  {"3.0", "ap1", "slot1@n3", kCy, "<none>", 1}},
      .groups = {{"<none>", "", QuotaKind::none, 0, true, 100, 20, 45, 21, 1},
                 {"Physics", "<none>", QuotaKind::fixed, 70, false, 70, 35, 40, 8, 0},
                 {"Physics.higgs", "Physics", QuotaKind::fraction, 0.5, false, 35, 35, 40, 8, 8},
                 {"physics2", "<none>", QuotaKind::fixed, 10, true, 10, 10, 4, 12, 12}},
      .submitters = {{kAna, "Physics.higgs", 40, 8},
                     {kCy, "<none>", 1, 1},
                     {kBo, "physics2", 4, 12}},
      .limits = {{"matlab", 10, 4}}};
}

// Records a cycle as `parley negotiate` does.
inline void record_cycle(const std::string& path, const accountant::Cycle& cycle) {
  static const config::Policy policy = sample_policy();
  accountant::Ledger ledger = accountant::Ledger::open_or_create(path);
  accountant::Ledger::Transaction transaction = ledger.begin();
  accountant::Standings standings = transaction.standings();
  advance(standings, policy, cycle.time);
  transaction.record(cycle, standings, policy);
  transaction.commit();
}

}  // namespace parley::testing
