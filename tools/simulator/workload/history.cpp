#include "tools/simulator/workload/history.h"

#include <cmath>

#include "classad/evaluate.h"
#include "collector/ad_store.h"
#include "collector/live/ads.h"
#include "collector/protocol.h"

namespace parley::simulator {
namespace {

std::optional<std::int64_t> seconds_in(const classad::Ad& job, classad::Name name,
                                       classad::Evaluator& evaluator) {
  const double seconds = evaluator.attribute(name, job).number().value_or(-1);
  if (!(seconds >= 0 && seconds < kLatestTime)) return std::nullopt;
  return std::llround(seconds);
}

bool was_removed(const classad::Ad& job) {
  return live::integer_in(job, live::names().job_status) ==
         static_cast<int>(protocol::JobStatus::removed);
}

// The scheduler and local universes run on the submit host, and the grid universe in another pool.
bool needs_no_slot(const classad::Ad& job) {
  constexpr std::int64_t kScheduler = 7;
  constexpr std::int64_t kGrid = 9;
  constexpr std::int64_t kLocal = 12;
  static const classad::Name name("JobUniverse");
  const std::int64_t universe = live::integer_in(job, name);
  return universe == kScheduler || universe == kGrid || universe == kLocal;
}

}  // namespace

Workload history_workload(classad::AdFile file, unsigned threads, Warnings& warnings) {
  std::vector<classad::AdFile> files;
  files.push_back(std::move(file));
  collector::AdStore store({}, std::move(files), threads, warnings);
  std::vector<negotiator::Job> jobs = store.take_jobs();

  Omissions unnamed("a ClusterId must not be negative");
  Omissions slotless("the scheduler, local and grid universes take no slot in the pool");
  Omissions undated("there is no QDate in Unix seconds to give the arrival");
  Omissions untimed("there is no RemoteWallClockTime in seconds to give the run time");
  Omissions withdrawn("removed before running, so the run time is unknown");
  classad::Evaluator evaluator(0);
  Workload workload;
  workload.jobs.reserve(jobs.size());
  for (negotiator::Job& job : jobs) {
    const auto arrival = seconds_in(job.ad, live::names().q_date, evaluator);
    const auto run = seconds_in(job.ad, live::names().remote_wall_clock_time, evaluator);
    if (job.id.cluster < 0) {
      unnamed.add(job.origin);
    } else if (needs_no_slot(job.ad)) {
      slotless.add(job.origin);
    } else if (!arrival) {
      undated.add(job.origin);
    } else if (!run) {
      untimed.add(job.origin);
    } else if (*run == 0 && was_removed(job.ad)) {
      withdrawn.add(job.origin);
    } else {
      job.id.schedd = workload.keep(job.id.schedd);
      job.origin.file = workload.keep(job.origin.file);
      workload.jobs.push_back({std::move(job), *arrival, *run});
    }
  }
  for (const Omissions* kind : {&unnamed, &slotless, &undated, &untimed, &withdrawn}) {
    kind->report(workload, warnings);
  }
  workload.sort_by_arrival();
  return workload;
}

}  // namespace parley::simulator
