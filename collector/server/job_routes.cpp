#include <algorithm>
#include <cstdlib>

#include <fmt/core.h>

#include "classad/support/json.h"
#include "collector/live/listing.h"
#include "collector/server/live_routes.h"
#include "collector/server/log.h"

namespace parley::server {
namespace {

// The first few machines usually settle whether jobs fit. The rest are tried on the side, a batch
// at a time.
constexpr std::size_t kMachinesTriedAtOnce = 64;
constexpr std::size_t kMachinesInBatch = 2048;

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

}  // namespace

struct LiveRoutes::Fitting {
  protocol::Receipt receipt;
  live::FitSearch search;
  http::Reply reply;
  std::string last_tried;
  bool all_tried = false;

  std::vector<live::SharedAd> next_machines(const live::Slots& slots, std::size_t most) {
    std::vector<live::SharedAd> machines;
    auto slot = slots.all().upper_bound(last_tried);
    for (; slot != slots.all().end() && machines.size() < most; ++slot) {
      machines.push_back(slot->second.ad);
    }
    all_tried = slot == slots.all().end();
    if (!all_tried) last_tried = std::prev(slot)->first;
    return machines;
  }

  void try_machines(const std::vector<live::SharedAd>& machines) {
    for (const live::SharedAd& machine : machines) search.try_machine(*machine);
  }
};

void LiveRoutes::reserve_cluster(const Call& call) {
  Json json;
  json.begin_object().field("cluster", pool_.reserve_cluster(call.caller)).end_object();
  call.reply({.body = json.text()});
}

void LiveRoutes::submit(const Call& call) {
  const std::string& body = call.request.body;
  protocol::Receipt receipt = pool_.submit(
      call.caller, call.integer_id(), protocol::decode_submission(body), sha256(body), call.now);
  const auto fitting =
      std::make_shared<Fitting>(Fitting{std::move(receipt), live::FitSearch(call.now), call.reply});
  const live::Slots& slots = pool_.slots();
  if (slots.all().empty()) {
    fitting->receipt.warnings.emplace_back(
        "the pool has no machines at present, so the jobs will wait; 'parley worker' adds one");
  } else if (const live::Cluster* cluster = pool_.queue().find(fitting->receipt.cluster)) {
    const classad::Ad& sample = *slots.all().begin()->second.ad;
    for (const auto& [proc, job] : cluster->jobs) fitting->search.add(job.ad, sample);
    fitting->try_machines(fitting->next_machines(slots, kMachinesTriedAtOnce));
  }
  reply_once_fitted(fitting);
}

void LiveRoutes::reply_once_fitted(const std::shared_ptr<Fitting>& fitting) {
  if (fitting->all_tried || fitting->search.all_fit()) {
    std::ranges::copy(fitting->search.warnings(), std::back_inserter(fitting->receipt.warnings));
    return fitting->reply({.body = encode(fitting->receipt)});
  }
  // The work only borrows it, since a reply must stay on this thread.
  const auto prepare = [this, borrowed = fitting.get()] {
    return [borrowed, machines = borrowed->next_machines(pool_.slots(), kMachinesInBatch)] {
      borrowed->try_machines(machines);
    };
  };
  fitters_.add(prepare, [this, fitting](const std::exception_ptr& fault) {
    fault ? fitting->reply({.body = encode(fitting->receipt)}) : reply_once_fitted(fitting);
  });
}

void LiveRoutes::watch_cluster(const Call& call) {
  waiters_.add_watcher(call.integer_id(), call.choice("until", {"settled", "matched"}) == "matched",
                       seconds_to_wait(call), call.reply);
}

void LiveRoutes::list_jobs(const Call& call) {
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
    return [jobs = std::move(jobs), reasons = cycles_.reasons(), caller, listing]() mutable {
      return live::list_jobs(std::move(jobs), caller, listing, *reasons);
    };
  };
  routes_.answer_aside(prepare, call.reply);
}

void LiveRoutes::change_jobs(const Call& call) {
  const live::Verb verb = verb_named(call.id);
  const protocol::ActionReport report =
      pool_.act(call.caller, verb, protocol::decode_action(call.request.body), call.now);
  log_info(
      fmt::format("{} by {} changed {} job(s)", call.id, call.caller.user, report.changed.size()));
  call.reply({.body = encode(report)});
}

void LiveRoutes::list_slots(const Call& call) {
  const auto prepare = [this, listing = listing_of(call)] {
    std::vector<live::SlotView> slots;
    slots.reserve(pool_.slots().all().size());
    for (const auto& [name, slot] : pool_.slots().all()) slots.push_back(slot);
    return [slots = std::move(slots), listing] { return live::list_slots(slots, listing); };
  };
  routes_.answer_aside(prepare, call.reply);
}

void LiveRoutes::advertise(const Call& call) {
  const bool only_changes = call.choice("changes", {"false", "true"}) == "true";
  std::vector<classad::Ad> ads = protocol::decode_ads(call.request.body);
  Json json;
  json.begin_object().field("slots", ads.size()).end_object();
  pool_.advertise(call.caller, std::move(ads), only_changes, call.now);
  call.reply({.body = json.text()});
}

void LiveRoutes::sync(const Call& call) {
  protocol::SyncRequest request = protocol::decode_sync_request(call.request.body);
  live::Heard heard = pool_.hear(call.caller, request, call.now);
  if (!heard.fault.empty()) log_warning(heard.fault);
  waiters_.add_worker(std::move(request), std::move(heard), call.reply);
}

}  // namespace parley::server
