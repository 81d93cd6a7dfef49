#include "tools/worker/claims.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "classad/evaluate.h"
#include "classad/parse.h"

namespace parley::worker {
namespace {

using protocol::ClaimId;
using protocol::StopCause;

bool are_alike(const std::vector<Gpu>& gpus) {
  return std::ranges::all_of(gpus, [&](Gpu gpu) {
    gpu.id = gpus.front().id;
    return gpu == gpus.front();
  });
}

// The ids of as many GPUs as the piece has, each meeting the job's RequireGPUs, if there are such.
std::optional<std::vector<std::string>> choose_gpus(const protocol::Order& order,
                                                    const std::vector<Gpu>& gpus,
                                                    std::int64_t now) {
  classad::Evaluator evaluator(now);
  const double wanted =
      evaluator.attribute(classad::Name("GPUs"), order.piece).number().value_or(0);
  static const classad::Expr suits = classad::parse_expression(
      "countMatches(MY.RequireGPUs, TARGET.AvailableGPUs)", classad::Syntax::new_style);
  const classad::Expr* test = order.job->find(classad::Name("RequireGPUs"));
  const bool takes_any = test == nullptr || *test == classad::Expr();
  std::vector<std::string> chosen;
  const auto has_enough = [&] { return static_cast<double>(chosen.size()) >= wanted; };
  for (const Gpu& gpu : gpus) {
    if (has_enough()) break;
    classad::Ad alone;
    set_available_gpus(alone, {gpu});
    if (takes_any || evaluator.evaluate(suits, *order.job, &alone).is_true()) {
      chosen.push_back(gpu.id);
    }
  }
  return has_enough() ? std::optional(chosen) : std::nullopt;
}

}  // namespace

Claims::Claims(Offer offer, std::string incarnation)
    : offer_(std::move(offer)), incarnation_(std::move(incarnation)) {}

std::vector<std::string> Claims::note_headroom(const Headroom& left, Uptime now) {
  std::vector<std::string> news = pressures_.update(left, now);
  has_news_ = has_news_ || !news.empty();
  return news;
}

protocol::SyncRequest Claims::next_request(std::int64_t now) {
  protocol::SyncRequest request{offer_.name, incarnation_, ++sequence_, now, offer_.machine};
  pressures_.write_to(request.machine);
  // The server counts free GPUs, but only the worker knows which they are.
  if (!are_alike(offer_.gpus)) set_available_gpus(request.machine, free_gpus());
  for (const auto& [claim, run] : runs_) {
    request.running.push_back({claim, run.started, run.stop.has_value()});
  }
  for (const auto& [claim, result] : results_) request.results.push_back(result);
  request.leaving = is_leaving_;
  // A lease may be two waits old when the server goes down, and most of it should still be left.
  const double longest = has_results() ? 1 : 20;
  const double wait = std::min(std::chrono::duration<double>(lease_length_).count() / 8, longest);
  request.wait_seconds = std::exchange(has_news_, false) ? 0 : wait;
  return request;
}

std::vector<Claims::Start> Claims::accept(const protocol::SyncReply& reply, Uptime asked,
                                          std::int64_t now) {
  lease_start_ = asked;
  lease_length_ = std::chrono::seconds(reply.lease_seconds);
  for (const protocol::Stop& order : reply.stop) {
    const auto run = runs_.find(order.claim);
    if (run != runs_.end()) stop(run->second, order.cause, order.reason);
  }
  std::set<ClaimId> wanted;
  for (const protocol::Order& order : reply.run) wanted.insert(order.claim);
  for (auto& [claim, run] : runs_) {
    if (!wanted.contains(claim)) stop(run, StopCause::unknown, "the server has no such claim");
  }
  std::vector<Start> starts;
  for (const protocol::Order& order : reply.run) {
    if (!order.job || runs_.contains(order.claim) || results_.contains(order.claim)) continue;
    if (auto start = admit(order, now)) starts.push_back(std::move(*start));
  }
  for (const ClaimId claim : reply.acknowledged) results_.erase(claim);
  return starts;
}

std::optional<Claims::Start> Claims::admit(const protocol::Order& order, std::int64_t now) {
  has_news_ = true;
  const auto gpus = choose_gpus(order, free_gpus(), now);
  if (is_leaving_ || !gpus) {
    const char* reason = is_leaving_ ? "its worker stopped" : "no GPU that suits it is free";
    results_[order.claim] = {order.claim, protocol::Outcome::evicted, 0, reason, now, now};
    return std::nullopt;
  }
  Start start{order.claim, plan_launch(order, offer_.machine, *gpus, now)};
  runs_[order.claim] = {now, start.launch.grace, *gpus};
  return start;
}

void Claims::stop(Run& run, StopCause cause, const std::string& reason) {
  if (run.stop) return;
  run.stop = cause;
  run.reason = reason;
  has_news_ = true;
}

Directive Claims::directive(ClaimId claim) const {
  const Run& run = runs_.at(claim);
  // A job that the server does not count may already be running elsewhere.
  const bool is_counted = run.stop != StopCause::unknown;
  return {is_counted ? Lease::granted(lease_start_, lease_length_, run.grace) : Lease(), run.stop,
          Note(run.reason)};
}

void Claims::finish(ClaimId claim, const Report& report, std::int64_t now) {
  results_[claim] = {
      claim, report.outcome, report.code, report.reason.text(), runs_.at(claim).started,
      now,   report.use};
  runs_.erase(claim);
  has_news_ = true;
}

void Claims::leave() {
  if (std::exchange(is_leaving_, true)) return;
  for (auto& [claim, run] : runs_) stop(run, StopCause::evicted, "its worker stopped");
  has_news_ = true;
}

void Claims::forfeit() {
  leave();
  lease_length_ = {};
}

std::vector<Gpu> Claims::free_gpus() const {
  std::vector<Gpu> gpus = offer_.gpus;
  for (const auto& entry : runs_) {
    const std::vector<std::string>& taken = entry.second.gpus;
    std::erase_if(gpus, [&](const Gpu& gpu) { return std::ranges::count(taken, gpu.id) > 0; });
  }
  return gpus;
}

}  // namespace parley::worker
