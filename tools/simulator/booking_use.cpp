#include "tools/simulator/booking_use.h"

#include <algorithm>
#include <map>

#include "classad/support/text.h"
#include "collector/live/ads.h"
#include "negotiator/promised/booked_room.h"

namespace parley::simulator {
namespace {

using reservations::Interval;
using reservations::Reservation;
using reservations::ResourceCurve;
using reservations::Resources;

// The jobs of one group that name one booking.
struct BookedJobs {
  std::map<JobNumber, std::optional<std::int64_t>> first_starts;
  std::vector<ResourceCurve::Box> runs;
};

// By id, and group in lower case.
using JobsByBooking = std::map<std::pair<std::string, std::string>, BookedJobs>;

JobsByBooking jobs_by_booking(const Outcome& outcome, const Workload& workload,
                              const config::Policy& policy) {
  JobsByBooking all;
  std::vector<BookedJobs*> booked(workload.jobs.size());
  classad::Evaluator evaluator(outcome.start);
  for (JobNumber job = 0; job < workload.jobs.size(); ++job) {
    const classad::Value named =
        evaluator.attribute(live::names().reservation, workload.jobs[job].job.ad);
    const SubmitterNumber submitter = outcome.jobs[job].submitter;
    if (!named.is(classad::Type::string) || submitter == kNoNumber) continue;
    const std::string& group = policy.groups[outcome.submitters[submitter].group].name;
    booked[job] = &all[{std::string(named.as_string()), to_lower(group)}];
    booked[job]->first_starts.try_emplace(job);
  }
  for (const Run& run : outcome.runs) {
    if (booked[run.job] == nullptr) continue;
    std::optional<std::int64_t>& first = booked[run.job]->first_starts[run.job];
    if (!first) first = run.start;
    const double cores = negotiator::request_of(workload.jobs[run.job].job.ad, evaluator).front();
    booked[run.job]->runs.push_back({{run.start, run.end}, Resources::at_least({cores})});
  }
  return all;
}

// A recurring booking counts the repeats that begin before `end`, and at least the first.
double core_seconds_booked(const Reservation& reservation, std::int64_t end) {
  double total = 0;
  for (const auto& [span, period, amounts] : reservation.uses()) {
    const std::int64_t repeats =
        period > 0 && end > span.start ? (end - span.start + period - 1) / period : 1;
    total += amounts.amount(reservations::kCpus) * static_cast<double>(span.length() * repeats);
  }
  return total;
}

double core_seconds_used(const Reservation& reservation, const BookedJobs& jobs) {
  const ResourceCurve running = ResourceCurve::sum_of(jobs.runs);
  if (running.empty()) return 0;
  const Interval window{running.keys().front().time, running.keys().back().time};
  double total = 0;
  min(running, reservations::Load(reservation.uses()).over(window))
      .for_each_run(window, [&](Interval span, const Resources& used) {
        total += used.amount(reservations::kCpus) * static_cast<double>(span.length());
      });
  return total;
}

// When a job could first have started in the booking. Empty if it came too late for that.
std::optional<std::int64_t> start_promised(const Reservation& reservation, std::int64_t arrival) {
  std::optional<std::int64_t> first;
  for (const reservations::Block& block : reservation.blocks) {
    const Interval span = next_repeat(block.span, reservation.definition.period, arrival);
    if (span.end <= arrival) continue;
    first = std::min(first.value_or(reservations::kNever), std::max(span.start, arrival));
  }
  return first;
}

std::optional<Delays> lateness_of(const Reservation& reservation, const BookedJobs& jobs,
                                  const Workload& workload) {
  Delays late;
  double counted = 0;
  for (const auto& [job, start] : jobs.first_starts) {
    const auto promised = start_promised(reservation, workload.jobs[job].arrival);
    if (!start || !promised) continue;
    const std::int64_t seconds = std::max<std::int64_t>(0, *start - *promised);
    late = {late.mean + static_cast<double>(seconds), std::max(late.longest, seconds)};
    ++counted;
  }
  if (counted == 0) return std::nullopt;
  return Delays{late.mean / counted, late.longest};
}

BookingUse use_of(const BookingFate& fate, const BookedJobs& jobs, const Workload& workload,
                  std::int64_t end) {
  const reservations::Request& request = fate.order->request;
  BookingUse use{request.id, request.group, fate.order->actor.user,
                 fate.made,  "refused",     fate.refusal};
  use.jobs = jobs.first_starts.size();
  use.started = std::ranges::count_if(jobs.first_starts,
                                      [](const auto& job) { return job.second.has_value(); });
  if (!fate.reservation) return use;

  const Reservation& reservation = *fate.reservation;
  use.status = reservation.displaced() ? "displaced" : "accepted";
  use.reason = reservation.note;
  if (reservation.displaced()) return use;
  use.extent = reservations::extent_of(reservation.blocks);
  use.booked_core_seconds = core_seconds_booked(reservation, end);
  use.used_core_seconds = core_seconds_used(reservation, jobs);
  use.lateness = lateness_of(reservation, jobs, workload);
  return use;
}

}  // namespace

std::vector<BookingUse> booking_uses(const Outcome& outcome, const Workload& workload,
                                     const config::Policy& policy) {
  if (outcome.bookings.empty()) return {};
  JobsByBooking jobs = jobs_by_booking(outcome, workload, policy);
  std::vector<BookingUse> uses;
  uses.reserve(outcome.bookings.size());
  for (const BookingFate& fate : outcome.bookings) {
    const reservations::Request& request = fate.order->request;
    uses.push_back(
        use_of(fate, jobs[{request.id, to_lower(request.group)}], workload, outcome.end));
  }
  return uses;
}

}  // namespace parley::simulator
