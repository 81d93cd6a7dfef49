#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "accountant/ledger/reader.h"
#include "collector/server/cycle_log.h"
#include "collector/server/machine_figures.h"
#include "negotiator/reservations/holds.h"

// A pool at one moment, summed up. The dashboard and the metrics both show these figures.
namespace parley::server {

// A job that is `starting` has a slot but no process yet, and one that is `leaving` was removed.
enum class JobState : std::uint8_t { waiting, starting, running, held, leaving };
inline constexpr std::array<std::string_view, 5> kJobStates{"waiting", "starting", "running",
                                                            "held", "leaving"};

struct JobCounts {
  std::array<std::int64_t, kJobStates.size()> by_state{};

  std::int64_t operator[](JobState state) const { return by_state[static_cast<int>(state)]; }
  void add(const JobCounts& more);
};

struct JobFigures {
  live::JobKey key;
  std::uint32_t submitter = 0;  // a place in Figures::submitters
  JobState state = JobState::waiting;
  const negotiator::Waiting* why = nullptr;  // null until a cycle has said
  std::size_t place = 0;                     // for Figures::details_of, if that needs one

  // For one that waits: "fair-share" and so on, or "pending".
  std::string_view reason() const;
};

struct JobDetails {
  std::string id;
  std::optional<classad::Ad> ad;  // unless the job has left
};

struct GroupFigures {
  accountant::GroupShare share;
  std::size_t depth = 0;
  double accumulated_seconds = 0;
  JobCounts jobs;  // with the subgroups'
};

struct UserFigures {
  std::string name;
  std::string group;
  double priority = 0;  // effective
  double usage = 0;
  double demand = 0;
  double accumulated_seconds = 0;
  JobCounts jobs;
};

// A reservable group's plan just now, in cores.
struct PlanFigures {
  std::string group;
  double capacity = 0;
  double booked = 0;
  std::int64_t reservations = 0;  // that hold room now or later
  std::int64_t displaced = 0;
};

struct Figures {
  std::int64_t time = 0;
  std::string pool;

  std::vector<GroupFigures> groups;  // each before its subgroups; none until the first cycle
  std::vector<UserFigures> users;    // the busiest first
  std::vector<accountant::LimitUse> limits;  // the most used first
  MachineFigures machines;

  std::vector<JobFigures> jobs;  // by id
  std::vector<std::string> submitters;
  JobCounts job_counts;
  std::map<std::string_view, std::int64_t> waiting_by_reason;  // every reason, even with no job
  // For the server's thread. It keeps alive what JobFigures::why points to.
  std::function<JobDetails(const JobFigures&)> details_of;

  std::vector<PlanFigures> plans;
  reservations::HoldAccount holds;  // the costliest first

  CycleLog cycles;
};

// Fills in the groups, users and limits, once the figures have their submitters.
void add_accounts(Figures& figures, accountant::Accounts accounts, const config::Policy& policy);
// The last step, whose time grows with the pool: counts the jobs and machines, and sorts the rest.
void sum_up(Figures& figures, std::span<const live::SlotView> slots);

}  // namespace parley::server
