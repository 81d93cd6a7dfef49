#include <memory>

#include "accountant/ledger/ledger.h"
#include "collector/ad_store.h"
#include "collector/live/admission.h"
#include "collector/plan_reports.h"
#include "collector/plan_requests.h"
#include "collector/plan_tables.h"
#include "negotiator/reservations/follower.h"
#include "tools/cli/ledger_options.h"
#include "tools/cli/output.h"
#include "tools/cli/reserve_definition.h"
#include "tools/cli/reserve_report.h"
#include "tools/cli/snapshot_options.h"
#include "tools/cli/snapshot_plans.h"

namespace parley::cli {
namespace {

using reservations::Decision;
using reservations::Desk;

// Where reservations are kept, and who asks.
struct ReserveOptions {
  std::string id;
  std::string group;
  std::string given_user;
  DefinitionOptions definition;
  std::optional<std::int64_t> since;
  std::optional<std::int64_t> until;
  LedgerOptions ledger;
  SnapshotOptions snapshot;

  void add_to(Command& command, Need of_group) {
    command.text("--group", group, "GROUP", "The reservable group", of_group);
    command.text("--user", given_user, "USER", "Act as this user; in a live pool, for admins");
    command.flag("--json", ledger.json, "Print JSON");
    ledger.pool.add_to(command);
    command.text("--db", ledger.db, "FILE", "A ledger, in place of a live pool");
    command.text("--config", snapshot.config, "FILE", "With --db, the pool's configuration");
    command.texts("--machines", snapshot.machines, "FILE", "With --db, its slot ads");
    command.time("--now", snapshot.now, "With --db, the time; by default the clock's");
  }

  bool is_on_snapshot() const {
    if (!ledger.db.empty()) return !ledger.live_pool();
    if (snapshot.config.empty() && snapshot.machines.empty() && !snapshot.now) return false;
    wrong_usage("--config, --machines and --now go with --db; a live pool has its own");
  }

  std::string user() const { return given_user.substr(0, given_user.rfind('@')); }

  // Whoever can open the ledger is its admin, unless they ask to be someone else.
  reservations::Actor actor() const {
    if (given_user.empty()) return {local_user(), true};
    live::check_user_name(user());
    return {user()};
  }

  http::Query parameters() const {
    http::Query query;
    if (!group.empty()) query["group"] = group;
    if (!given_user.empty()) query["user"] = user();
    return query;
  }

  std::string path_of_id() const {
    if (id.empty()) wrong_usage("name the reservation, as in r12");
    if (id.find('/') != std::string::npos) throw Error("no reservation has a '/' in its id");
    return "/v1/reservations/" + id;
  }

