#include "collector/plan_reports.h"

#include "collector/plan_requests.h"

namespace parley::protocol {
namespace {

using reservations::Interval;
using reservations::PlanState;
using reservations::Reservation;
using reservations::ResourceCurve;
using reservations::Resources;

constexpr double kSecondsInHour = 3600;
constexpr std::int64_t kMostRepeatsDrawn = 20'000;

std::string_view state_of(const Reservation& reservation, std::int64_t now) {
  if (reservation.displaced()) return "displaced";
  if (reservation.held_at(now) != Resources()) return "active";
  const Interval extent = extent_of(reservation.blocks);
  return next_repeat(extent, reservation.definition.period, now).end > now ? "booked" : "ended";
}

// The runs that are not zero.
template <typename WriteValue>
void write_runs(Json& json, const ResourceCurve& curve, WriteValue write_value) {
  json.begin_array();
  const auto& keys = curve.keys();
  for (std::size_t i = 0; i + 1 < keys.size(); ++i) {
    if (keys[i].value == Resources()) continue;
    write_value(json.begin_object().field("start", keys[i].time).field("end", keys[i + 1].time),
                keys[i].value);
    json.end_object();
  }
  json.end_array();
}

void write_cores(Json& json, const ResourceCurve& curve) {
  using reservations::kCpus;
  write_runs(json, curve.map([](const Resources& all) { return Resources{{all[kCpus]}}; }),
             [](Json& run, const Resources& held) { run.field("cpus", held.amount(kCpus)); });
}

// Leaves the object open.
void begin_reservation(Json& json, const Reservation& reservation, std::int64_t now) {
  json.begin_object().field("id", reservation.id).field("name", reservation.definition.name);
  json.field("group", reservation.group).field("owner", reservation.owner);
  json.field("state", state_of(reservation, now)).field("note", reservation.note);
}

void write_reservation(Json& json, const Reservation& reservation, std::int64_t now) {
  begin_reservation(json, reservation, now);
  json.field("accepted", reservation.accepted).field("replanned", reservation.replanned);
  json.field("arrival", reservation.arrival).field("deadline", reservation.definition.deadline);
  json.field("period", reservation.definition.period);
  write_cores(json.key("allocation"), reservation.curve());
  json.key("blocks").begin_array();
  for (const reservations::Block& block : reservation.blocks) {
    json.begin_object().field("start", block.span.start).field("end", block.span.end);
    json.field("stage", block.stage + 1).field("count", block.count);
    write_resources(json, reservation.amounts_of(block)).end_object();
  }
  write_definition(json.end_array().key("definition"), reservation.definition);
  json.end_object();
}

// Leaves the object open.
void begin_plan(Json& json, const PlanState& state) {
  write_text(json.begin_object().key("group"), state.group);
  write_resources(json.key("capacity").begin_object(), state.capacity).end_object();
  write_resources(json.key("default").begin_object(), state.remainder()).end_object();
  json.field("short_since", state.short_since).key("subgroups").begin_array();
  for (const reservations::Subgroup& subgroup : state.subgroups) {
    write_resources(json.begin_object().field("id", subgroup.id), subgroup.quota).end_object();
  }
  json.end_array();
}

void write_hold_account(Json& json, const reservations::HoldAccount& account) {
  json.key("holds").begin_array();
  for (const auto& [hold, seconds] : account.entries) {
    write_text(json.begin_object().key("machine"), hold.machine);
    write_text(json.field("job", hold.job).key("schedd"), hold.schedd);
    write_text(json.key("submitter"), hold.submitter);
    json.field("since", hold.since).field("ready_at", hold.ready_at);
    json.field("idle_cores", hold.idle_cores).field("idle_core_hours", seconds / kSecondsInHour);
    json.end_object();
  }
  json.end_array().field("idle_core_hours", account.idle_core_seconds / kSecondsInHour);
}

Resources resources_of(const Fields& fields) {
  negotiator::Container amounts;
  fields.read("cpus", amounts.cpus);
  fields.read("memory", amounts.memory);
  fields.read("disk", amounts.disk);
  fields.read("gpus", amounts.gpus);
  return Resources::at_most(amounts);
}

double idle_core_seconds_of(const Fields& fields) {
  double hours = 0;
  fields.read("idle_core_hours", hours);
  return hours * kSecondsInHour;
}

PlanState plan_state_of(const Fields& plan) {
  plan.require({"capacity"});
  PlanState state{.capacity = resources_of(Fields(*plan.ad().find(classad::Name("capacity"))))};
  plan.read("group", state.group);
  plan.read("short_since", state.short_since);
  for (const Fields& subgroup : plan.objects("subgroups")) {
    state.subgroups.push_back({{}, resources_of(subgroup)});
    subgroup.read("id", state.subgroups.back().id);
  }
  return state;
}

negotiator::Hold hold_of(const Fields& fields) {
  negotiator::Hold hold;
  fields.read("machine", hold.machine);
  fields.read("job", hold.job);
  fields.read("schedd", hold.schedd);
  fields.read("submitter", hold.submitter);
  fields.read("since", hold.since);
  fields.read("ready_at", hold.ready_at);
  fields.read("idle_cores", hold.idle_cores);
  return hold;
}

}  // namespace

std::string encode_reservation(const Reservation& reservation, std::int64_t now) {
  Json json;
  write_reservation(json, reservation, now);
  return json.text();
}

std::string encode_reservations(ReservationList list, std::int64_t now) {
  Json json;
  json.begin_object().field("time", now).key("reservations").begin_array();
  for (const Reservation* reservation : list) write_reservation(json, *reservation, now);
  return json.end_array().end_object().text();
}

void write_summary(Json& json, const PlanSummary& summary) {
  json.key("plans").begin_array();
  for (const PlanState& state : summary.plans) {
    begin_plan(json, state);
    json.end_object();
  }
  write_hold_account(json.end_array(), summary.holds);
}

PlanSummary decode_summary(std::string_view json) {
  const Fields fields = Fields::parse(json);
  PlanSummary summary{.holds = {.idle_core_seconds = idle_core_seconds_of(fields)}};
  for (const Fields& plan : fields.objects("plans")) summary.plans.push_back(plan_state_of(plan));
  for (const Fields& hold : fields.objects("holds")) {
    summary.holds.entries.push_back({hold_of(hold), idle_core_seconds_of(hold)});
  }
  return summary;
}

std::string encode_timelines(const reservations::Plans& plans, ReservationList list,
                             const reservations::HoldAccount& holds, Interval window,
                             std::int64_t now) {
  for (const auto& [name, plan] : plans.groups()) {
    while (window.length() > 1 && plan.load.repeats_in(window) > kMostRepeatsDrawn) {
      window.end -= window.length() / 2;
    }
  }
  std::map<const reservations::GroupPlan*, std::vector<const Reservation*>> by_plan;
  for (const Reservation* one : list) by_plan[&plans.of(one->group)].push_back(one);

  Json json;
  json.begin_object().field("time", now).field("since", window.start).field("until", window.end);
  json.key("plans").begin_array();
  for (const auto& [name, plan] : plans.groups()) {
    begin_plan(json, plan.state);
    write_runs(json.key("load"), plan.load.over(window), write_resources);
    json.key("bookings").begin_array();
    for (const Reservation* reservation : by_plan[&plan]) {
      begin_reservation(json, *reservation, now);
      write_cores(json.key("allocation"), reservations::Load(reservation->uses()).over(window));
      json.end_object();
    }
    json.end_array().end_object();
  }
  write_hold_account(json.end_array(), holds);
  return json.end_object().text();
}

}  // namespace parley::protocol
