#include "tools/cli/usage_terms.h"

#include <algorithm>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "accountant/ledger/ledger.h"
#include "classad/support/text.h"
#include "tools/cli/output.h"

namespace parley::cli {
namespace {

using accountant::SubmitterAccount;
using accountant::SubmitterStanding;

void check_term(std::string_view term, std::optional<double> value, bool cleared, double least) {
  constexpr double kMost = 1e15;
  if (!value) return;
  if (cleared) wrong_usage(fmt::format("give --set-{0} or --clear-{0}, not both", term));
  if (*value < least || *value > kMost) {
    wrong_usage(fmt::format("--set-{0} takes a number from {1} to {2:g}; --clear-{0} removes it",
                            term, least, kMost));
  }
}

void check_terms(const TermChanges& changes, const std::string& user) {
  if (user.empty()) wrong_usage("say whose terms to change, with --user NAME@DOMAIN");
  check_term("factor", changes.factor, changes.clear_factor, 1);
  check_term("floor", changes.floor, changes.clear_floor, 0);
  check_term("ceiling", changes.ceiling, changes.clear_ceiling, 0);
}

// Terms may be set ahead of a submitter's first job, but that is also how a misspelling looks.
Diagnostic admit_newcomer(const TermChanges& changes, const std::string& user,
                          const accountant::Standings& standings) {
  std::vector<std::string_view> known;
  known.reserve(standings.submitters.size());
  for (const auto& [name, standing] : standings.submitters) known.emplace_back(name);
  const std::string unknown = unknown_submitter(user, known);
  if (!changes.sets()) throw Error(unknown);
  if (user.find('@') == std::string::npos) {
    throw Error(unknown + "; a submitter's name ends in @domain");
  }
  return {{}, unknown + "; added as a new submitter"};
}

SubmitterStanding with_new_terms(SubmitterStanding standing, const TermChanges& changes,
                                 const std::string& user) {
  if (changes.factor || changes.clear_factor) standing.factor = changes.factor;
  if (changes.floor || changes.clear_floor) standing.floor = changes.floor.value_or(0);
  if (changes.ceiling || changes.clear_ceiling) standing.ceiling = changes.ceiling;
  if ((changes.floor || changes.ceiling) && standing.ceiling && standing.floor > standing.ceiling) {
    throw Error(fmt::format("{} would have a floor of {} above a ceiling of {}; change both", user,
                            standing.floor, *standing.ceiling));
  }
  return standing;
}

SubmitterStanding revised_standing(const TermChanges& changes, const std::string& user,
                                   accountant::Standings standings, Warnings& warnings) {
  if (!standings.submitters.contains(user)) {
    warnings.push_back(admit_newcomer(changes, user, standings));
  }
  return with_new_terms(standings.submitters[user], changes, user);
}

void change_ledger_terms(const TermChanges& changes, const std::string& user,
                         const std::string& path, Warnings& warnings) {
  accountant::Ledger ledger = accountant::Ledger::open(path);
  accountant::Ledger::Transaction transaction = ledger.begin();
  transaction.set_terms(user, revised_standing(changes, user, transaction.standings(), warnings));
  transaction.commit();
}

void change_live_terms(const TermChanges& changes, const std::string& user,
                       const http::Endpoint& pool, Warnings& warnings) {
  accountant::Standings standings;
  for (const SubmitterAccount& submitter : live_books(pool)->accounts().submitters) {
    standings.submitters[submitter.name] = submitter.standing;
  }
  // Only for its checks: the server is sent just what changes, so another admin's change stands.
  revised_standing(changes, user, std::move(standings), warnings);
  Json terms;
  terms.begin_object().field("user", user);
  if (changes.factor || changes.clear_factor) terms.field("factor", changes.factor);
  if (changes.floor || changes.clear_floor) terms.field("floor", changes.floor);
  if (changes.ceiling || changes.clear_ceiling) terms.field("ceiling", changes.ceiling);
  PoolClient(pool).post("/v1/usage", terms.end_object().text());
}

}  // namespace

void change_terms(const TermChanges& changes, const std::string& user,
                  const LedgerOptions& ledger) {
  check_terms(changes, user);
  Warnings warnings;
  if (const auto pool = ledger.live_pool()) {
    change_live_terms(changes, user, *pool, warnings);
  } else {
    change_ledger_terms(changes, user, ledger.path(), warnings);
  }
  print_warnings(warnings);
}

std::string unknown_submitter(std::string_view name, std::span<const std::string_view> known) {
  const auto lacks_only_domain = std::find_if(known.begin(), known.end(), [name](auto full) {
    return equal_ignoring_case(full.substr(0, full.find('@')), name);
  });
  const auto near = lacks_only_domain != known.end() ? *lacks_only_domain : nearest(name, known);
  return fmt::format("{} is not in the ledger{}", name,
                     near ? fmt::format(" (did you mean {}?)", *near) : "");
}

}  // namespace parley::cli
