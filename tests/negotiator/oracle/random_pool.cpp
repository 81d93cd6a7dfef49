#include "tests/negotiator/oracle/random_pool.h"

#include <algorithm>
#include <array>
#include <memory>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "classad/support/text.h"
#include "tests/negotiator/oracle/dice.h"
#include "tests/negotiator/oracle/random_wishes.h"

namespace parley::negotiator::oracle {
namespace {

using classad::Ad;
using classad::Name;

const Traits kKnobs = {
    {"NEGOTIATOR_USE_SLOT_WEIGHTS", 12, "false"},
    {"CHARGE_DOMINANT_RESOURCE", 20, "true"},
    {"SLOT_WEIGHT", 25, "$weight"},
    {"NEGOTIATOR_SLOT_CONSTRAINT", 6, "Mips =!= 10"},
    {"NEGOTIATOR_SLOT_POOLSIZE_CONSTRAINT", 8, R"(<<Mips =!= 20,State != "Claimed">>)"},
    {"NEGOTIATOR_JOB_CONSTRAINT", 4, "ProcId != 1"},
    {"NEGOTIATOR_PRE_JOB_RANK", 50, "$pool_rank"},
    {"NEGOTIATOR_POST_JOB_RANK", 40, "$pool_rank"},
    {"NEGOTIATOR_CONSIDER_PREEMPTION", 8, "false"},
    {"NEGOTIATOR_CONSIDER_EARLY_PREEMPTION", 20, "true"},
    {"PREEMPTION_REQUIREMENTS", 70, "$preemption_requirements"},
    {"PREEMPTION_RANK", 50, "$preemption_rank"},
    {"ALLOW_PSLOT_PREEMPTION", 45, "true"},
    {"GROUP_RECLAIM", 40, "true"},
    {"GROUP_ACCEPT_SURPLUS", 60, "true"},
    {"GROUP_AUTOREGROUP", 8, "true"},
    {"GROUP_SORT_EXPR", 15, "$group_sort"},
    {"NEGOTIATOR_ALLOW_QUOTA_OVERSUBSCRIPTION", 40, "false"},
    {"LIC_LIMIT", 80, "<<0,2,3,5,9>>"},
    {"CONCURRENCY_LIMIT_DEFAULT_db", 60, "<<1,2,4>>"},
    {"CONCURRENCY_LIMIT_DEFAULT", 20, "3"},
};
const Traits kGroupKnobs = {
    {"GROUP_ACCEPT_SURPLUS_", 35, "<<true,false>>"},
    {"GROUP_AUTOREGROUP_", 10, "true"},
    {"GROUP_PRIO_FACTOR_", 10, "<<10,2000>>"},
};
// What jobs and machines may both have.
const Traits kLabels = {
    {"Tier", 70, "$small"},
    {"Size", 70, "$small"},
    {"Site", 70, "$site"},
    {"Loop", 40, "<<Loop,TARGET.Loop,true,Size == 2 || Loop>>"},
    {"Key", 30, R"(<<"Tier","Size","Memory","RequestCpus">>)"},
    {"Card", 40, "[Cores = <<1,2,4,Size>>]"},
};
const Traits kMachineTraits = {
    {"Mips", 90, "<<10,20,30,30>>"},
    {"KFlops", 30, "<<900,1100>>"},
    {"Start", 70, "$start"},
    {"Requirements", 50, "$slot_requirements"},
    {"Rank", 25, "$job_figure"},
    {"SlotWeight", 20, "$weight"},
    {"Spare", 50, "<<Cpus - 1,Cpus - TARGET.RequestCpus,Memory / 4096>>"},
    {"ConsumptionCpus", 20, "$consumption_cpus"},
    {"ConsumptionMemory", 20, "$consumption_memory"},
};
const Traits kClaimTraits = {
    {"TotalJobRunTime", 100, "<<60,60,1000,5000>>"}, {"CurrentRank", 15, "<<1,1.0,2,-1>>"},
    {"ConcurrencyLimits", 15, "$held_limits"},       {"RetirementTimeRemaining", 8, "<<0,600>>"},
    {"MaxJobRetirementTime", 8, "<<0,1000,3000>>"},
};
const Traits kJobTraits = {
    {"RequestCpus", 70, "$request_cpus"},
    {"RequestMemory", 50, "$request_memory"},
    {"RequestDisk", 20, "<<1,1500,40000000>>"},
    {"RequestGPUs", 12, "<<1,1,2>>"},
    {"RequestTokens", 8, "<<1,0.1,0.7>>"},
    {"Requirements", 80, "$job_requirements"},
    {"Needs", 60, "$machine_test && $machine_test"},
    {"Wish", 30, R"(<<"TARGET.Mips != 20","Cpus == 2","Tier">>)"},
    {"Rank", 40, "$machine_figure"},
    {"ConcurrencyLimits", 20, "$limits"},
    {"JobPrio", 30, "<<-1,1,5>>"},
    {"QDate", 100, "<<100,200,300>>"},
    {"JobStatus", 4, "<<2,5>>"},
};

constexpr std::array<std::string_view, 3> kSchedds = {"ap1", "ap2", "ap10"};
constexpr std::array<std::string_view, 4> kUsers = {"ana", "bo", "cy", "Di"};
const std::vector<std::vector<std::string>> kGroupTrees = {
    {},
    {"a", "b"},
    {"a", "b", "C"},
    {"a", "a.x", "a.y", "b"},
    {"a", "a.x", "a.y", "b", "b.x", "b.Y", "b.z"},
    {"a", "a.x", "a.x.p", "a.x.p.deep", "a.x.q", "a.y", "b"},
};

class Generator {
 public:
  Generator(std::uint64_t seed, const Recipe& recipe) : dice_(seed), recipe_(recipe) {
    if (!recipe.steady) {
      dice_.oddness = dice_.pick(std::array{0, 5, 15, 35});
      dice_.change = dice_.pick(std::array{0, 0, 10, 35});
    }
    // Spread counts the machines that a job's Requirements accept, so those must not change.
    if (recipe.placement && dice_.change > 0) dice_.oddness = 0;
    groups_ = dice_.pick(kGroupTrees);
    claimed_percent_ = dice_.pick(std::array{0, 30, 60, 85, 100});
    partitionable_percent_ = dice_.pick(std::array{0, 50, 50, 100});
    pool_ = Pool(knobs() + recipe.knobs);
    pool_.requirements_change = dice_.change > 0;
  }

