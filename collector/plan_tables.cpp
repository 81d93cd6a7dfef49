#include "collector/plan_tables.h"

namespace parley::collector {
namespace {

using accountant::sql::Connection;
using accountant::sql::Statement;
using reservations::PlanState;
using reservations::Reservation;
using reservations::Resources;

bool has_plan_tables(Connection& ledger) {
  return ledger.integer("SELECT count(*) FROM sqlite_schema WHERE name = 'reservations'") > 0;
}

Resources resources_at(const Statement& row, int first) {
  return Resources::at_most(
      {row.real(first), row.real(first + 1), row.real(first + 2), row.real(first + 3)});
}

Statement& bind_resources(Statement& statement, const Resources& resources) {
  const negotiator::Container amounts = resources.amounts();
  return statement.bind(amounts.cpus, amounts.memory, amounts.disk, amounts.gpus);
}

[[noreturn]] void refuse_torn_plan(const Connection& ledger) {
  throw Error({ledger.path()}, "the tables of reservations disagree; restore them from a backup");
}

std::map<std::int64_t, Reservation> read_reservation_rows(Connection& ledger) {
  std::map<std::int64_t, Reservation> all;
  Statement row(ledger, R"sql(
    SELECT number, mode, agent, direction, id, group_name, owner, accepted, arrival, replanned, note,
           name, asked_arrival, deadline, period, requirements
    FROM reservations ORDER BY number)sql");
  std::map<std::string, reservations::Mode, std::less<>> modes;
  while (row.step()) {
    Reservation one{.number = row.integer(0)};
    reservations::Definition& asked = one.definition;
    if (!modes.contains(row.text(1)))
      modes.emplace(row.text(1), reservations::mode_named(row.text(1)));
    asked.mode = modes.find(row.text(1))->second;
    if (!row.text(2).empty()) asked.agent = config::agent_named(row.text(2));
    if (!row.text(3).empty()) asked.direction = config::direction_named(row.text(3));
    row.read(4, one.id, one.group, one.owner, one.accepted, one.arrival, one.replanned, one.note,
             asked.name, asked.arrival, asked.deadline, asked.period, asked.requirements);
    all.emplace_hint(all.end(), row.integer(0), std::move(one));
  }
  return all;
}

void read_stages_and_blocks(Connection& ledger, std::map<std::int64_t, Reservation>& all) {
  const auto owner_of = [&](const Statement& row) -> Reservation& {
    const auto found = all.find(row.integer(0));
    if (found == all.end()) refuse_torn_plan(ledger);
    return found->second;
  };
  Statement stage(ledger, R"sql(
    SELECT number, count, gang, duration, cpus, memory, disk, gpus
    FROM reservation_stages ORDER BY number, stage)sql");
  while (stage.step()) {
    owner_of(stage).definition.stages.push_back(
        {stage.integer(1), stage.integer(2), stage.integer(3), resources_at(stage, 4)});
  }
  Statement block(ledger, R"sql(
    SELECT number, since, until, count, stage FROM reservation_blocks ORDER BY number, position)sql");
  while (block.step()) {
    Reservation& one = owner_of(block);
    const auto index = static_cast<std::size_t>(block.integer(4));
    if (index >= one.definition.stages.size()) refuse_torn_plan(ledger);
    one.blocks.push_back({{block.integer(1), block.integer(2)}, block.integer(3), index});
  }
}

void erase_reservations(Connection& ledger, const reservations::PlanChange& change) {
  for (const char* text : {"DELETE FROM reservation_stages WHERE number = (SELECT number FROM "
                           "reservations WHERE id = ?)",
                           "DELETE FROM reservation_blocks WHERE number = (SELECT number FROM "
                           "reservations WHERE id = ?)",
                           "DELETE FROM reservations WHERE id = ?"}) {
    Statement erase(ledger, text);
    for (const std::string& id : change.erased) erase.run(id);
    for (const Reservation& one : change.put) erase.run(one.id);
  }
}

void add_reservations(Connection& ledger, std::span<const Reservation> all) {
  Statement row(ledger, R"sql(
    INSERT INTO reservations (number, mode, agent, direction, id, group_name, owner, accepted,
                              arrival, replanned, note, name, asked_arrival, deadline, period,
                              requirements)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?))sql");
  Statement stage_row(ledger, R"sql(
    INSERT INTO reservation_stages (cpus, memory, disk, gpus, number, stage, count, gang, duration)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?))sql");
  Statement block_row(ledger, R"sql(
    INSERT INTO reservation_blocks (number, position, since, until, count, stage)
    VALUES (?, ?, ?, ?, ?, ?))sql");
  const auto word = [](const auto& choice) { return choice ? to_string(*choice) : ""; };
  for (const Reservation& one : all) {
    const reservations::Definition& asked = one.definition;
    row.run(one.number, to_string(asked.mode), word(asked.agent), word(asked.direction), one.id,
            one.group, one.owner, one.accepted, one.arrival, one.replanned, one.note, asked.name,
            asked.arrival, asked.deadline, asked.period, asked.requirements);
    std::int64_t place = 0;
    for (const reservations::Stage& stage : asked.stages) {
      bind_resources(stage_row, stage.container)
          .bind_more(one.number, place++, stage.count, stage.gang, stage.duration)
          .step();
    }
    place = 0;
    for (const reservations::Block& block : one.blocks) {
      block_row.run(one.number, place++, block.span.start, block.span.end, block.count,
                    static_cast<std::int64_t>(block.stage));
    }
  }
}

