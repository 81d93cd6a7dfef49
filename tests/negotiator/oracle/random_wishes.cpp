#include "tests/negotiator/oracle/random_wishes.h"

#include <algorithm>
#include <array>
#include <map>

#include <fmt/format.h>

#include "tests/negotiator/oracle/dice.h"
#include "tests/negotiator/oracle/reader.h"

namespace parley::negotiator::oracle {
namespace {

// What one rule needs of the configuration, the machines and the jobs.
struct Theme {
  Traits knobs;
  Traits machines;
  Traits jobs;
};

const std::vector<Theme> kThemes = {
    {{{"DEFAULT_SPREAD", 8, "{$spread}"}}, {}, {{"Spread", 45, "{$spreads}"}}},
    {{}, {}, {{"Affinity", 30, "{$attractions}"}}},
    {{}, {}, {{"AntiAffinity", 35, "{$repulsions}"}}},
    {{},
     {{"Taints", 35, "{$taints}"}, {"Cordoned", 4, "true"}},
     {{"Tolerations", 40, "{$toleration}"}}},
    {{}, {{"CachedImages", 60, "{$images}"}}, {{"ContainerImage", 70, "$image_names"}}},
    {{}, {}, {{"MachinePreferences", 40, "{$preference, $preference}"}}},
    {{{"LOCALITY_LEVELS", 70, "Machine Rack Zone"},
      {"LOCALITY_DELAYS", 60, "0 <<0,60>> <<60,600>>"}},
     {},
     {{"PreferredMachines", 40, R"("$machine_name, $machine_name")"},
      {"LocalityLimit", 40, R"(<<"Machine","Rack">>)"},
      {"QDate", 70, "1800000000 - <<0,60,599,900>>"}}},
    {{}, {}, {{"GangSize", 45, "<<2,2,3,4,6>>"}}},
    {{{"PROFILE_NAMES", 100, "own"},
      {"PROFILE_RULES_own", 100, "$profile_rules"},
      {"PROFILE_RULES_default", 15, "$profile_rules"},
      {"PROFILE_QUEUE_ORDER_own", 60, "<<-ProcId,Size>>"}},
     {},
     {{"Profile", 45, R"(<<"own","own","spread">>)"}}},
    {{{"PRIORITY_CLASS_low", 100, "-5"},
      {"PRIORITY_CLASS_mid", 100, "10"},
      {"PRIORITY_CLASS_high", 100, "100"},
      {"NON_PREEMPTING_CLASSES", 25, "<<mid,high>>"},
      {"DEFAULT_PRIORITY_CLASS", 15, "<<low,mid>>"},
      {"CLASS_QUOTA_all", 35, "[$quota]"}},
     {},
     {{"PriorityClass", 65, "$class"}, {"DisruptionBudget", 35, "<<0,1,2>>"}}},
};

class Furnisher {
 public:
  Furnisher(const Pool& plain, std::uint64_t seed) : dice_(~seed), pool_(plain) {
    dice_.oddness = dice_.pick(std::array{0, 0, 20});
    const int percent = dice_.pick(std::array{15, 35, 70});
    for (const Theme& theme : kThemes) {
      if (dice_.chance(&theme == &kThemes.back() ? 50 : percent)) themes_.push_back(&theme);
    }
  }

  Pool furnish() {
    configure();
    label_machines();
    give_wishes();
    fill_claims();
    return pool_;
  }

 private:
  void configure() {
    std::string text = pool_.configuration;
    for (const Theme* theme : themes_) text += dice_.knob_lines(theme->knobs);
    if (text.find("PRIORITY_CLASS_") != std::string::npos) {
      const std::vector<config::Group>& groups = pool_.policy.groups;
      text +=
          fmt::format("CRITICAL_GROUPS = {}, {}\n", groups.back().name, dice_.pick(groups).name);
      if (dice_.chance(30)) {
        text += fmt::format("CLASS_QUOTA_one = [Group = \"{}\"; {}]\n", dice_.pick(groups).name,
                            dice_.expand("$quota"));
      }
      has_classes_ = true;
    }
    pool_.configure(text);
  }

  // The slots of one machine mostly agree.
  void label_machines() {
    const Reader read(pool_);
    std::map<std::string, Ad> labels;
    for (Machine& slot : pool_.machines) {
      const auto [known, is_new] = labels.try_emplace(read.text("Machine", slot.ad));
      if (is_new || dice_.chance(15)) {
        dice_.give(known->second, {{"Rack", 93, "$rack"}, {"Zone", 90, "<<1,2,2.0>>"}});
        for (const Theme* theme : themes_) dice_.give(known->second, theme->machines);
      }
      for (const auto& [name, expr] : known->second.attributes()) slot.ad.set(name, expr);
    }
  }

  void wish(Ad& job, int rarity = 1) {
    dice_.give(job, {{"App", 85, "$app"}}, rarity);
    for (const Theme* theme : themes_) dice_.give(job, theme->jobs, rarity);
  }

  void give_wishes() {
    Ad wishes;
    for (Job& job : pool_.jobs) {
      if (job.id.proc == 0) wish(wishes = {});
      for (const auto& [name, expr] : wishes.attributes()) job.ad.set(name, expr);
      wish(job.ad, /*rarity=*/20);
    }
  }

  // A running job is of a cluster that its holder has already, or of a new one.
  void fill_claims() {
    const Reader read(pool_);
    std::map<std::string, std::vector<Job>> models;
    for (const Job& job : pool_.jobs) {
      if (job.id.proc == 0) models[read.submitter(job.ad)].push_back(job);
    }
    for (Machine& slot : pool_.machines) {
      std::string holder = read.text("AccountingGroup", slot.ad);
      if (holder.empty()) holder = read.text("RemoteUser", slot.ad);
      if (holder.empty()) continue;
      if (has_classes_) dice_.give(slot.ad, {{"PriorityClass", 30, "$class"}});
      if (dice_.chance(12)) continue;
      if (models[holder].empty() || dice_.chance(25)) models[holder].push_back(new_cluster(holder));
      start(dice_.pick(models[holder]), slot);
    }
  }

  Job new_cluster(const std::string& holder) {
    Job job{{100 + std::ssize(pool_.jobs), 0, "ap1"}, plain_job(without_domain(holder))};
    set_number(job.ad, "ClusterId", static_cast<double>(job.id.cluster));
    wish(job.ad);
    return job;
  }

  void start(Job job, const Machine& slot) {
    job.id.proc = 100 + std::ssize(pool_.jobs);
    set_number(job.ad, "ProcId", static_cast<double>(job.id.proc));
    set(job.ad, "JobStatus", "2");
    set_text(job.ad, "RemoteHost", dice_.chance(2) ? "slot1@elsewhere" : slot.name);
    dice_.give(job.ad, {{"JobCurrentStartDate", 70, "1800000000 - <<60,1000,9000>>"}});
    pool_.jobs.push_back(std::move(job));
  }

  Dice dice_;
  Pool pool_;
  std::vector<const Theme*> themes_;
  bool has_classes_ = false;
};

}  // namespace

Pool with_placement(const Pool& pool, std::uint64_t seed) {
  return Furnisher(pool, seed).furnish();
}

}  // namespace parley::negotiator::oracle
