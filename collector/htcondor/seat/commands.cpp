#include "collector/htcondor/seat/commands.h"

#include <cstdlib>

#include <fmt/core.h>

#include "classad/support/unicode.h"
#include "collector/htcondor/seat/names.h"
#include "collector/live/admission.h"
#include "collector/server/clock.h"
#include "collector/server/log.h"

namespace parley::seat {
namespace {

using accountant::SubmitterStanding;
using server::unix_now;
using wire::Connection;
using wire::Level;
using wire::Peer;

std::string read_submitter(Connection& connection) {
  std::string name = connection.read_text();
  const std::size_t at = name.rfind('@');
  if (at == std::string::npos) throw Error("a submitter's name ends in @domain");
  std::string user = name.substr(0, at);
  std::ranges::replace(user, '@', '.');  // An accounting group's user may be an address.
  live::check_user_name(user);
  live::check_user_name(std::string_view(name).substr(at + 1));
  return name;
}

// The wire cuts a real to 31 bits, so that 1 arrives as 0.9999999995.
double read_as_typed(Connection& connection) {
  return std::strtod(fmt::format("{:.8g}", connection.read_real()).c_str(), nullptr);
}

// One figure of a submitter that an administrator may set.
struct Settable {
  CommandNumber command;
  std::string_view what;
  bool is_whole;
  double least;
  void (*set)(double value, SubmitterStanding&, Dates&);
};

constexpr std::array kSettables = {
    Settable{kSetPriorityFactor, "priority factor", false, 1,
             [](double value, SubmitterStanding& one, Dates&) { one.factor = value; }},
    Settable{kSetPriority, "real priority", false, 0,
             [](double value, SubmitterStanding& one, Dates&) {
               one.real_priority = std::max(accountant::kBestPriority, value);
             }},
    Settable{kSetAccumulatedUsage, "accumulated usage", false, 0,
             [](double value, SubmitterStanding& one, Dates&) { one.accumulated_seconds = value; }},
    Settable{kSetFloor, "floor", true, 0,
             [](double value, SubmitterStanding& one, Dates&) { one.floor = value; }},
    Settable{kSetCeiling, "ceiling", true, -1,
             [](double value, SubmitterStanding& one, Dates&) {
               one.ceiling = value < 0 ? std::nullopt : std::optional(value);
             }},
    Settable{
        kSetBeginTime, "first time of use", true, 0,
        [](double value, SubmitterStanding&, Dates& dates) { dates.first_used = as_time(value); }},
    Settable{
        kSetLastTime, "last time of use", true, 0,
        [](double value, SubmitterStanding&, Dates& dates) { dates.last_used = as_time(value); }},
};

void set_figure(Books& books, const Settable& figure, const Peer& peer, Connection& connection) {
  constexpr double kLargest = 1e30;
  const std::string submitter = read_submitter(connection);
  const double value =
      figure.is_whole ? static_cast<double>(connection.read_integer()) : read_as_typed(connection);
  connection.read_end();
  if (!(value >= figure.least && value <= kLargest)) {
    throw Error(fmt::format("a {} is from {} to {}", figure.what, figure.least, kLargest));
  }
  books.amend(submitter, std::bind_front(figure.set, value), unix_now());
  server::log_info(fmt::format("{} at {} set the {} of {} to {}", peer.user, peer.ip, figure.what,
                               submitter, value));
}

// Of the commands that set, only that for a factor has a reply.
void with_verdict(Connection& connection, const std::function<void()>& work) {
  classad::Ad verdict;
  verdict.set(classad::Name("ErrorCode"), live::integer(0));
  try {
    work();
  } catch (const Error& error) {
    verdict.set(classad::Name("ErrorCode"), live::integer(1));
    verdict.set(classad::Name("ErrorString"), live::text(printable(error.what())));
  }
  connection.send(verdict);
}

void answer_query(Connection& connection, const std::vector<classad::Ad>& ads) {
  const classad::Ad query = connection.read_ad().ad;
  connection.read_end();
  const classad::Expr* constraint = query.find(live::names().requirements);
  classad::Evaluator evaluator(unix_now());
  for (const classad::Ad& ad : ads) {
    if (constraint != nullptr && !evaluator.evaluate(*constraint, ad, &ad).is_true()) {
      if (evaluator.aborted() != classad::Abort::too_much_work) continue;
      throw Error("the query's constraint takes too much work");
    }
    connection.put(1).put(ad);
  }
  connection.send(0);
}

void add_reports(std::vector<wire::Command>& commands, Books& books, const CommandHooks& hooks) {
  const auto add = [&](CommandNumber number, auto answer) {
    commands.push_back({number, {Level::read}, [answer](const Peer&, Connection& connection) {
                          answer(connection);
                        }});
  };
  for (const GroupFigures figures : {GroupFigures::own, GroupFigures::rolled_up}) {
    add(figures == GroupFigures::own ? kGetPriority : kGetPriorityRollup,
        [&books, hooks, figures](Connection& connection) {
          connection.read_end();
          const auto reply = priority_reply(books.balance(unix_now()), hooks.holdings(), figures);
          connection.put(reply, wire::AdEnding::none).end_message();
        });
  }
  add(kGetResourceList, [hooks](Connection& connection) {
    const std::string submitter = connection.read_text();
    connection.read_end();
    connection.put(holdings_reply(hooks.holdings(), submitter), wire::AdEnding::none).end_message();
  });
  add(kQueryAccountingAds, [&books, hooks](Connection& connection) {
    answer_query(connection, accounting_ads(books.balance(unix_now()), hooks.holdings()));
  });
  add(kQueryNegotiatorAds,
      [hooks](Connection& connection) { answer_query(connection, {hooks.negotiator_ad()}); });
}

// After each, a cycle puts the change to use and publishes it.
void add_changes(std::vector<wire::Command>& commands, Books& books, const CommandHooks& hooks) {
  const auto add = [&](CommandNumber number, auto change) {
    commands.push_back(
        {number, {Level::administrator}, [change, hooks](const Peer& peer, Connection& connection) {
           change(peer, connection);
           hooks.reschedule();
         }});
  };
  for (const Settable& figure : kSettables) {
    add(figure.command, [&books, &figure](const Peer& peer, Connection& connection) {
      const auto set = [&] { set_figure(books, figure, peer, connection); };
      figure.command == kSetPriorityFactor ? with_verdict(connection, set) : set();
    });
  }
  for (const CommandNumber number : {kResetUsage, kResetAllUsage, kDeleteUser}) {
    add(number, [&books, number](const Peer& peer, Connection& connection) {
      const std::string submitter = number == kResetAllUsage ? "" : read_submitter(connection);
      connection.read_end();
      const bool forgets = number == kDeleteUser;
      forgets ? books.forget(submitter, unix_now()) : books.reset_usage(submitter, unix_now());
      server::log_info(fmt::format("{} at {} {} of {}", peer.user, peer.ip,
                                   forgets ? "deleted the account" : "reset the usage",
                                   submitter.empty() ? "everyone" : submitter));
    });
  }
  for (const CommandNumber number : {kReconfigure, kReconfigureFully}) {
    add(number, [hooks](const Peer&, Connection& connection) {
      connection.read_end();
      hooks.reload();
    });
  }
}

}  // namespace

std::vector<wire::Command> negotiator_commands(Books& books, const CommandHooks& hooks) {
  const auto reschedule = [hooks](const Peer& peer, Connection& connection) {
    connection.read_end();
    server::log_debug(fmt::format("{} at {} asks for a cycle", peer.user, peer.ip));
    hooks.reschedule();
  };
  std::vector<wire::Command> commands{
      {kReschedule, {Level::daemon, Level::advertise_schedd, Level::administrator}, reschedule}};
  add_reports(commands, books, hooks);
  add_changes(commands, books, hooks);
  return commands;
}

}  // namespace parley::seat
