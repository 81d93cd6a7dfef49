#include "collector/live/pool.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "collector/live/ads.h"
#include "collector/live/claiming.h"
#include "collector/live/placing.h"

namespace parley::live {
namespace {

// A cycle that someone waits for takes this many newer ads along, but leaves a flood for later.
constexpr std::size_t kMostRefreshedWhenUrgent = 1000;
constexpr std::int64_t kLongestDelayOfAds = 2;

}  // namespace

Pool::Pool(Store& store, Settings settings, std::int64_t now)
    : store_(&store), settings_(std::move(settings)) {
  Store::Contents contents = store.load();
  const std::int64_t start = time_to_resume_at(contents, now);
  usage_ = std::move(contents.usage);
  last_claim_ = contents.last_claim;
  for (const Marks& marks : contents.marks) slots_.set_marks(marks, start);
  for (const MachineRecord& machine : contents.change.machines) {
    slots_.restore(machine, usage_.standings().time.value_or(start), start);
  }
  keeper_.load(usage_.standings().time.value_or(start), start);
  apply(contents.change);
  if (start != now) skip_absence(now - start, now);
}

accountant::Accounts Pool::accounts(std::int64_t now) const {
  return usage_.accounts(settings_.policy, now);
}

classad::Ad Pool::shown(const Job& job) const {
  classad::Ad ad = job.ad;
  if (job.claim != 0) ad.set(names().remote_host, text(slots_.find_claim(job.claim)->slot));
  return ad;
}

News Pool::take_news() {
  news_.clusters = queue_.take_changed_clusters();
  return std::exchange(news_, {});
}

void Pool::reconfigure(Settings settings, std::int64_t now) {
  // Many knobs that end in _LIMIT are not ours, but one that was a number until now is.
  for (const auto& [name, fault] : settings.faulty_limits) {
    if (settings_.policy.limits.contains(name) && !settings_.faulty_limits.contains(name)) {
      throw Error(fault.where, fault.message);
    }
  }
  usage_.advance(settings_.policy, now);
  settings.schedd = settings_.schedd;
  settings_ = std::move(settings);
  slots_.postpone(0);
  keeper_.note_new_settings();
  daemons_.note_new_settings();
  policy_is_new_ = rules_changed_ = true;
  urgency_ = Urgency::now;
}

void Pool::set_terms(const std::string& submitter, const Terms& terms, std::int64_t now) {
  Usage usage = usage_;
  usage.advance(settings_.policy, now);
  usage.set_terms(submitter, terms);
  store_usage(std::move(usage), {});
  rules_changed_ = true;
  urgency_ = Urgency::now;
}

void Pool::commit(Change& change, std::int64_t now) {
  if (change.empty()) return;
  if (change.ended.empty()) {
    store_->write(change);
  } else {
    Usage usage = usage_;
    usage.advance(settings_.policy, now);
    release(usage, change);
    store_usage(std::move(usage), change);
  }
  apply(change);
  for (const LostRun& run : change.lost_runs) {
    news_.events.push_back(fmt::format("job {} must leave {}, as {}", run.claim->job.text(),
                                       run.claim->slot, run.cause));
  }
  // A job that starts or is told to stop frees nothing.
  if (change.claims.empty() || !change.ended.empty()) urgency_ = Urgency::now;
}

void Pool::release(Usage& usage, const Change& change) const {
  for (const auto& [claim, time] : change.ended) {
    if (claim->evicted()) continue;
    usage.refund(settings_.policy, claim->submitter, claim->weight, time);
    usage.add(settings_.policy, claim->submitter, -claim->weight);
  }
}

void Pool::store_usage(Usage usage, const Change& change, std::vector<accountant::Match> matches,
                       accountant::Durability durability) {
  usage.last_cycle = store_->write(change, usage, settings_.policy, std::move(matches), durability);
  usage_ = std::move(usage);
  usage_stored_at_ = usage_.standings().time.value_or(0);
  figures_moved_ = false;
}

void Pool::apply(Change& change) {
  watch_promises(change);
  watch_gangs(change);
  daemons_.watch(change);
  queue_.apply(change);
  slots_.apply(change);
  for (const SharedClaim& claim : change.claims) {
    if (!claim->has_worker()) continue;
    news_.workers.insert(claim->machine);
    if (!slots_.evicted().empty()) awaiting_victims_.insert(claim->machine);
  }
  const auto was_victim = [](const EndedClaim& ended) { return ended.claim->evicted(); };
  if (std::ranges::any_of(change.ended, was_victim)) {
    news_.workers.insert(awaiting_victims_.begin(), awaiting_victims_.end());
    if (slots_.evicted().empty()) awaiting_victims_.clear();
  }
}

void Pool::tend(std::int64_t now) {
  release_broken_gangs(now);
  Change change = daemons_.plan(now, news_.events);
  commit(change, now);
}

void Pool::tend_changed_jobs(std::int64_t now) {
  if (!shaken_gangs_.empty() || daemons_.has_changed_jobs()) ahead_of_tick(&Pool::tend, now);
}

// On a full disk, the next tick tries again and reports it.
void Pool::ahead_of_tick(void (Pool::*step)(std::int64_t), std::int64_t now) {
  try {
    (this->*step)(now);
  } catch (const Refusal& refusal) {
    if (refusal.ground() != Ground::not_stored) throw;
  }
}

Urgency Pool::urgency(std::int64_t now) const {
  if (urgency_ != Urgency::none) return urgency_;
  if (look_again_at_ && now >= *look_again_at_ && now != cycle_began_) return Urgency::now;
  const bool due = std::abs(now - cycle_began_) >= settings_.negotiator_interval;
  return due || slots_.any_changed() || slots_.refreshed() > 0 ? Urgency::soon : Urgency::none;
}

CycleInput Pool::begin_cycle(std::int64_t now) {
  ahead_of_tick(&Pool::follow_plans, now);
  usage_.advance(settings_.policy, now);
  usage_.begin_cycle();
  const bool all_ads = urgency_ != Urgency::now || slots_.refreshed() <= kMostRefreshedWhenUrgent ||
                       std::abs(now - ads_taken_at_) > kLongestDelayOfAds;
  CycleInput input{
      .now = now, .standings = usage_.standings(), .slots = slots_.take_changes(all_ads)};
  input.sweep_interval = settings_.negotiator_interval;
  input.commitments = keeper_.take_commitments();
  if (std::exchange(policy_is_new_, false)) input.policy = settings_.policy;
  for (const std::int64_t gang : std::exchange(shrunk_gangs_, {})) queue_.touch(gang);
  for (const JobKey key : queue_.take_changed_jobs()) {
    const Job* job = queue_.find(key);
    if (auto ad = job != nullptr ? negotiated_ad(*job, slots_, settings_.policy) : std::nullopt) {
      input.jobs.push_back({key, std::move(*ad)});
      lower_gang_size(input.jobs.back(), now);
    } else {
      input.withdrawn_jobs.push_back(key);
    }
  }
  if (all_ads) ads_taken_at_ = now;
  urgency_ = Urgency::none;
  look_again_at_.reset();
  cycle_began_ = now;
  rules_changed_ = false;
  return input;
}

std::size_t Pool::end_cycle(negotiator::Plan plan, std::int64_t now) {
  if (rules_changed_) return 0;
  look_again_at_ = plan.look_again_at;
  // Should a match or a dismissal be dropped, or the disk be full, it gets another turn.
  if (!plan.cycle.matches.empty() || !plan.dismissals.empty()) {
    urgency_ = std::max(urgency_, Urgency::soon);
  }
  keep_holds(std::move(plan.holds), now);
  const ClaimId last_seen = last_claim_;
  const std::size_t count = make_claims(plan, now);
  dismiss(plan.dismissals, accountant::EvictionRule::taint, last_seen, now);
  return count;
}

std::size_t Pool::make_claims(negotiator::Plan& plan, std::int64_t now) {
  const config::Policy& policy = settings_.policy;
  Usage usage = usage_;
  usage.advance(policy, now);
  Claiming claiming(queue_, slots_, settings_, last_claim_, now);
  const std::vector<bool> stands = claiming.add_all(plan);
  std::vector<accountant::Match> kept;
  for (std::size_t i = 0; i < plan.cycle.matches.size(); ++i) {
    accountant::Match& match = plan.cycle.matches[i];
    if (stands[i]) {
      kept.push_back(std::move(match));
      continue;
    }
    if (slots_.find(match.machine) != nullptr) slots_.promote(match.machine);
    for (const auto& victim : match.evictions) usage.add(policy, victim.submitter, victim.weight);
    usage.add(policy, match.submitter, -match.weight);
  }
  usage.settle(policy, plan.cycle);

  const std::size_t count = kept.size();
  if (count == 0) {
    figures_moved_ = figures_moved_ || !usage.has_figures_of(usage_);
    usage_ = std::move(usage);
    return 0;
  }
  store_usage(std::move(usage), claiming.change(), std::move(kept));
  last_claim_ = claiming.last_claim();
  apply(claiming.change());
  return count;
}

void Pool::checkpoint(std::int64_t now) {
  const bool due = now - usage_stored_at_ >= settings_.negotiator_interval;
  if (figures_moved_ || due) store_figures(now);
}

void Pool::store_figures(std::int64_t now) {
  Usage usage = usage_;
  usage.advance(settings_.policy, now);
  store_usage(std::move(usage), {}, {}, accountant::Durability::lazy);
}

}  // namespace parley::live
