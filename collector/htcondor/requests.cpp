#include "collector/htcondor/requests.h"

#include <algorithm>

#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>
#include <fmt/core.h>

#include "collector/htcondor/ads.h"
#include "collector/htcondor/impossible.h"

namespace parley::htcondor {
namespace {

// The schedd's name for the submitter stands, whatever the job's attributes suggest.
void put_under(classad::Ad& job, std::string_view submitter) {
  const std::string_view group = text_in(job, names().accounting_group);
  const std::string_view user = text_in(job, names().user);
  const std::string suggested =
      fmt::format("{}{}", group.empty() ? text_in(job, names().owner) : group,
                  user.substr(std::min(user.rfind('@'), user.size())));
  const bool is_nice = group.empty() && literal_in(job, names().nice_user).is_true();
  if (is_nice || suggested != submitter) job.set(names().accounting_group, text_literal(submitter));
}

// Gives the jobs of one schedd ids, none twice.
class JobNumbers {
 public:
  // Whether it was free.
  bool take(std::int64_t cluster, std::int64_t proc) {
    std::int64_t& highest = highest_[cluster];
    highest = std::max(highest, proc);
    return taken_.emplace(cluster, proc).second;
  }

  std::int64_t take_after(std::int64_t cluster, std::int64_t proc) {
    if (take(cluster, proc + 1)) return proc + 1;
    const std::int64_t unused = highest_[cluster] + 1;
    take(cluster, unused);
    return unused;
  }

 private:
  boost::unordered_flat_set<std::pair<std::int64_t, std::int64_t>> taken_;
  boost::unordered_flat_map<std::int64_t, std::int64_t> highest_;  // by cluster
};

classad::Ad ad_for_jobs(const Request& request, std::int64_t place_in_queue) {
  classad::Ad ad = request.ad;
  put_under(ad, request.submitter);
  // Where JobPrio is missing, no expression reads it.
  if (ad.find(names().job_prio) == nullptr)
    ad.set(names().job_prio, integer_literal(-place_in_queue));
  if (request.count == 1) return ad;
  return {std::make_shared<const classad::Ad>(ad.by_key()), {}};
}

}  // namespace

Request read_request(classad::Ad ad, std::string schedd, std::string submitter) {
  const auto id = [&](classad::Name name) {
    const std::optional<std::int64_t> number = integer_in(ad, name);
    if (!number || *number != static_cast<std::int32_t>(*number)) {
      throw Error(fmt::format("a request for {} has no proper {}", submitter, name.text()));
    }
    return *number;
  };
  Request request{.cluster = id(names().cluster_id),
                  .proc = id(names().proc_id),
                  .autocluster = integer_in(ad, names().auto_cluster_id).value_or(-1),
                  .count = static_cast<std::size_t>(
                      std::max<std::int64_t>(1, integer_in(ad, names().request_count).value_or(1))),
                  .impossible = impossible_wish(ad)};
  request.schedd = std::move(schedd);
  request.submitter = std::move(submitter);
  request.ad = std::move(ad);
  return request;
}

void add_requests(Survey& survey, std::vector<Request> requests) {
  if (requests.empty()) return;
  const std::string_view schedd = survey.texts.emplace_back(requests.front().schedd);
  JobNumbers numbers;
  // A parallel job makes a request for each node, all with one id.
  std::vector<bool> has_own_id;
  has_own_id.reserve(requests.size());
  for (const Request& request : requests)
    has_own_id.push_back(numbers.take(request.cluster, request.proc));

  const std::size_t end = survey.jobs.size() + kMostJobsOfSchedd;
  std::int64_t place_in_queue = 0;
  for (std::size_t i = 0; i < requests.size() && survey.jobs.size() < end; ++i) {
    const bool same_queue = i > 0 && survey.requests.back().submitter == requests[i].submitter;
    place_in_queue = same_queue ? place_in_queue + 1 : 0;
    Request& request = survey.requests.emplace_back(std::move(requests[i]));
    request.first_job = survey.jobs.size();
    request.count = std::min(request.count, end - survey.jobs.size());
    if (!request.impossible.empty()) continue;

    const classad::Ad ad = ad_for_jobs(request, place_in_queue);
    std::int64_t proc = request.proc;
    for (std::size_t n = 0; n < request.count; ++n) {
      if (n > 0 || !has_own_id[i]) proc = numbers.take_after(request.cluster, proc);
      survey.jobs.push_back({{request.cluster, proc, schedd}, ad, {schedd}});
    }
  }
  if (survey.jobs.size() == end) {
    survey.warnings.push_back({{std::string(schedd)},
                               fmt::format("only its first {} jobs take part", kMostJobsOfSchedd)});
  }
}

// An impossible request has no jobs, so the last to begin at a place is the one that has.
const Request& Survey::request_of(std::size_t job) const {
  return *std::prev(std::ranges::upper_bound(requests, job, {}, &Request::first_job));
}

}  // namespace parley::htcondor