void erase_plan_state(Connection& ledger, const std::string& group) {
  Statement(ledger, "DELETE FROM plans WHERE group_name = ?").run(group);
  Statement(ledger, "DELETE FROM plan_subgroups WHERE group_name = ?").run(group);
}

void replace_plan_state(Connection& ledger, const PlanState& state) {
  erase_plan_state(ledger, state.group);
  Statement plan(ledger, R"sql(
    INSERT INTO plans (cpus, memory, disk, gpus, group_name, short_since)
    VALUES (?, ?, ?, ?, ?, ?))sql");
  bind_resources(plan, state.capacity).bind_more(state.group, state.short_since).step();
  Statement row(ledger, R"sql(
    INSERT INTO plan_subgroups (cpus, memory, disk, gpus, group_name, position, id)
    VALUES (?, ?, ?, ?, ?, ?, ?))sql");
  std::int64_t position = 0;
  for (const reservations::Subgroup& subgroup : state.subgroups) {
    bind_resources(row, subgroup.quota).bind_more(state.group, position++, subgroup.id).step();
  }
}

}  // namespace

reservations::Plans read_plans(Connection& ledger) {
  reservations::Plans plans;
  if (!has_plan_tables(ledger)) return plans;
  std::map<std::int64_t, Reservation> all = read_reservation_rows(ledger);
  read_stages_and_blocks(ledger, all);
  reservations::PlanChange change{
      .states = read_plan_states(ledger),
      .last_number = ledger.integer("SELECT seq FROM sqlite_sequence WHERE name = 'reservations'")};
  change.put.reserve(all.size());
  for (auto& [number, one] : all) change.put.push_back(std::move(one));
  plans.apply(std::move(change));
  return plans;
}

std::vector<PlanState> read_plan_states(Connection& ledger) {
  std::vector<PlanState> states;
  if (!has_plan_tables(ledger)) return states;
  Statement plan(ledger, R"sql(
    SELECT cpus, memory, disk, gpus, group_name, short_since FROM plans ORDER BY group_name)sql");
  Statement subgroup(ledger, R"sql(
    SELECT cpus, memory, disk, gpus, id FROM plan_subgroups
    WHERE group_name = ? ORDER BY position)sql");
  while (plan.step()) {
    PlanState& state = states.emplace_back();
    state.capacity = resources_at(plan, 0);
    plan.read(4, state.group, state.short_since);
    for (subgroup.bind(state.group); subgroup.step();) {
      state.subgroups.push_back({std::string(subgroup.text(4)), resources_at(subgroup, 0)});
    }
  }
  return states;
}

void write_plans(Connection& ledger, const reservations::PlanChange& change) {
  if (change.empty()) return;
  erase_reservations(ledger, change);
  add_reservations(ledger, change.put);
  for (const PlanState& state : change.states) replace_plan_state(ledger, state);
  for (const std::string& group : change.dropped_groups) erase_plan_state(ledger, group);
}

void spare_leapt_over(reservations::PlanChange& change, const reservations::Plans& plans,
                      accountant::Leap leap, std::int64_t now) {
  std::erase_if(change.erased, [&](const std::string& id) {
    return leap.passed_over(plans.find(id)->definition.deadline, now);
  });
}

reservations::HoldAccount read_holds(Connection& ledger) {
  reservations::HoldAccount account;
  if (!has_plan_tables(ledger)) return account;
  Statement cost(ledger, "SELECT idle_core_seconds, charged_until FROM hold_cost");
  if (cost.step()) cost.read(0, account.idle_core_seconds, account.charged_until);
  Statement row(ledger, R"sql(
    SELECT machine, job, schedd, submitter, since, ready_at, idle_cores, idle_core_seconds
    FROM holds ORDER BY position)sql");
  while (row.step()) {
    auto& [hold, seconds] = account.entries.emplace_back();
    row.read(0, hold.machine, hold.job, hold.schedd, hold.submitter, hold.since, hold.ready_at,
             hold.idle_cores, seconds);
  }
  return account;
}

void write_holds(Connection& ledger, const reservations::HoldAccount& account) {
  ledger.execute("DELETE FROM holds; DELETE FROM hold_cost");
  Statement(ledger, "INSERT INTO hold_cost (idle_core_seconds, charged_until) VALUES (?, ?)")
      .run(account.idle_core_seconds, account.charged_until);
  Statement row(ledger, R"sql(
    INSERT INTO holds (machine, job, schedd, submitter, since, ready_at, idle_cores,
                       idle_core_seconds)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?))sql");
  for (const auto& [hold, seconds] : account.entries) {
    row.run(hold.machine, hold.job, hold.schedd, hold.submitter, hold.since, hold.ready_at,
            hold.idle_cores, seconds);
  }
}

}  // namespace parley::collector