  Pool generate() {
    add_submitters();
    add_machines();
    if (recipe_.placement) dice_.change = 0;
    for (int left = up_to(recipe_.clusters); left > 0; --left) add_cluster();
    return pool_;
  }

 private:
  int up_to(int most) { return dice_.between((most + 1) / 2, most); }

  std::string knobs() {
    std::string text = dice_.knob_lines(kKnobs);
    text += fmt::format("GROUP_NAMES = {}\n", fmt::join(groups_, ", "));
    for (const std::string& group : groups_) {
      text += dice_.knob_lines(kGroupKnobs, group);
      if (dice_.chance(50)) {
        text +=
            dice_.knob_lines({{"GROUP_QUOTA_DYNAMIC_", 90, "<<0.1,0.25,0.3,0.5,0.5,0.7>>"}}, group);
      } else {
        const double quota = dice_.between(0, 8) * std::max(recipe_.machines, 8) / 8.0;
        text += fmt::format("GROUP_QUOTA_{} = {}\n", group, quota + (dice_.chance(10) ? 0.5 : 0));
      }
    }
    return text;
  }

  void add_submitters() {
    for (int left = dice_.between(2, 7); left > 0; --left) {
      std::string name(dice_.pick(kUsers));
      if (!groups_.empty() && dice_.chance(85)) {
        name = fmt::format("{}.{}", dice_.pick(groups_), name);
      }
      submitters_.push_back(name);
      accountant::SubmitterStanding& standing = pool_.standing(name);
      standing.real_priority = dice_.pick(std::array{0.5, 0.5, 0.5, 1.0, 1.5, 3.3, 20.0});
      if (dice_.chance(12)) standing.floor = dice_.between(1, 5);
      if (dice_.chance(12)) standing.ceiling = dice_.between(0, recipe_.machines);
    }
    for (const config::Group& group : pool_.policy.groups) {
      accountant::GroupStanding& standing = pool_.standings.groups[to_lower(group.name)];
      standing.own_past_usage = dice_.pick(std::array{0.0, 0.0, 1.0, 2.5});
      standing.past_usage = standing.own_past_usage + dice_.between(0, 1);
    }
  }

  Ad offspring(const std::shared_ptr<const Ad>& base) {
    return dice_.chance(70) ? Ad(base, {}) : *base;
  }

  void add_machines() {
    std::vector<std::shared_ptr<const Ad>> kinds;
    for (int left = dice_.between(1, 4); left > 0; --left) {
      Ad kind = plain_slot();
      if (dice_.chance(40)) kind.erase(Name("SlotWeight"));
      dice_.give(kind, kLabels);
      dice_.give(kind, kMachineTraits);
      kinds.push_back(std::make_shared<const Ad>(kind));
    }
    const int count = up_to(recipe_.machines);
    const int rare = dice_.between(0, count - 1);
    for (int i = 0; i < count; ++i) {
      Ad ad = offspring(dice_.pick(kinds));
      dice_.give(ad, kLabels, /*rarity=*/5);
      dice_.give(ad, kMachineTraits, /*rarity=*/10);
      if (i == rare) dice_.give(ad, {{"Rare", 100, "$small"}, {"Start", 50, "TARGET.Late =!= 2"}});
      // Hosts have two slots, and their names sort in another order than they come.
      const std::string host = fmt::format("n{}.example.org", i / 2 * 7);
      set_text(ad, "Machine", host);
      set_number(ad, "SlotID", 1 + i % 2);
      add_machine(ad, fmt::format("slot{}", 1 + i % 2), host);
    }
  }

