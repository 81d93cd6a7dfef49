#include <fmt/core.h>

#include "collector/fields.h"
#include "collector/placement_protocol.h"
#include "collector/server/live_routes.h"
#include "collector/server/log.h"

namespace parley::server {
namespace {

live::MarkRequest mark_request_in(const Call& call) {
  using enum live::Marking;
  const auto fields = protocol::Fields::parse(call.request.body);
  live::MarkRequest request;
  if (call.id == "taint") {
    request.verb = taint;
    fields.allow_only({"machine", "reason", "taints"});
  } else if (call.id == "drain") {
    request.verb = drain;
    fields.allow_only({"machine", "reason", "finish", "deadline_seconds"});
  } else if (call.id == "cordon" || call.id == "uncordon") {
    request.verb = call.id == "cordon" ? cordon : uncordon;
    fields.allow_only({"machine", "reason"});
  } else {
    throw live::Refusal(live::Ground::not_found,
                        "machines can only be sent taint, cordon, uncordon or drain");
  }
  fields.require({"machine"});
  fields.read("machine", request.machine);
  fields.read("reason", request.reason);
  fields.read("taints", request.taints);
  fields.read("finish", request.lets_finish);
  fields.read("deadline_seconds", request.deadline_seconds);
  return request;
}

void write_machine(Json& json, const live::MachineReport& report) {
  const live::Marks& marks = report.marks;
  json.begin_object().field("name", marks.name).field("cordoned", marks.cordoned);
  json.field("draining", marks.drain.has_value());
  json.field("deadline", marks.drain ? marks.drain->deadline : std::nullopt);
  json.field("taints", protocol::taint_texts(marks.taints)).field("reason", marks.reason);
  json.field("set_by", marks.set_by).field("time", marks.time);
  json.field("in_force", std::vector(report.in_force.begin(), report.in_force.end()));
  json.field("slots", report.slots).field("jobs", report.jobs).end_object();
}

void read_cap(const protocol::Fields& fields, std::string_view name,
              std::optional<std::size_t>& cap) {
  std::optional<std::int64_t> given;
  fields.read(name, given);
  if (!given) return;
  if (*given < 0) throw Error(fmt::format("\"{}\" must be 0 or more", name));
  cap = static_cast<std::size_t>(*given);
}

}  // namespace

void LiveRoutes::mark_machine(const Call& call) {
  Json json;
  write_machine(json, pool_.mark(call.caller, mark_request_in(call), call.now));
  call.reply({.body = json.text()});
}

void LiveRoutes::list_machines(const Call& call) {
  Json json;
  json.begin_array();
  for (const live::MachineReport& report :
       pool_.marked_machines(call.parameter("name"), call.now)) {
    write_machine(json, report);
  }
  call.reply({.body = json.end_array().text()});
}

void LiveRoutes::rebalance(const Call& call) {
  const auto fields = protocol::Fields::parse(call.request.body.empty() ? "{}" : call.request.body);
  fields.allow_only({"dry_run", "soft", "max", "max_per_machine", "max_per_group"});
  negotiator::RebalanceOptions options = pool_.settings().rebalance;
  bool dry_run = false;
  fields.read("dry_run", dry_run);
  fields.read("soft", options.soft_too);
  read_cap(fields, "max", options.most);
  read_cap(fields, "max_per_machine", options.most_per_machine);
  read_cap(fields, "max_per_group", options.most_per_group);
  if (!dry_run) log_info(fmt::format("{} asked for a rebalancing", call.caller.user));
  answer_after_rebalancing(options, dry_run, call.reply);
}

void LiveRoutes::answer_after_rebalancing(const negotiator::RebalanceOptions& options, bool dry_run,
                                          http::Reply reply) {
  rebalancer_.run(options, dry_run,
                  [dry_run, reply = std::move(reply)](const auto& result, const auto& fault) {
                    reply(late_response(fault, [&] { return protocol::encode(result, dry_run); }));
                  });
}

}  // namespace parley::server
