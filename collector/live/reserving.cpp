#include <cmath>

#include <fmt/core.h>

#include "collector/live/admission.h"
#include "collector/live/ads.h"
#include "collector/live/claiming.h"
#include "collector/live/lifecycle.h"
#include "collector/live/pool.h"
#include "config/groups.h"

namespace parley::live {
namespace {

using reservations::Reservation;

// The last second that a running job may use, if it declares one.
std::optional<std::int64_t> last_second_of(const classad::Ad& job) {
  const Names& n = names();
  const bool running = integer_in(job, n.job_status) == static_cast<int>(JobStatus::running);
  if (!running || !defines(job, n.max_runtime)) return std::nullopt;
  const std::int64_t start = integer_in(job, n.job_current_start_date);
  const auto seconds = classad::Evaluator(start).attribute(n.max_runtime, job).number();
  if (!seconds || !(*seconds > 0 && *seconds < 1e15)) return std::nullopt;
  return start + static_cast<std::int64_t>(std::ceil(*seconds));
}

}  // namespace

reservations::Actor actor_for(const Caller& caller, const std::string& user) {
  if (user.empty() || user == caller.user) return {caller.user, caller.roles.admin};
  if (!caller.roles.admin) {
    throw Refusal(Ground::forbidden,
                  fmt::format("{} may not act as {}; only an admin may", caller.user, user));
  }
  check_user_name(user);
  return {user};
}

Reservation Pool::book(const Caller& caller, const std::string& user,
                       const reservations::Request& request, std::int64_t now) {
  const auto group = config::find_group(settings_.policy.groups, request.group);
  if (group) check_may_use_group(caller, caller.user, *group, settings_);
  return settle(caller, "booked", keeper_.desk(now).submit(actor_for(caller, user), request), now);
}

Reservation Pool::rebook(const Caller& caller, const std::string& user,
                         const reservations::Request& request, std::int64_t now) {
  return settle(caller, "updated", keeper_.desk(now).update(actor_for(caller, user), request), now);
}

Reservation Pool::unbook(const Caller& caller, const std::string& user,
                         const reservations::Request& request, std::int64_t now) {
  return settle(caller, "removed",
                keeper_.desk(now).remove(actor_for(caller, user), request.id, request.group), now);
}

Reservation Pool::settle(const Caller& caller, std::string_view verb,
                         reservations::Decision decision, std::int64_t now) {
  if (decision.change.empty()) return std::move(decision.reservation);
  keeper_.commit(std::move(decision.change));
  news_.events.push_back(
      fmt::format("{} {} reservation {}", caller.user, verb, decision.reservation.id));
  ahead_of_tick(&Pool::follow_plans, now);
  return std::move(decision.reservation);
}

void Pool::check_booking(const classad::Ad& job, std::int64_t now) const {
  const Names& n = names();
  if (!defines(job, n.reservation)) return;
  const std::string_view id = text_in(job, n.reservation);
  if (id.empty()) throw Error("Reservation must be a plain string; use reservation = ID");
  const Reservation* booking = keeper_.plans().find(id);
  if (booking == nullptr) {
    throw Error(fmt::format("there is no reservation {}; 'parley reserve list' shows them", id));
  }
  if (!booking->open(now)) {
    throw Error(fmt::format("reservation {} {}; book another", id,
                            booking->displaced() ? "was " + booking->note : "has ended"));
  }
  const config::Policy& policy = settings_.policy;
  const std::string& group = policy.groups[policy.group_of(submitter_of(job))].name;
  if (equal_ignoring_case(group, booking->group)) return;
  throw Refusal(Ground::forbidden,
                fmt::format("reservation {} is for {} and the group {}; submit with "
                            "accounting_group = {}, or book your own",
                            id, booking->owner, booking->group, booking->group));
}

// Call it before the change is applied.
void Pool::watch_promises(const Change& change) {
  const auto forget_runtime = [&](JobKey key) {
    const Job* old = runtime_checks_.empty() ? nullptr : queue_.find(key);
    if (old == nullptr) return;
    if (const auto last = last_second_of(old->ad)) runtime_checks_.erase({*last, key});
  };
  for (const Departure& departure : change.departures) forget_runtime(departure.job.key);
  for (const JobRecord& job : change.jobs) {
    const std::string_view id = text_in(job.ad, names().reservation);
    if (!id.empty() && !named_bookings_.contains(id)) named_bookings_.emplace(id);
    forget_runtime(job.key);
    if (const auto last = last_second_of(job.ad)) runtime_checks_.emplace(*last, job.key);
  }
}

void Pool::follow_plans(std::int64_t now) {
  if (keeper_.follow(now, news_.events)) urgency_ = Urgency::now;
  std::set<std::string, std::less<>> closed;
  for (const std::string& id : named_bookings_) {
    if (keeper_.has_closed(id, now)) closed.insert(id);
  }
  if (!closed.empty()) close_bookings(closed, now);
}

void Pool::close_bookings(const std::set<std::string, std::less<>>& ids, std::int64_t now) {
  const config::Policy& policy = settings_.policy;
  const classad::Ad unbooked({{names().reservation, classad::Expr()}});
  Lifecycle steps(queue_, settings_, now);
  for (const auto& [number, cluster] : queue_.clusters()) {
    for (const auto& [proc, job] : cluster.jobs) {
      const std::string_view id = text_in(job.ad, names().reservation);
      if (job.status == JobStatus::removed || !ids.contains(id)) continue;
      const SharedClaim claim = slots_.find_claim(job.claim);
      const config::GroupId group = policy.group_of(submitter_of(job.ad));
      if (policy.reservations->rules_for(group).at_end == config::JobsAtEnd::kill) {
        steps.remove({number, proc}, claim, fmt::format("its reservation, {}, has ended", id));
      } else {
        steps.edit({number, proc}, claim, unbooked);
      }
    }
  }
  commit(steps.change(), now);
  for (const std::string& id : ids) named_bookings_.erase(id);
}

void Pool::stop_overruns(std::int64_t now) {
  const auto due = runtime_checks_.lower_bound({now, JobKey()});
  Lifecycle steps(queue_, settings_, now);
  for (auto check = runtime_checks_.begin(); check != due; ++check) {
    const auto& [last, key] = *check;
    const Job* job = queue_.find(key);
    if (job == nullptr || last_second_of(job->ad) != last) continue;
    steps.stop_overrun(key, slots_.find_claim(job->claim),
                       last - integer_in(job->ad, names().job_current_start_date));
  }
  commit(steps.change(), now);
  runtime_checks_.erase(runtime_checks_.begin(), runtime_checks_.lower_bound({now, JobKey()}));
}

// After a restart, a machine is not on offer until its worker is back. Its hold waits for that.
void Pool::keep_holds(std::vector<negotiator::Hold> holds, std::int64_t now) {
  for (const negotiator::Hold& old : keeper_.holds(now).holds()) {
    const Slot* slot = slots_.find(old.machine);
    const Job* job = queue_.find(parse_job_id(old.job).value_or(JobKey()));
    const auto takes_over = [&](const negotiator::Hold& hold) {
      return hold.machine == old.machine || hold.job == old.job;
    };
    if (slot != nullptr && !slot->on_offer && job != nullptr && job->wants_slot() &&
        std::ranges::none_of(holds, takes_over)) {
      holds.push_back(old);
    }
  }
  keeper_.replace_holds(holds, now);
}

}  // namespace parley::live
