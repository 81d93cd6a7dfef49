#include "collector/htcondor/seat/inquiry.h"

#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "classad/support/json.h"
#include "classad/support/text.h"
#include "collector/htcondor/seat/names.h"
#include "collector/live/caller.h"

namespace parley::seat {
namespace {

using htcondor::Request;
using htcondor::Survey;
using live::Ground;
using live::Refusal;
using negotiator::JobId;
using negotiator::why::Question;

// Names, and their addresses.
using Schedds = std::map<std::string_view, std::string_view>;

Schedds schedds_of(const Survey& survey) {
  Schedds schedds;
  for (const classad::Ad& ad : survey.submitters) {
    schedds.emplace(live::text_in(ad, classad::Name("ScheddName")),
                    live::text_in(ad, classad::Name("ScheddIpAddr")));
  }
  return schedds;
}

// The one that was named; or else the only one that is known to have the cluster, or has jobs.
Schedds::value_type schedd_meant(const Survey& survey, const Question& question) {
  Schedds schedds = schedds_of(survey);
  if (!question.schedd.empty()) {
    for (const auto& schedd : schedds) {
      if (equal_ignoring_case(schedd.first, question.schedd)) return schedd;
    }
  }
  std::set<std::string_view> having;
  for (const Request& request : survey.requests) {
    if (request.cluster == question.cluster) having.insert(request.schedd);
  }
  for (const negotiator::Machine& slot : survey.machines) {
    const std::optional<JobId> id = job_on(slot.ad);
    if (id && id->cluster == question.cluster && schedds.contains(id->schedd)) {
      having.insert(id->schedd);
    }
  }
  if (!having.empty())
    std::erase_if(schedds, [&](auto one) { return !having.contains(one.first); });
  if (schedds.size() == 1 && question.schedd.empty()) return *schedds.begin();
  if (schedds.empty()) throw Refusal(Ground::not_found, "no schedd had jobs at the last cycle");

  constexpr std::size_t kMostNamed = 5;
  const std::string id = question.proc ? JobId{question.cluster.value(), *question.proc}.text()
                                       : std::to_string(question.cluster.value());
  std::vector<std::string> choices;
  for (const auto& [name, address] : schedds) {
    if (choices.size() < kMostNamed) choices.push_back(fmt::format("{}#{}", name, id));
  }
  throw Refusal(Ground::not_found,
                fmt::format("{}; write {}{}",
                            question.schedd.empty()
                                ? "job ids repeat across schedds"
                                : "no schedd " + question.schedd + " had jobs at the last cycle",
                            fmt::join(choices, " or "),
                            choices.size() < schedds.size() ? ", or another" : ""));
}

// The last run of its kind and submitter that begins no later, or else the last of them all.
const Request* request_for(const Survey& survey, const JobId& id, const classad::Ad& job) {
  const classad::Value& kind = collector::literal_in(job, classad::Name("AutoClusterId"));
  const std::string_view user = live::text_in(job, live::names().user);
  const std::string_view group = live::text_in(job, live::names().accounting_group);
  const std::string submitter =
      fmt::format("{}@", group.empty() ? user.substr(0, user.rfind('@')) : group);
  const Request* found = nullptr;
  const auto nearness = [&id](const Request& request) {
    const JobId first{request.cluster, request.proc, id.schedd};
    return std::pair(first <= id, first);
  };
  for (const Request& request : survey.requests) {
    const bool alike = request.schedd == id.schedd && request.submitter.starts_with(submitter) &&
                       kind.number() == static_cast<double>(request.autocluster);
    if (alike && (found == nullptr || nearness(request) > nearness(*found))) found = &request;
  }
  return found;
}

class JobInquiry {
 public:
  JobInquiry(const Sighting& sighting, const JobId& id) : sighting_(sighting), id_(id) {}

