#include "tools/simulator/workload/ledger.h"

#include <cmath>
#include <utility>

#include <boost/unordered/unordered_flat_map.hpp>

#include "accountant/ledger/reader.h"
#include "collector/live/claiming.h"
#include "tools/simulator/workload/job_ads.h"

namespace parley::simulator {
namespace {

struct RecordedRuns {
  std::optional<double> weight;  // of the last
  double evicted_seconds = 0;
  bool replayed = false;
};

// By schedd and job.
using RunsByJob = boost::unordered_flat_map<std::pair<std::string_view, std::string>, RecordedRuns>;

RunsByJob recorded_runs(accountant::LedgerReader& ledger, Workload& workload) {
  RunsByJob runs;
  ledger.for_each_match({}, [&](const accountant::CycleStamp&, const accountant::Match& match) {
    std::optional<double>& weight = runs[{workload.keep(match.schedd), match.job}].weight;
    if (!weight) weight = match.weight;
    return true;
  });
  // Only this query includes the evictions that made room for no match.
  ledger.for_each_match(
      {.only_evicting = true}, [&](const accountant::CycleStamp&, const accountant::Match& match) {
        for (const accountant::Eviction& victim : match.evictions) {
          runs[{workload.keep(victim.schedd), victim.job}].evicted_seconds += victim.run_seconds;
        }
        return true;
      });
  return runs;
}

}  // namespace

Workload ledger_workload(const std::string& path, Warnings& warnings) {
  accountant::LedgerReader ledger(path);
  Workload workload;
  const negotiator::Origin origin{workload.keep(path)};
  RunsByJob runs = recorded_runs(ledger, workload);

  Omissions withdrawn("removed before running, so the run time is unknown");
  Omissions unsound("the id or the times in the ledger are unsound");
  std::size_t unsized = 0;
  JobAdMaker maker;
  ledger.for_each_finished({}, [&](const accountant::FinishedJob& job) {
    const std::string_view schedd = workload.keep(job.schedd);
    RecordedRuns& past = runs[{schedd, job.job}];
    const live::JobKey key = live::parse_job_id(job.job).value_or(live::JobKey{0, -1});
    const double seconds = std::max(0.0, job.wall_seconds - past.evicted_seconds);
    if (job.starts == 0) {
      withdrawn.add(origin);
    } else if (std::exchange(past.replayed, true) || key.proc < 0 || job.submitted < 0 ||
               !(static_cast<double>(job.submitted) + seconds < kLatestTime)) {
      unsound.add(origin);
    } else {
      if (!past.weight) ++unsized;
      const negotiator::JobId id{key.cluster, key.proc, schedd};
      const JobRecord record{job.owner, job.submitter, past.weight.value_or(1), job.memory_mb};
      workload.jobs.push_back({{id, maker.make(record, id, job.submitted), origin},
                               job.submitted,
                               std::llround(seconds)});
    }
    return true;
  });

  for (const Omissions* kind : {&withdrawn, &unsound}) kind->report(workload, warnings);
  if (unsized > 0) {
    warnings.push_back({origin.location(),
                        "jobs whose match is no longer on record are replayed "
                        "with one core; there are " +
                            std::to_string(unsized)});
  }
  workload.orders = ledger_orders(path);
  workload.sort_by_arrival();
  return workload;
}

}  // namespace parley::simulator
