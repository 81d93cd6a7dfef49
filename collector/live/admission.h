#pragma once

#include <span>
#include <vector>

#include "collector/live/caller.h"
#include "collector/live/records.h"
#include "collector/live/settings.h"
#include "negotiator/reservations/plans.h"

// What users may say in a job's ad. docs/http.md has the rules.
namespace parley::live {

struct Admitted {
  std::string owner;
  SharedAd base;
  std::vector<JobRecord> jobs;
  std::vector<std::string> warnings;
};

// `jobs` share one base, or have none. Throws Error unless all of them pass.
Admitted admit(const Caller& caller, std::int64_t cluster, const std::vector<classad::Ad>& jobs,
               const Settings& settings, const reservations::Plans& plans, std::int64_t now);

// Throws a Refusal unless the caller is an admin, or the user is among the group's.
void check_may_use_group(const Caller& caller, const std::string& user, config::GroupId group,
                         const Settings& settings);

// Throws Error if one of these attributes is not the caller's to set.
void check_edit(const Caller& caller, const classad::Ad& changes);
// Throws Error unless the job declares no MaxRuntime, or a sound one.
void check_max_runtime(const classad::Ad& job, std::int64_t now);
// Throws Error if what one of them now asks of placement would be refused at submission.
void check_edited_jobs(std::span<const JobRecord> jobs, const Settings& settings, std::int64_t now);

// Throws Error if a machine's taints or cached images are malformed.
void check_machine_placement(const classad::Ad& machine, std::int64_t now);

std::string global_job_id(std::string_view schedd, JobKey job, std::int64_t now);

// Whom an admitted job is charged to.
std::string submitter_of(const classad::Ad& job);

// Throws Error unless this can be a user's name.
void check_user_name(std::string_view name);

}  // namespace parley::live