  std::string answer_as_one_of(const Request& request) const {
    if (!request.impossible.empty()) return answer_for_impossible(request.impossible);
    const std::span<const negotiator::Job> run =
        std::span(sighting_.survey.jobs).subspan(request.first_job, request.count);
    if (std::ranges::count(run, id_, &negotiator::Job::id) > 0) {
      return answer(sighting_.survey.jobs, sighting_.plan);
    }
    // It takes the place of the last, and whichever job was wrongly given its id takes that one's.
    const JobId last = run.back().id;
    std::vector<negotiator::Job> jobs = sighting_.survey.jobs;
    for (negotiator::Job& job : jobs) job.id = job.id == id_ ? last : job.id == last ? id_ : job.id;
    negotiator::Plan plan = sighting_.plan;
    for (accountant::Match& match : plan.cycle.matches) {
      if (match.schedd != id_.schedd) continue;
      match.job = match.job == id_.text()    ? last.text()
                  : match.job == last.text() ? id_.text()
                                             : match.job;
    }
    return answer(jobs, plan);
  }

  // Of a job that wants no slot.
  std::string answer_from_ad(classad::Ad ad) const {
    const std::vector<negotiator::Job> jobs{{id_, std::move(ad)}};
    const accountant::Cycle& cycle = sighting_.plan.cycle;
    return answer(jobs, {{.time = cycle.time, .groups = cycle.groups}});
  }

 private:
  std::string answer(std::span<const negotiator::Job> jobs, const negotiator::Plan& plan) const {
    const negotiator::Snapshot snapshot{sighting_.survey.machines, jobs};
    return negotiator::why::answer({snapshot, *sighting_.policy, sighting_.standings, plan},
                                   {std::string(id_.schedd), id_.cluster, id_.proc});
  }

  std::string answer_for_impossible(std::string_view cause) const {
    Json json;
    json.begin_object().field("job", id_.text()).field("schedd", id_.schedd);
    json.field("reason", to_string(negotiator::Reason::placement));
    json.field("text", fmt::format("Job {} cannot run in this pool: {}.", id_.text(), cause));
    json.field("notes", std::vector<std::string>()).field("machines", std::vector<std::string>());
    return json.field("time", sighting_.survey.time).end_object().text();
  }

  const Sighting& sighting_;
  JobId id_;
};

std::string answer_for_job(const Sighting& sighting, const Question& question,
                           const JobFinder& find_job) {
  const Survey& survey = sighting.survey;
  const auto [schedd, address] = schedd_meant(survey, question);
  const std::int64_t cluster = question.cluster.value();
  std::optional<classad::Ad> ad = find_job(std::string(address), cluster, question.proc);
  if (!ad) {
    throw Refusal(Ground::not_found,
                  fmt::format("the queue of {} has no such job; see condor_history", schedd));
  }
  const JobId id{cluster, live::integer_in(*ad, live::names().proc_id), schedd};
  const JobInquiry inquiry(sighting, id);
  if (live::integer_in(*ad, live::names().job_status) != static_cast<int>(live::JobStatus::idle)) {
    return inquiry.answer_from_ad(std::move(*ad));
  }
  if (const Request* request = request_for(survey, id, *ad)) {
    return inquiry.answer_as_one_of(*request);
  }
  throw Refusal(Ground::conflict,
                fmt::format("{} did not ask the last cycle for a slot for job {}: the job is new, "
                            "has its slot, or needs none; ask again after the next cycle",
                            schedd, id.text()));
}

}  // namespace

std::string answer(const Sighting& sighting, const Question& question, const JobFinder& find_job) {
  try {
    if (question.cluster) return answer_for_job(sighting, question, find_job);
    const negotiator::Snapshot snapshot = sighting.survey.snapshot();
    return negotiator::why::answer({snapshot, *sighting.policy, sighting.standings, sighting.plan},
                                   question);
  } catch (const negotiator::why::Unknown& unknown) {
    throw Refusal(Ground::not_found, unknown.what());
  }
}

}  // namespace parley::seat
