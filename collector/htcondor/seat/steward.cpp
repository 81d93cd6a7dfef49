#include "collector/htcondor/seat/steward.h"

#include <utility>

#include <fmt/core.h>

#include "collector/htcondor/seat/priority_sources.h"
#include "collector/server/clock.h"
#include "collector/server/hosting.h"
#include "collector/server/log.h"

namespace parley::seat {
namespace {

using Outcome = htcondor::ScheddReport::Outcome;
using server::attempt;
using server::log_info;
using server::log_warning;
using server::unix_now;

htcondor::Settings pool_settings(const Settings& given, Mode mode, std::string collector) {
  htcondor::Settings settings = given.pool;
  settings.collector = std::move(collector);
  settings.name = Identity{given.host}.name();
  settings.dry_run = mode == Mode::shadow;
  settings.threads = std::clamp(std::thread::hardware_concurrency(), 1U, 8U);
  return settings;
}

// A late schedd may have answered by then, or a match that was dropped may have lapsed.
bool may_change_soon(const Sighting& sighting) {
  const htcondor::Survey& survey = sighting.survey;
  return std::ranges::count(survey.schedds, Outcome::late, &htcondor::ScheddReport::outcome) > 0 ||
         (survey.pending_matches > 0 && !sighting.plan.waiting.empty());
}

void log_cycle(const negotiator::Plan& plan, double seconds) {
  const std::size_t matches = plan.cycle.matches.size();
  const std::string line =
      fmt::format("a cycle matched {} of {} job(s), among {} slot(s), in {:.2f} s", matches,
                  plan.work.idle_jobs, plan.work.slots, seconds);
  matches > 0 ? log_info(line) : server::log_debug(line);
}

double seconds_since(std::chrono::steady_clock::time_point began) {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
}

}  // namespace

Steward::Steward(Mode mode, const std::string& collector, SharedSettings settings,
                 wire::Client& client, Books& books, const std::stop_token& stop)
    : mode_(mode),
      books_(books),
      stop_(stop),
      client_(client),
      pool_(std::make_unique<htcondor::Pool>(client, pool_settings(*settings, mode, collector),
                                             stop)),
      errands_(client, wire::parse_address(collector),
               {.patience = settings->patience, .stop = stop}),
      last_errands_(client, wire::parse_address(collector), {.patience = std::chrono::seconds(3)}),
      settings_(std::move(settings)) {}

void Steward::look_around(Identity identity) {
  {
    const std::scoped_lock lock(mutex_);
    identity_ = std::move(identity);
  }
  try {
    give_way_to(other_negotiators());
  } catch (const wire::Unreachable& error) {
    log_warning(fmt::format("{}; waiting for it", error.what()));
  }
}

CycleEnd Steward::run_cycle() {
  try {
    // Only between cycles, so that each has one clock from start to end.
    server::follow_system_clock(std::bind_front(&Steward::follow_clock, this));
    std::vector<classad::Ad> others = other_negotiators();
    give_way_to(others);
    return mode_ == Mode::shadow ? watch(std::move(others)) : act(others);
  } catch (const std::exception& error) {
    note_trouble(error.what());
    return CycleEnd::not_run;
  }
}

void Steward::leave() {
  if (std::exchange(seated_, false)) attempt([this] { last_errands_.withdraw(identity_.name()); });
}

Outlook Steward::outlook() const {
  const std::scoped_lock lock(mutex_);
  return outlook_;
}

classad::Ad Steward::own_ad() const {
  const std::scoped_lock lock(mutex_);
  static const Sighting kNothing;
  return negotiator_ad(identity_, outlook_.cycles, outlook_.last ? *outlook_.last : kNothing,
                       settings_->cadence.interval);
}

Steward::SharedSettings Steward::settings() const {
  const std::scoped_lock lock(mutex_);
  return settings_;
}

void Steward::reconfigure(SharedSettings settings) {
  books_.set_policy({settings, &settings->server.policy}, unix_now());
  const std::scoped_lock lock(mutex_);
  settings_ = std::move(settings);
}

void Steward::follow_clock(std::int64_t seconds) {
  books_.skip(seconds);
  // What the pool remembers would lapse that much too late, so it starts afresh, as at a restart.
  if (seconds < 0) pool_ = std::make_unique<htcondor::Pool>(client_, pool_->settings(), stop_);
}

std::vector<classad::Ad> Steward::other_negotiators() {
  std::vector<classad::Ad> ads = pool_->negotiators();
  std::erase_if(ads, [this](const classad::Ad& ad) { return identity_.published(ad); });
  return ads;
}

void Steward::give_way_to(const std::vector<classad::Ad>& others) {
  if (mode_ != Mode::alone || others.empty()) return;
  leave();
  htcondor::refuse_beside_others(others, {});
}

void Steward::take_seat(const std::vector<classad::Ad>& others) {
  const std::vector<Inheritance> found =
      their_priorities({others, errands_.their_accounting_ads()});
  Warnings warnings;
  // All are of one negotiator, so a fault that shows in one is in the others too.
  const auto is_ruled_out = [&](const Inheritance& one) { return books_.rule_out(one, warnings); };
  if (std::ranges::none_of(found, is_ruled_out)) inherit(found, Voice::aloud);
  server::log_warnings(warnings);

  errands_.publish(own_ad(), {});
  seated_ = true;
  if (others.empty()) errands_.withdraw_their_accounting_ads();
  log_info(fmt::format("negotiating for {} as {}", pool_->settings().collector, identity_.name()));
}

std::vector<Inheritance> Steward::their_priorities(const TheirAds& theirs) const {
  const SharedSettings given = settings();
  Warnings warnings;
  std::vector<Inheritance> found =
      find_priorities(theirs, errands_, given->accountant_log, given->server.policy, warnings);
  server::log_warnings(warnings);
  return found;
}

void Steward::inherit(std::span<const Inheritance> found, Voice voice) {
  for (const Inheritance& one : found) {
    Warnings warnings;
    if (!books_.inherit(one, unix_now(), warnings) || voice == Voice::quiet) continue;
    server::log_warnings(warnings);
    log_info(fmt::format("took {} account(s) from {}", one.accounts.ads.size(), one.accounts.name));
  }
}

void Steward::follow_priorities(const TheirAds& theirs) {
  if (last_asked_ && Clock::now() - *last_asked_ < settings()->update_interval) {
    return inherit(std::array{from_accounting_ads(theirs.accounts)}, Voice::quiet);
  }
  inherit(their_priorities(theirs), last_asked_ ? Voice::quiet : Voice::aloud);
  last_asked_ = Clock::now();
}

CycleEnd Steward::act(const std::vector<classad::Ad>& others) {
  if (!seated_) take_seat(others);
  const Clock::time_point began = Clock::now();
  auto [sighting, decision] = look_and_decide();
  const htcondor::Survey& survey = sighting->survey;
  if (!survey.blank) books_.record(decision.plan);
  for (const htcondor::ScheddReport& schedd : pool_->hand_out(survey, decision)) {
    if (schedd.outcome != Outcome::failed) continue;
    log_warning(fmt::format("{} may not have got its matches: {}", schedd.name, schedd.fault));
  }
  const negotiator::Plan& plan = sighting->plan = std::move(decision.plan);
  log_news(plan.warnings);
  const double seconds = seconds_since(began);
  note(sighting, seconds);
  log_cycle(plan, seconds);
  attempt([this] { publish(); });
  const bool expects_claim_ids = !plan.cycle.matches.empty() || survey.pending_matches > 0;
  if (decision.deferred > 0 && expects_claim_ids) return CycleEnd::awaits_claim_ids;
  return decision.deferred > 0 || may_change_soon(*sighting) ? CycleEnd::more_to_do
                                                             : CycleEnd::done;
}

CycleEnd Steward::watch(std::vector<classad::Ad> others) {
  const TheirAds theirs{std::move(others), errands_.accounting_ads()};
  follow_priorities(theirs);
  const Clock::time_point began = Clock::now();
  auto [sighting, decision] = look_and_decide();
  const htcondor::Survey& survey = sighting->survey;
  const negotiator::Plan& plan = sighting->plan = std::move(decision.plan);
  const double seconds = seconds_since(began);
  log_news(plan.warnings);

  const accountant::Cycle as_found = shares_as_found(survey, plan, *sighting->policy);
  if (!survey.blank) books_.observe(as_found);
  Comparison comparison =
      compare(survey, plan, as_found, *sighting->policy, sighting->standings, theirs);
  comparison.seconds = seconds;
  means_.add_to(comparison);
  note(sighting, seconds, std::make_shared<const Comparison>(comparison));
  log_info(summary_of(comparison));
  return CycleEnd::done;
}

std::pair<std::shared_ptr<Sighting>, htcondor::Decision> Steward::look_and_decide() {
  const SharedSettings given = settings();
  const SharedPolicy policy(given, &given->server.policy);
  const std::int64_t now = unix_now();
  auto sighting = std::make_shared<Sighting>(
      Sighting{pool_->fetch(*policy, now), policy, books_.standings(now)});
  htcondor::Decision decision = decide(sighting->survey, *policy, sighting->standings,
                                       pool_->settings(), books_.holds(now).holds());
  Warnings& warnings = decision.plan.warnings;
  const Warnings& of_survey = sighting->survey.warnings;
  warnings.insert(warnings.begin(), of_survey.begin(), of_survey.end());
  return {std::move(sighting), std::move(decision)};
}

void Steward::note(SharedSighting sighting, double seconds,
                   std::shared_ptr<const Comparison> comparison) {
  const negotiator::Plan& plan = sighting->plan;
  const std::scoped_lock lock(mutex_);
  outlook_.cycles.add({plan.cycle.time, seconds,
                       mode_ == Mode::shadow ? 0 : plan.cycle.matches.size(), plan.work.idle_jobs,
                       plan.work.slots});
  outlook_.last.swap(sighting);
  outlook_.comparison = std::move(comparison);
  outlook_.trouble.clear();
}

void Steward::note_trouble(const std::string& trouble) {
  {
    const std::scoped_lock lock(mutex_);
    outlook_.trouble = trouble;
  }
  if (!stop_.stop_requested()) log_warning("no cycle ran: " + trouble);
}

void Steward::publish() {
  errands_.publish(own_ad(), ads_to_publish(identity_, books_.balance(unix_now()), *outlook().last,
                                            settings()->cadence.interval));
}

// What lasts from cycle to cycle is logged once.
void Steward::log_news(Warnings warnings) {
  const std::set<std::string> old = std::exchange(warned_of_, {});
  std::erase_if(warnings, [&](const Diagnostic& warning) {
    const auto [text, added] = warned_of_.insert(to_string(warning));
    return !added || old.contains(*text);
  });
  server::log_warnings(warnings);
}

}  // namespace parley::seat