  std::string send(const http::Request& request) const {
    return PoolClient(ledger.pool.endpoint()).send(request);
  }
};

using Decide = std::function<Decision(const Desk&)>;

// The transaction spans the decision, so that two runs cannot book the same room.
std::string decide_on_snapshot(const ReserveOptions& options,
                               accountant::Ledger (*open)(const std::string&),
                               const Decide& decide) {
  Warnings warnings;
  SnapshotFiles files = options.snapshot.read(warnings);
  const collector::AdStore store(std::move(files.machines), {}, 1, warnings);
  print_warnings(warnings);
  const std::int64_t now = options.snapshot.now.value_or(wall_clock());
  const reservations::Inventory inventory(store.snapshot().machines, files.policy, now);

  accountant::Ledger ledger = open(options.ledger.db);
  accountant::Ledger::Transaction transaction = ledger.begin();
  reservations::Plans plans = collector::read_plans(transaction.connection());
  Decision decision = decide(Desk(plans, files.policy, inventory, now));
  collector::write_plans(transaction.connection(), decision.change);
  reservations::Following following;
  const bool knows_pool = !options.snapshot.config.empty() && !options.snapshot.machines.empty();
  if (knows_pool && !decision.change.empty()) {
    plans.apply(std::move(decision.change));
    following = follow(plans, files.policy, inventory, now);
    collector::spare_leapt_over(following.change, plans,
                                accountant::last_leap(transaction.connection(), now), now);
    collector::write_plans(transaction.connection(), following.change);
  }
  transaction.commit();
  std::ranges::for_each(following.events, print_message);
  return protocol::encode_reservation(decision.reservation, now);
}

std::string book(const ReserveOptions& options, bool update) {
  const std::string path = update ? options.path_of_id() : "/v1/reservations";
  const bool on_snapshot = options.is_on_snapshot();
  if (on_snapshot && (options.snapshot.config.empty() || options.snapshot.machines.empty())) {
    wrong_usage("booking in a ledger needs --config and --machines");
  }
  const protocol::BookingRequest asked{options.user(),
                                       {options.id, options.group, options.definition.read()}};
  if (!on_snapshot) {
    return options.send({.method = update ? "PUT" : "POST", .path = path, .body = encode(asked)});
  }
  return decide_on_snapshot(options,
                            update ? accountant::Ledger::open : accountant::Ledger::open_or_create,
                            [&](const Desk& desk) {
                              return update ? desk.update(options.actor(), asked.request)
                                            : desk.submit(options.actor(), asked.request);
                            });
}

std::string unbook(const ReserveOptions& options) {
  const std::string path = options.path_of_id();
  if (!options.is_on_snapshot()) return options.send({"DELETE", path, options.parameters()});
  return decide_on_snapshot(options, accountant::Ledger::open, [&](const Desk& desk) {
    return desk.remove(options.actor(), options.id, options.group);
  });
}

std::string list_bookings(const ReserveOptions& options) {
  if (!options.is_on_snapshot() && options.ledger.live_pool()) {
    http::Query query = options.parameters();
    if (!options.id.empty()) query["id"] = options.id;
    if (options.since) query["since"] = std::to_string(*options.since);
    if (options.until) query["until"] = std::to_string(*options.until);
    return options.send({.path = "/v1/reservations", .query = query});
  }
  Warnings warnings;
  const config::Policy policy = config::load_policy(options.snapshot.config, warnings);
  print_warnings(warnings);
  reservations::Plans plans;
  read_ledger(options.ledger.path(), [&](auto& ledger) { plans = collector::read_plans(ledger); });
  const std::int64_t now = options.snapshot.now.value_or(wall_clock());
  const reservations::Query query{
      options.group,
      options.id,
      {options.since.value_or(0), options.until.value_or(reservations::kNever)}};
  return protocol::encode_reservations(Desk(plans, policy, {}, now).list(options.actor(), query),
                                       now);
}

// Returns the options, which live as long as the command.
template <typename Ask, typename Show>
ReserveOptions& declare_reserve(Command& command, Ask ask, Show show) {
  const auto options = std::make_shared<ReserveOptions>();
  command.on_run([=] {
    const std::string reply = ask(*options);
    options->ledger.json ? print_reply(reply) : show(reply);
  });
  return *options;
}

void add_reserve_add(Command& reserve) {
  Command command = reserve.subcommand("add", "Book room");
  command.example("parley reserve add --group physics --cpus 64 --for 2h --by '2027-01-08 09:00'");
  ReserveOptions& options = declare_reserve(
      command, [](const ReserveOptions& given) { return book(given, false); },
      [](std::string_view reply) { print_reservation("Booked", reply); });
  options.definition.add_to(command);
  command.text("--id", options.id, "ID", "An id of your own, which makes a retry safe");
  options.add_to(command, Need::required);
}

void add_reserve_update(Command& reserve) {
  Command command = reserve.subcommand("update", "Replace a definition");
  command.example("parley reserve update r12 --cpus 32 --for 4h --by 2027-01-09");
  ReserveOptions& options = declare_reserve(
      command, [](const ReserveOptions& given) { return book(given, true); },
      [](std::string_view reply) { print_reservation("Updated", reply); });
  command.text("ID,--id", options.id, "", "The reservation's id");
  options.definition.add_to(command);
  options.add_to(command, Need::optional);
}

void add_reserve_remove(Command& reserve) {
  Command command = reserve.subcommand("remove", "Give room back");
  command.example("parley reserve remove r12");
  ReserveOptions& options = declare_reserve(command, unbook, print_removal);
  command.text("ID,--id", options.id, "", "The reservation's id");
  options.add_to(command, Need::optional);
}

void add_reserve_list(Command& reserve) {
  Command command = reserve.subcommand("list", "Show reservations");
  command.example("parley reserve list --group physics");
  ReserveOptions& options = declare_reserve(command, list_bookings, print_reservations);
  command.text("ID,--id", options.id, "", "Only the one with this id");
  command.time("--since", options.since, "Only those whose deadline is after this");
  command.time("--until", options.until, "Only those whose arrival is before this");
  options.add_to(command, Need::optional);
}

}  // namespace

void add_reserve_command(Command& parley) {
  Command reserve = parley.subcommand("reserve", "Book room ahead of time");
  reserve.example("parley reserve add --group physics --cpus 64 --for 2h --by '2027-01-08 09:00'");
  add_reserve_add(reserve);
  add_reserve_update(reserve);
  add_reserve_remove(reserve);
  add_reserve_list(reserve);
}

}  // namespace parley::cli