  void add_machine(Ad ad, const std::string& slot, const std::string& host) {
    if (!dice_.chance(partitionable_percent_)) {
      dice_.give(ad,
                 {{"Cpus", 50, "<<2,4,8>>"}, {"Memory", 60, "<<4096,16384>>"}, {"GPUs", 15, "1"}});
      occupy(ad, claimed_percent_);
      add_slot(ad, slot, host);
      return;
    }
    make_partitionable(ad);
    if (dice_.chance(50)) set_text(ad, "MachineResources", "Cpus Memory Disk Swap GPUs Tokens");
    const bool has_gpus = dice_.chance(40);
    const int parts = dice_.chance(claimed_percent_) ? dice_.between(1, 6) : 0;
    for (int part = 1; part <= parts; ++part) {
      Ad dynamic = ad;
      make_dynamic(dynamic);
      dice_.give(dynamic, {{"Cpus", 30, "<<2,2,4>>"},
                           {"Memory", 60, "<<1024,1024,4096>>"},
                           {"Disk", 100, "1024"},
                           {"GPUs", has_gpus ? 40 : 0, "1"}});
      occupy(dynamic, 97);
      add_slot(dynamic, fmt::format("{}_{}", slot, part), host);
    }
    dice_.give(ad, {{"Cpus", 100, parts > 0 ? "<<0,0,0,1,2>>" : "<<2,4,8,16>>"},
                    {"Memory", 100, parts > 0 ? "<<0,1000,4096,8192>>" : "<<3000,8192,32768>>"},
                    {"GPUs", has_gpus ? 100 : 0, "<<0,1,2>>"},
                    {"Tokens", 30, "<<0.3,1,2>>"}});
    const bool orphans = parts > 0 && dice_.chance(5);
    if (!recipe_.steady && dice_.chance(10)) occupy(ad, 50);
    if (!orphans) add_slot(ad, slot, host);
  }

  void occupy(Ad& slot, int percent) {
    if (!dice_.chance(percent)) {
      dice_.give(slot, {{"State", 10, R"(<<"Owner","Drained","Backfill">>)"}});
      return;
    }
    // Holders come mostly from the front of the list, so that some are far above their share.
    claim(slot, dice_.chance(50) ? submitters_.front() : dice_.pick(submitters_));
    dice_.give(slot, kClaimTraits);
    if (dice_.oddness == 0) {  // else they would upset size()
      dice_.give(slot,
                 {{"RemoteNegotiatingGroup", 20, R"("a")"}, {"RemoteAutoregroup", 20, "true"}});
    }
    dice_.give(slot, {{"State", 5, R"(<<"Matched","Preempting">>)"}});
    if (dice_.chance(4)) {
      const std::string& next = dice_.pick(submitters_);
      const bool grouped = next.find('.') != std::string::npos;
      set_text(slot, grouped ? "PreemptingAccountingGroup" : "PreemptingUser", at_domain(next));
      dice_.give(slot, {{"PreemptingConcurrencyLimits", 40, "$held_limits"}});
    }
  }

  void add_slot(Ad ad, const std::string& slot, const std::string& host) {
    const std::string name = fmt::format("{}@{}", slot, host);
    set_text(ad, "Name", name);
    pool_.machines.push_back({name, std::move(ad)});
  }

  void add_cluster() {
    const std::size_t schedd = dice_.between(0, kSchedds.size() - 1);
    const int cluster = ++last_cluster_[schedd];
    Ad ad = plain_job(dice_.pick(submitters_));
    dice_.give(ad, kLabels);
    dice_.give(ad, kJobTraits);
    if (dice_.chance(3)) set_text(ad, "User", "ana@elsewhere.org");
    set_number(ad, "ClusterId", cluster);
    const auto base = std::make_shared<const Ad>(ad);
    const int count = dice_.between(1, recipe_.jobs_per_cluster);
    for (int proc = 0; proc < count; ++proc) {
      Ad job = offspring(base);
      set_number(job, "ProcId", proc);
      dice_.give(job, kLabels, /*rarity=*/15);
      dice_.give(job, kJobTraits, /*rarity=*/30);
      if (proc > 0 && proc == count - 1) dice_.give(job, {{"Late", 40, "<<1,2>>"}});
      pool_.jobs.push_back({{cluster, proc, kSchedds[schedd]}, job});
    }
  }

  Dice dice_;
  const Recipe& recipe_;
  Pool pool_;
  std::vector<std::string> groups_;
  std::vector<std::string> submitters_;
  std::array<int, kSchedds.size()> last_cluster_{};
  int claimed_percent_ = 0;
  int partitionable_percent_ = 0;
};

}  // namespace

Pool random_pool(std::uint64_t seed, const Recipe& recipe) {
  const Pool pool = Generator(seed, recipe).generate();
  return recipe.placement ? with_placement(pool, seed) : pool;
}

Pool shuffled(Pool pool, std::uint64_t seed) {
  std::mt19937_64 engine(seed);
  std::shuffle(pool.machines.begin(), pool.machines.end(), engine);
  std::shuffle(pool.jobs.begin(), pool.jobs.end(), engine);
  return pool;
}

}  // namespace parley::negotiator::oracle
