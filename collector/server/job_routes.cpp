#include <cstdlib>

#include <fmt/core.h>

#include "classad/support/json.h"
#include "collector/live/listing.h"
#include "collector/server/log.h"
#include "collector/server/routes.h"

namespace parley::server {
namespace {

// A job that none of so many machines would take is looked into on the side.
constexpr std::size_t kMachinesTriedAtOnce = 64;

live::Listing listing_of(const Call& call) {
  return {call.parameter("constraint"), call.parameter("attributes"), call.integer("limit"),
          call.now};
}

live::Verb verb_named(std::string_view name) {
  if (name == "remove") return live::Verb::remove;
  if (name == "hold") return live::Verb::hold;
  if (name == "release") return live::Verb::release;
  if (name == "edit") return live::Verb::edit;
  throw live::Refusal(live::Ground::not_found,
                      "jobs can only be sent remove, hold, release or edit");
}

double seconds_to_wait(const Call& call) {
  const std::string text = call.parameter("wait");
  char* end = nullptr;
  const double seconds = std::strtod(text.c_str(), &end);
  if (*end == '\0' && seconds >= 0) return seconds;
  throw Error("the parameter \"wait\" must be a number of seconds");
}

// Returns whether that settles it.
bool try_first_machines(live::FitSearch& search, const live::Cluster& cluster,
                        const live::Slots& slots) {
  const classad::Ad& sample = *slots.all().begin()->second.ad;
  for (const auto& [proc, job] : cluster.jobs) search.add(job.ad, sample);
  std::size_t tried = 0;
  for (const auto& [name, slot] : slots.all()) {
    if (search.all_fit()) break;
    if (tried++ == kMachinesTriedAtOnce) return false;
    search.try_machine(*slot.ad);
  }
  return true;
}

std::string with_warnings(protocol::Receipt receipt, const live::FitSearch& search) {
  for (std::string& warning : search.warnings()) receipt.warnings.push_back(std::move(warning));
  return encode(receipt);
}

}  // namespace

void Routes::reserve_cluster(const Call& call) {
  Json json;
  json.begin_object().field("cluster", pool_.reserve_cluster(call.caller)).end_object();
  call.reply({.body = json.text()});
}

void Routes::submit(const Call& call) {
  const std::string& body = call.request.body;
  protocol::Receipt receipt = pool_.submit(
      call.caller, call.integer_id(), protocol::decode_submission(body), sha256(body), call.now);
  const auto search = std::make_shared<live::FitSearch>(call.now);
  const live::Cluster* cluster = pool_.queue().find(receipt.cluster);
  if (pool_.slots().all().empty()) {
    receipt.warnings.emplace_back(
        "the pool has no machines at present, so the jobs will wait; 'parley worker' adds one");
  } else if (cluster != nullptr && !try_first_machines(*search, *cluster, pool_.slots())) {
    const auto prepare = [this, search, receipt] {
      std::vector<live::SharedAd> machines;
      machines.reserve(pool_.slots().all().size());
      for (const auto& [name, slot] : pool_.slots().all()) machines.push_back(slot.ad);
      return [search, receipt, machines = std::move(machines)] {
        for (const live::SharedAd& machine : machines) search->try_machine(*machine);
        return with_warnings(receipt, *search);
      };
    };
    return answer_on(fitters_, prepare, call.reply);
  }
  call.reply({.body = with_warnings(std::move(receipt), *search)});
}

void Routes::watch_cluster(const Call& call) {
  waiters_.add_watcher(call.integer_id(), call.choice("until", {"settled", "matched"}) == "matched",
                       seconds_to_wait(call), call.reply);
}

void Routes::list_jobs(const Call& call) {
  const auto prepare = [this, only = call.integer("cluster"), owner = call.parameter("owner"),
                        caller = call.caller, listing = listing_of(call)] {
    std::vector<classad::Ad> jobs;
    const auto add = [&](const live::Cluster& cluster) {
      if (!owner.empty() && cluster.status.owner != owner) return;
      for (const auto& [proc, job] : cluster.jobs) jobs.push_back(pool_.shown(job));
    };
    if (!only) {
      for (const auto& [id, cluster] : pool_.queue().clusters()) add(cluster);
    } else if (const live::Cluster* cluster = pool_.queue().find(*only)) {
      add(*cluster);
    }
    return [jobs = std::move(jobs), caller, listing]() mutable {
      return live::list_jobs(std::move(jobs), caller, listing);
    };
  };
  answer_on(readers_, prepare, call.reply);
}

void Routes::change_jobs(const Call& call) {
  const live::Verb verb = verb_named(call.id);
  const protocol::ActionReport report =
      pool_.act(call.caller, verb, protocol::decode_action(call.request.body), call.now);
  log_info(
      fmt::format("{} by {} changed {} job(s)", call.id, call.caller.user, report.changed.size()));
  call.reply({.body = encode(report)});
}

void Routes::list_slots(const Call& call) {
  const auto prepare = [this, listing = listing_of(call)] {
    std::vector<live::SlotView> slots;
    slots.reserve(pool_.slots().all().size());
    for (const auto& [name, slot] : pool_.slots().all()) slots.push_back(slot);
    return [slots = std::move(slots), listing] { return live::list_slots(slots, listing); };
  };
  answer_on(readers_, prepare, call.reply);
}

void Routes::advertise(const Call& call) {
  const bool only_changes = call.choice("changes", {"false", "true"}) == "true";
  std::vector<classad::Ad> ads = protocol::decode_ads(call.request.body);
  Json json;
  json.begin_object().field("slots", ads.size()).end_object();
  pool_.advertise(call.caller, std::move(ads), only_changes, call.now);
  call.reply({.body = json.text()});
}

void Routes::sync(const Call& call) {
  protocol::SyncRequest request = protocol::decode_sync_request(call.request.body);
  live::Heard heard = pool_.hear(call.caller, request, call.now);
  if (!heard.fault.empty()) log_warning(heard.fault);
  waiters_.add_worker(std::move(request), std::move(heard), call.reply);
}

}  // namespace parley::server
