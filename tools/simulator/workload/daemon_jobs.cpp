#include "tools/simulator/workload/daemon_jobs.h"

#include <map>
#include <set>

#include "collector/live/ads.h"
#include "negotiator/placement/daemons.h"
#include "tools/simulator/workload/job_ads.h"

namespace parley::simulator {
namespace {

using negotiator::JobId;

// By id.
std::map<JobId, WorkloadJob> templates_in(const Workload& workload) {
  const classad::Name daemon("Daemon");
  const classad::Name pin("DaemonMachine");
  std::map<JobId, WorkloadJob> templates;
  for (const WorkloadJob& one : workload.jobs) {
    const classad::Ad& ad = one.job.ad;
    if (ad.find(daemon) != nullptr && ad.find(pin) == nullptr &&
        classad::Evaluator(one.arrival).attribute(daemon, ad).is_true()) {
      templates.emplace(one.job.id, one);
    }
  }
  return templates;
}

// All jobs of the templates' clusters, as idle.
std::vector<negotiator::Job> clusters_of(const std::map<JobId, WorkloadJob>& templates,
                                         const Workload& workload) {
  std::set<std::pair<std::int64_t, std::string_view>> clusters;
  for (const auto& [id, source] : templates) clusters.emplace(id.cluster, id.schedd);
  std::vector<negotiator::Job> jobs;
  for (const auto& [job, arrival, seconds] : workload.jobs) {
    if (!clusters.contains({job.id.cluster, job.id.schedd})) continue;
    jobs.push_back({job.id, Resubmitter().as_submitted(job.ad, arrival), job.origin});
  }
  return jobs;
}

}  // namespace

void expand_daemons(Workload& workload, std::span<const negotiator::Machine> machines,
                    const config::Policy& policy, Warnings& warnings) {
  if (!classad::Name::find("Daemon")) return;
  const std::map<JobId, WorkloadJob> templates = templates_in(workload);
  if (templates.empty()) return;
  // Machines neither come nor go, so one look at them serves the whole replay.
  const std::vector<negotiator::Job> jobs = clusters_of(templates, workload);
  negotiator::DaemonChanges changes =
      negotiator::plan_daemons({machines, jobs}, policy, workload.jobs.front().arrival);
  warnings.insert(warnings.end(), changes.warnings.begin(), changes.warnings.end());

  std::erase_if(workload.jobs,
                [&](const WorkloadJob& one) { return templates.contains(one.job.id); });
  const classad::Name made_by("DaemonTemplate");
  std::set<JobId> fruitful;
  for (negotiator::Job& job : changes.create) {
    const JobId id{job.id.cluster, live::integer_in(job.ad, made_by), job.id.schedd};
    const WorkloadJob& source = templates.at(id);
    fruitful.insert(id);
    workload.jobs.push_back({std::move(job), source.arrival, source.run_seconds});
  }
  Omissions barren("a daemon template that is malformed, or that no further machine welcomes");
  for (const auto& [id, source] : templates) {
    if (!fruitful.contains(id)) barren.add(source.job.origin);
  }
  barren.report(workload, warnings);
  workload.sort_by_arrival();
}

}  // namespace parley::simulator
