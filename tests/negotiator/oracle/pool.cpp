#include "tests/negotiator/oracle/pool.h"

#include <cmath>
#include <map>

#include <fmt/format.h>
#include <fmt/os.h>

#include "classad/parse.h"
#include "classad/unparse.h"

namespace parley::negotiator::oracle {

using classad::Ad;
using classad::Expr;
using classad::Name;
using classad::Value;

namespace {

Ad ad_of(std::string_view attributes) { return classad::parse_ad(fmt::format("[{}]", attributes)); }

Ad changed(Ad ad, std::string_view attributes) {
  for (const auto& [name, expr] : ad_of(attributes).attributes()) ad.set(name, expr);
  return ad;
}

std::string_view user_in(std::string_view submitter) {
  return submitter.substr(submitter.rfind('.') + 1);
}

Pool& add_machines(Pool& pool, int count, const Ad& like) {
  for (int i = 0; i < count; ++i) {
    const std::string host = fmt::format("node{:04}.example.org", pool.machines.size());
    Ad ad = like;
    if (!ad.find(Name("Machine"))) set_text(ad, "Machine", host);
    if (!ad.find(Name("Name"))) set_text(ad, "Name", "slot1@" + host);
    const std::string name(ad.find(Name("Name"))->literal()->as_string());
    pool.machines.push_back({name, ad, {"machines.ads", pool.machines.size() + 1}});
  }
  return pool;
}

void write_ad(fmt::ostream& file, const Ad& ad) {
  for (const auto& [name, expr] : ad.attributes()) {
    file.print("{} = {}\n", name.text(), classad::unparse(expr, classad::Syntax::old_style));
  }
  file.print("\n");
}

}  // namespace

std::string at_domain(std::string_view submitter) {
  return fmt::format("{}@example.org", submitter);
}

std::string without_domain(std::string_view submitter) {
  return std::string(submitter.substr(0, submitter.find('@')));
}

void set(Ad& ad, std::string_view name, std::string_view expression) {
  // Parsing would otherwise take most of the time that the random pools cost.
  static std::map<std::string, Expr, std::less<>> parsed;
  auto found = parsed.find(expression);
  if (found == parsed.end()) {
    const Expr expr = classad::parse_expression(expression, classad::Syntax::new_style);
    found = parsed.emplace(expression, expr).first;
  }
  ad.set(Name(name), found->second);
}

void set_text(Ad& ad, std::string_view name, std::string_view text) {
  ad.set(Name(name), Expr(Value::string(text)));
}

void set_number(Ad& ad, std::string_view name, double number) {
  const bool whole = number == std::floor(number);
  ad.set(Name(name), Expr(whole ? Value::integer(std::llround(number)) : Value::real(number)));
}

Ad plain_slot() {
  static const Ad slot = ad_of(R"(
      MyType = "Machine"; State = "Unclaimed"; Activity = "Idle"; SlotID = 1;
      Cpus = 1; Memory = 2048; Disk = 100000000; SlotWeight = Cpus;
      Rank = 0.0; CurrentRank = 0.0; Start = true; Requirements = START && (WithinResourceLimits);
      WithinResourceLimits = (MY.Cpus > 0 && TARGET.RequestCpus <= MY.Cpus &&
                              MY.Memory > 0 && TARGET.RequestMemory <= MY.Memory))");
  return slot;
}

Ad plain_job(std::string_view submitter) {
  static const Ad job = ad_of(R"(
      MyType = "Job"; JobStatus = 1; JobUniverse = 5; JobPrio = 0; Rank = 0.0;
      RequestCpus = 1; RequestMemory = 1024; RequestDisk = 1024; Requirements = true)");
  Ad ad = job;
  set_text(ad, "Owner", user_in(submitter));
  set_text(ad, "User", at_domain(user_in(submitter)));
  if (user_in(submitter) != submitter) {
    set_text(ad, "AccountingGroup", submitter);
    set_text(ad, "AcctGroup", submitter.substr(0, submitter.rfind('.')));
  }
  return ad;
}

void make_partitionable(Ad& slot) {
  set(slot, "PartitionableSlot", "true");
  set_text(slot, "SlotType", "Partitionable");
  set_text(slot, "MachineResources", "Cpus Memory Disk Swap");
}

void make_dynamic(Ad& slot) {
  set(slot, "PartitionableSlot", "false");
  set(slot, "DynamicSlot", "true");
  set_text(slot, "SlotType", "Dynamic");
}

void claim(Ad& slot, std::string_view holder) {
  const std::string name = without_domain(holder);
  const std::string full_name = name == holder ? at_domain(holder) : std::string(holder);
  const std::string user = full_name.substr(name.rfind('.') + 1);
  set_text(slot, "State", "Claimed");
  set_text(slot, "Activity", "Busy");
  set_text(slot, "RemoteUser", user);
  set_text(slot, "RemoteOwner", user);
  if (user == full_name) {
    slot.erase(Name("AccountingGroup"));
  } else {
    set_text(slot, "AccountingGroup", full_name);
  }
}

Pool::Pool(std::string_view knobs) {
  configure(fmt::format("UID_DOMAIN = example.org\n{}\n", knobs));
}

void Pool::configure(std::string text) {
  configuration = std::move(text);
  Warnings warnings;
  policy = config::policy_from_text(configuration, warnings);
}

Pool& Pool::add_slots(int count, std::string_view attributes) {
  return add_machines(*this, count, changed(plain_slot(), attributes));
}

Pool& Pool::add_claimed(int count, std::string_view holder, std::string_view attributes) {
  Ad ad = plain_slot();
  claim(ad, holder);
  return add_machines(*this, count, changed(ad, attributes));
}

Pool& Pool::add_partitionable(int count, std::string_view attributes) {
  Ad ad = plain_slot();
  make_partitionable(ad);
  return add_machines(*this, count, changed(ad, attributes));
}

Pool& Pool::add_dynamic(int count, std::string_view holder, std::string_view attributes) {
  Ad ad = plain_slot();
  const Expr host = *machines.back().ad.find(Name("Machine"));
  ad.set(Name("Machine"), host);
  make_dynamic(ad);
  claim(ad, holder);
  ad = changed(ad, attributes);
  for (int i = 0; i < count; ++i) {
    set_text(ad, "Name", fmt::format("slot1_{}@{}", machines.size(), host.literal()->as_string()));
    add_machines(*this, 1, ad);
  }
  return *this;
}

Pool& Pool::add_jobs(int count, std::string_view submitter, std::string_view attributes) {
  Ad ad = changed(plain_job(submitter), attributes);
  set_number(ad, "ClusterId", static_cast<double>(++clusters));
  for (int proc = 0; proc < count; ++proc) {
    set_number(ad, "ProcId", proc);
    jobs.push_back({{clusters, proc}, ad, {"jobs.ads", jobs.size() + 1}});
  }
  return *this;
}

accountant::SubmitterStanding& Pool::standing(std::string_view submitter) {
  return standings.submitters[at_domain(submitter)];
}

Plan Pool::negotiate(const Options& options) const {
  return negotiator::negotiate({machines, jobs}, policy, standings, now, options);
}

void Pool::write(const std::filesystem::path& folder) const {
  std::filesystem::create_directories(folder);
  const auto open = [&](const char* name) { return fmt::output_file((folder / name).string()); };
  open("pool.conf").print("{}", configuration);
  auto machine_file = open("machines.ads");
  for (const Machine& machine : machines) write_ad(machine_file, machine.ad);
  auto job_file = open("jobs.ads");
  for (Job job : jobs) {
    if (!job.id.schedd.empty())
      set_text(job.ad, "GlobalJobId", fmt::format("{}#{}#0", job.id.schedd, job.id.text()));
    write_ad(job_file, job.ad);
  }
  auto priority_file = open("priorities.ads");
  for (const auto& [name, figures] : standings.submitters) {
    priority_file.print(
        "Name = \"{}\"\nPriority = {}\nPriorityFactor = {}\nFloor = {}\nCeiling = {}\n\n", name,
        accountant::effective_priority(standings, policy, name), figures.factor.value_or(0),
        figures.floor, figures.ceiling.value_or(-1));
  }
}

}  // namespace parley::negotiator::oracle
