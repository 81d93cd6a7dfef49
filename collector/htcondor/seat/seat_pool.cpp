#include "collector/htcondor/seat/seat_pool.h"

#include <fmt/core.h>

#include "classad/support/text.h"
#include "collector/htcondor/seat/inquiry.h"
#include "collector/plan_reports.h"
#include "collector/server/hosting.h"
#include "collector/server/log.h"

namespace parley::seat {
namespace {

// The routes of a live pool, and what to do instead.
struct Elsewhere {
  std::string_view paths;
  std::string_view advice;
};

constexpr std::array kElsewhere = {
    Elsewhere{"/v1/clusters /v1/clusters/*",
              "its schedds keep the jobs; use condor_submit and condor_wait"},
    Elsewhere{"/v1/jobs", "its schedds keep the jobs; use condor_q"},
    Elsewhere{
        "/v1/jobs/*",
        "its schedds keep the jobs; use condor_rm, condor_hold, condor_release or condor_qedit"},
    Elsewhere{"/v1/slots /v1/workers/sync",
              "its collector keeps the slots; use condor_status, and condor_startd to offer one"},
    Elsewhere{"/v1/machines /v1/machines/*",
              "its startds rule the machines; use condor_drain, or set START or Taints there"},
    Elsewhere{"/v1/rebalance", "a negotiator there cannot move a job; use condor_vacate_job"},
    Elsewhere{"/v1/reservations /v1/reservations/*",
              "its daemons cannot keep a booking; give the group a quota instead"},
};

[[noreturn]] void refuse_before_first_cycle(const Outlook& outlook) {
  throw live::Refusal(live::Ground::conflict,
                      "no cycle has ended yet" +
                          (outlook.trouble.empty() ? "; ask again" : ": " + outlook.trouble));
}

}  // namespace

void SeatPool::add_routes(server::Routes& routes) {
  using server::Role;
  routes.add({"GET", "/v1/shadow", "", Role::any, std::bind_front(&SeatPool::report_shadow, this)});
  routes.add({"GET", "/v1/plans", "since, until, detail", Role::any,
              std::bind_front(&SeatPool::report_holds, this)});
  for (const Elsewhere& one : kElsewhere) {
    const std::string refusal = fmt::format(
        "this server negotiates for the HTCondor pool at {}, and {}", parts_.collector, one.advice);
    for (const std::string_view path : split_list(one.paths)) {
      routes.add({"*", path, "*", Role::any, [refusal](const server::Call&) {
                    throw live::Refusal(live::Ground::forbidden, refusal);
                  }});
    }
  }
}

Warnings SeatPool::reload() {
  Warnings warnings;
  try {
    const Steward::SharedSettings settings = parts_.read(warnings);
    parts_.steward.reconfigure(settings);
    parts_.pacer.set_cadence(settings->cadence);
    settings_ = settings->server;
  } catch (const Error& error) {
    server::refuse_reload(error);
  }
  parts_.pacer.ask();
  server::log_info("reloaded the configuration");
  return warnings;
}

accountant::Accounts SeatPool::accounts(std::int64_t now) const {
  return parts_.books.balance(now).accounts;
}

void SeatPool::set_terms(const std::string& submitter, const live::Terms& terms, std::int64_t now) {
  if (parts_.mode == Mode::shadow) {
    throw live::Refusal(live::Ground::conflict,
                        "in shadow mode Parley follows the other negotiator's priorities; set them "
                        "with condor_userprio");
  }
  parts_.books.set_terms(submitter, terms, now);
  parts_.pacer.ask();
}

std::int64_t SeatPool::size() const {
  const SharedSighting last = parts_.steward.outlook().last;
  return last ? std::ssize(last->survey.jobs) + std::ssize(last->survey.machines) : 0;
}

std::function<server::Figures()> SeatPool::census(std::int64_t now) const {
  return [this, now] {
    Outlook outlook = parts_.steward.outlook();
    Balance balance = parts_.books.balance(now);
    if (!outlook.last) outlook.last = std::make_shared<Sighting>(Sighting{{}, balance.policy});
    server::Figures figures{
        .time = now,
        .pool = parts_.collector + (parts_.mode == Mode::shadow ? ", in shadow" : ""),
        .holds = parts_.books.holds(now),
        .cycles = std::move(outlook.cycles)};
    take_census(outlook.last, std::move(balance.accounts), figures);
    return figures;
  };
}

std::function<std::string()> SeatPool::inquire(negotiator::why::Question question) const {
  const Outlook outlook = parts_.steward.outlook();
  if (!outlook.last) refuse_before_first_cycle(outlook);
  return [this, last = outlook.last, question = std::move(question)] {
    return answer(*last, question, std::bind_front(&Errands::find_job, &parts_.errands));
  };
}

void SeatPool::report_shadow(const server::Call& call) const {
  if (parts_.mode != Mode::shadow) {
    throw live::Refusal(live::Ground::conflict,
                        "this server makes the pool's matches itself; only one with --dry-run has "
                        "another negotiator to compare with");
  }
  const Outlook outlook = parts_.steward.outlook();
  if (!outlook.comparison) refuse_before_first_cycle(outlook);
  call.reply({.body = to_json(*outlook.comparison)});
}

void SeatPool::report_holds(const server::Call& call) const {
  const reservations::HoldAccount holds = parts_.books.holds(call.now);
  if (call.choice("detail", {"timeline", "quotas"}) == "timeline") {
    return call.reply(
        {.body = protocol::encode_timelines({}, {}, holds, {call.now, call.now + 1}, call.now)});
  }
  Json json;
  protocol::write_summary(json.begin_object(), {.holds = holds});
  call.reply({.body = json.end_object().text()});
}

}  // namespace parley::seat
