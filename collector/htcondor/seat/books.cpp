#include "collector/htcondor/seat/books.h"

#include <fmt/core.h>

#include "accountant/ledger/clock.h"
#include "accountant/priorities.h"
#include "collector/htcondor/seat/names.h"
#include "collector/plan_tables.h"

namespace parley::seat {
namespace {

using accountant::Standings;
using accountant::sql::Statement;
using Transaction = accountant::Ledger::Transaction;

DatesByName read_dates(accountant::sql::Connection& connection) {
  DatesByName dates;
  Statement rows(connection, "SELECT name, first_used, last_used FROM usage_dates");
  while (rows.step()) dates[std::string(rows.text(0))] = {rows.integer(1), rows.integer(2)};
  return dates;
}

void write_dates(accountant::sql::Connection& connection, const DatesByName& stored,
                 const DatesByName& dates) {
  Statement put(connection, "REPLACE INTO usage_dates VALUES (?, ?, ?)");
  for (const auto& [name, one] : dates) {
    const auto old = stored.find(name);
    if (old == stored.end() || old->second != one) put.run(name, one.first_used, one.last_used);
  }
  Statement erase(connection, "DELETE FROM usage_dates WHERE name = ?");
  for (const auto& [name, one] : stored) {
    if (!dates.contains(name)) erase.run(name);
  }
}

}  // namespace

Books::Books(live::Store& store, SharedPolicy policy) : store_(store), policy_(std::move(policy)) {
  live::Store::Contents stored = store.load();
  if (!stored.change.empty()) {
    throw Error({store.path()}, "this ledger holds the queue of a live pool; choose another --dir");
  }
  contents_.usage = std::move(stored.usage);
  store.transact([this](Transaction& transaction) {
    contents_.dates = read_dates(transaction.connection());
    contents_.holds = collector::read_holds(transaction.connection());
    contents_.stale_through = transaction.connection().integer("SELECT stale_through FROM seat");
    contents_.acted_last = transaction.connection().integer("SELECT acted_last FROM seat") != 0;
  });
}

Balance Books::balance(std::int64_t now) const {
  const std::scoped_lock lock(mutex_);
  return {contents_.usage.accounts(*policy_, now), contents_.dates, policy_};
}

Standings Books::standings(std::int64_t now) const {
  const std::scoped_lock lock(mutex_);
  Standings standings = contents_.usage.standings();
  advance(standings, *policy_, now);
  return standings;
}

reservations::HoldAccount Books::holds(std::int64_t now) const {
  const std::scoped_lock lock(mutex_);
  reservations::HoldAccount holds = contents_.holds;
  holds.charge_until(now);
  return holds;
}

void Books::skip(std::int64_t seconds) {
  const std::scoped_lock lock(mutex_);
  reservations::HoldAccount holds;
  store_.transact([&](Transaction& transaction) {
    accountant::skip_time(transaction.connection(), seconds);
    holds = collector::read_holds(transaction.connection());
  });
  contents_.usage.skip(seconds);
  contents_.holds = std::move(holds);
}

void Books::resume(std::int64_t now) {
  const std::int64_t charged_until = standings(now).time.value_or(now);
  if (now < charged_until) skip(now - charged_until);
}

void Books::set_policy(SharedPolicy policy, std::int64_t now) {
  const std::scoped_lock lock(mutex_);
  contents_.usage.advance(*policy_, now);
  policy_ = std::move(policy);
}

bool Books::rule_out(const Inheritance& inheritance, Warnings& warnings) {
  const std::scoped_lock lock(mutex_);
  if (!contents_.acted_last || inheritance.time <= contents_.stale_through) return false;
  const auto lacks_usage = [this](const classad::Ad& account) {
    const bool was_reset = time_in(account, names().begin_usage_time) > contents_.stale_through;
    const double theirs = live::number_in(account, names().weighted_accumulated_usage);
    constexpr double kRounding = 1e-6;  // It may have been through a float on the way back.
    return !was_reset && theirs * (1 + kRounding) + 1 <
                             charged_by_last_cycle(live::text_in(account, names().name));
  };
  const auto lacking = std::ranges::find_if(inheritance.accounts.ads, lacks_usage);
  if (lacking == inheritance.accounts.ads.end()) return false;
  end_own_turn(inheritance.time);
  warnings.push_back(
      {{inheritance.accounts.name},
       fmt::format("these priorities lack usage that Parley has charged to {}, so Parley keeps its "
                   "own; a run with --dry-run takes them regardless",
                   live::text_in(*lacking, names().name))});
  return true;
}

bool Books::inherit(const Inheritance& inheritance, std::int64_t now, Warnings& warnings) {
  const std::scoped_lock lock(mutex_);
  if (inheritance.time <= contents_.stale_through) return false;
  end_own_turn(inheritance.time);
  change(now, [&](Contents& contents) {
    contents.usage.amend([&](Standings& standings) {
      apply_priorities(standings, inheritance.accounts, *policy_, warnings);
    });
    for (const classad::Ad& account : inheritance.accounts.ads) {
      contents.dates[std::string(live::text_in(account, names().name))] = {
          time_in(account, names().begin_usage_time), time_in(account, names().last_usage_time)};
    }
    // Another source of the same second may know more.
    contents.stale_through = inheritance.time - 1;
  });
  inherited_time_ = inheritance.time;
  return true;
}

void Books::observe(const accountant::Cycle& shares) {
  const std::scoped_lock lock(mutex_);
  change(shares.time, [&](Contents& contents) {
    settle(contents, shares);
    contents.holds.replace({}, shares.time);
    contents.acted_last = false;
  });
}

void Books::record(const negotiator::Plan& plan) {
  const std::scoped_lock lock(mutex_);
  const accountant::Cycle& cycle = plan.cycle;
  const auto take_in = [&](Contents& contents) {
    settle(contents, cycle);
    contents.holds.replace(plan.holds, cycle.time);
    contents.stale_through = std::max(cycle.time, inherited_time_);
    contents.acted_last = true;
  };
  change(cycle.time, take_in, cycle.matches);
}

void Books::set_terms(const std::string& submitter, const live::Terms& terms, std::int64_t now) {
  const std::scoped_lock lock(mutex_);
  change(now, [&](Contents& contents) { contents.usage.set_terms(submitter, terms); });
}

void Books::amend(const std::string& submitter, const Amendment& amendment, std::int64_t now) {
  const std::scoped_lock lock(mutex_);
  change(now, [&](Contents& contents) {
    contents.usage.amend([&](Standings& standings) {
      amendment(standings.submitters[submitter], contents.dates[submitter]);
    });
  });
}

void Books::reset_usage(const std::string& submitter, std::int64_t now) {
  const std::scoped_lock lock(mutex_);
  change(now, [&](Contents& contents) {
    const auto reset = [&](auto& standings) {
      for (auto& [name, standing] : standings) {
        if (!submitter.empty() && name != submitter) continue;
        standing.accumulated_seconds = 0;
        contents.dates[name].first_used = now;
      }
    };
    contents.usage.amend([&](Standings& standings) {
      reset(standings.submitters);
      reset(standings.groups);
    });
  });
}

// The usage goes first, so that what the ledger has dated still adds up.
void Books::forget(const std::string& submitter, std::int64_t now) {
  reset_usage(submitter, now);
  const std::scoped_lock lock(mutex_);
  change(now, [&](Contents& contents) {
    contents.usage.amend([&](Standings& standings) { standings.submitters.erase(submitter); });
    contents.dates.erase(submitter);
  });
}

double Books::charged_by_last_cycle(std::string_view submitter) const {
  const Standings& standings = contents_.usage.standings();
  const auto found = standings.submitters.find(submitter);
  if (found == standings.submitters.end()) return 0;
  const std::int64_t since =
      std::max<std::int64_t>(0, standings.time.value_or(0) - contents_.stale_through);
  return found->second.accumulated_seconds - found->second.usage * static_cast<double>(since);
}

// A gap in the record is charged at the last known usage, but not if it was another's long turn.
void Books::end_own_turn(std::int64_t their_time) {
  constexpr std::int64_t kLongTurn = 3600;
  const std::int64_t last_stored = contents_.usage.standings().time.value_or(their_time);
  if (their_time <= last_stored + kLongTurn) return;
  change(last_stored, [&](Contents& contents) { settle(contents, {.time = last_stored}); });
}

void Books::settle(Contents& contents, const accountant::Cycle& cycle) const {
  contents.usage.settle(*policy_, cycle);
  const auto date = [&](const auto& share) {
    if (share.usage <= 0) return;
    Dates& dates = contents.dates[share.name];
    dates = {dates.first_used != 0 ? dates.first_used : cycle.time, cycle.time};
  };
  std::ranges::for_each(cycle.submitters, date);
  std::ranges::for_each(cycle.groups, date);
}

void Books::change(std::int64_t now, const std::function<void(Contents&)>& edit,
                   const std::vector<accountant::Match>& matches) {
  Contents next = contents_;
  next.usage.advance(*policy_, now);
  edit(next);
  accountant::Cycle cycle = next.usage.shares();
  cycle.matches = matches;
  store_.transact([&](Transaction& transaction) {
    transaction.take_differences_as_imports();
    const Standings& standings = next.usage.standings();
    next.usage.last_cycle = matches.empty() ? transaction.restate(cycle, standings, *policy_)
                                            : transaction.record(cycle, standings, *policy_);
    collector::write_holds(transaction.connection(), next.holds);
    write_dates(transaction.connection(), contents_.dates, next.dates);
    Statement(transaction.connection(), "UPDATE seat SET stale_through = ?, acted_last = ?")
        .run(next.stale_through, std::int64_t{next.acted_last ? 1 : 0});
  });
  contents_ = std::move(next);
}

}  // namespace parley::seat
