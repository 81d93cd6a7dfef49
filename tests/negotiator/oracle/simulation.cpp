#include "tests/negotiator/oracle/simulation.h"

#include <algorithm>

#include <fmt/format.h>

namespace parley::negotiator::oracle {

const Job& Simulation::job_of(const accountant::Match& match) const {
  for (const Job& job : pool_.jobs) {
    if (job.id.schedd == match.schedd && job.id.text() == match.job) return job;
  }
  throw Error(fmt::format("job {} is not in the queue", match.job));
}

std::vector<Machine>::iterator Simulation::find_slot(const std::string& name) {
  const auto found = std::find_if(pool_.machines.begin(), pool_.machines.end(),
                                  [&](const Machine& machine) { return machine.name == name; });
  if (found == pool_.machines.end()) throw Error(fmt::format("{} is not in the pool", name));
  return found;
}

Amounts Simulation::start(const accountant::Match& match) {
  const Reader read(pool_);
  const Job job = job_of(match);
  if (read.number("JobStatus", job.ad) != 1)
    throw Error(fmt::format("job {} is not idle", match.job));

  Machine host = *find_slot(match.machine);
  const bool partitionable = read.value("PartitionableSlot", host.ad).is_true();
  if (read.text("State", host.ad) == "Claimed" && match.evictions.empty()) {
    throw Error(fmt::format("{} is given away twice", host.name));
  }
  for (const accountant::Eviction& eviction : match.evictions) {
    requeue(eviction.slot, eviction.submitter);
    if (!partitionable) continue;
    host.ad = read.plus(host.ad, find_slot(eviction.slot)->ad);
    pool_.machines.erase(find_slot(eviction.slot));
  }
  Amounts limits = read.limits("ConcurrencyLimits", job.ad, &host.ad);
  if (!partitionable) {
    run_on(*find_slot(host.name), job, match.submitter, limits);
    return limits;
  }

  const std::optional<Amounts> piece = read.piece(job.ad, host.ad);
  if (!piece) throw Error(fmt::format("job {} does not fit in {}", match.job, host.name));
  find_slot(host.name)->ad = read.minus(host.ad, *piece);
  Machine dynamic{fmt::format("carved{}_{}", ++carved_, host.name), resized(host.ad, *piece)};
  make_dynamic(dynamic.ad);
  set_text(dynamic.ad, "Name", dynamic.name);
  run_on(dynamic, job, match.submitter, limits);
  pool_.machines.push_back(dynamic);
  return limits;
}

void Simulation::dismiss(const Dismissal& dismissal) {
  const Reader read(pool_);
  requeue(dismissal.slot, {});
  const auto slot = find_slot(dismissal.slot);
  if (!read.value("DynamicSlot", slot->ad).is_true()) {
    set_text(slot->ad, "State", "Unclaimed");
    for (const char* name : {"RemoteUser", "RemoteOwner", "AccountingGroup"}) {
      slot->ad.erase(classad::Name(name));
    }
    return;
  }
  Ad& parent = find_slot(slot->name.substr(slot->name.find('_') + 1))->ad;
  parent = read.plus(parent, slot->ad);
  pool_.machines.erase(slot);
}

void Simulation::requeue(const std::string& slot, const std::string& submitter) {
  const Reader read(pool_);
  for (Job& job : pool_.jobs) {
    if (read.text("RemoteHost", job.ad) != slot) continue;
    set(job.ad, "JobStatus", "1");
    job.ad.erase(classad::Name("RemoteHost"));
    return;
  }
  pool_.clusters = std::max<std::int64_t>(pool_.clusters, 1000);
  pool_.add_jobs(1, without_domain(submitter));
}

void Simulation::run_on(Machine& slot, const Job& job, const std::string& submitter,
                        const Amounts& limits) {
  std::string units;
  for (const auto& [name, amount] : limits) units += fmt::format("{}:{},", name, amount);
  claim(slot.ad, submitter);
  set_text(slot.ad, "ConcurrencyLimits", units);
  set_number(slot.ad, "TotalJobRunTime", 0);
  set_number(slot.ad, "CurrentRank", Reader(pool_).number("Rank", slot.ad, &job.ad));
  set_text(slot.ad, "JobId", job.id.text());
  Ad& running = std::ranges::find(pool_.jobs, job.id, &Job::id)->ad;
  set(running, "JobStatus", "2");
  set_text(running, "RemoteHost", slot.name);
}

void Simulation::pass_time(const accountant::Cycle& cycle, std::int64_t seconds) {
  accountant::advance(pool_.standings, pool_.policy, pool_.now);
  accountant::settle(pool_.standings, cycle);
  pool_.now += seconds;
  accountant::advance(pool_.standings, pool_.policy, pool_.now);
}

}  // namespace parley::negotiator::oracle
