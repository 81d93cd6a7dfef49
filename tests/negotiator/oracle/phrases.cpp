#include <map>
#include <vector>

#include <fmt/format.h>

#include "classad/support/text.h"
#include "tests/negotiator/oracle/dice.h"
#include "tests/negotiator/oracle/pool.h"

namespace parley::negotiator::oracle {
namespace {

struct Rule {
  std::vector<std::string_view> plain;
  std::vector<std::string_view> odd;
  std::vector<std::string_view> changing;
};

// Tier, Site and Size are in some jobs and some machines, so a bare name may be either ad's. Rare
// is in one machine, and Late in the last jobs of a cluster. Nothing has Absent. The manual
// leaves open whether size() counts the seven policy attributes, so it is taken modulo 7.
const std::map<std::string_view, Rule> kRules = {
    {"op", {{">=", ">=", ">=", ">", "<=", "<", "!=", "=="}, {"=?=", "=!="}}},
    {"site", {{R"("east")", R"("west")", R"("East")"}, {"3", "undefined", R"({"east"})"}}},
    {"small",
     {{"0", "1", "1", "2", "2", "3"},
      {"1.5", "2.0", "-1", "true", R"("2")", "undefined", "error", R"(real("NaN"))",
       R"(real("-INF"))", "9007199254740993", "9007199254740992", "TARGET.Size", "Loop",
       "Cpus / 2"}}},
    {"owner", {{R"("ana")", R"("bo")", R"("cy")"}}},

    // What a job reads of a machine
    {"machine_test",
     {{"TARGET.Memory >= RequestMemory", "TARGET.Cpus >= MY.RequestCpus", "Disk >= RequestDisk",
       "Memory >= <<1024,2048,4000>>", "TARGET.Cpus $op <<1,2,4>>", "TARGET.Cpus <= 4",
       "<<2048,8192>> $op TARGET.Memory", "TARGET.Tier $op $small", "Tier $op $small",
       "TARGET.Tier $op MY.Size", "TARGET.Site == $site", "Site =!= $site",
       "TARGET.Mips $op <<10,20,30>>", "(TARGET.GPUs ?: 0) >= (RequestGPUs ?: 0)",
       "($machine_test || $machine_test)", "($machine_test && $machine_test)", "!($machine_test)"},
      {"TARGET.Absent > 1",
       "isUndefined(TARGET.Rare)",
       "(TARGET.Rare ?: 1) $op (MY.Size ?: 1)",
       "(MY.Late ?: TARGET.Tier) =!= 2",
       "Loop",
       "(TARGET.Loop || true)",
       "TARGET.Tier",
       "(Size > 1 || Loop)",
       "eval(\"TARGET.Cpus $op 2\")",
       "eval(MY.Wish ?: \"true\")",
       R"(TARGET[MY.Key ?: "Cpus"] $op 2)",
       "size(TARGET) % 7 < 4",
       "size(MY) % 7 > 1",
       "TARGET.Card.Cores $op 2",
       "[room = TARGET.Cpus; enough = room >= 2].enough",
       "TARGET.Cpus * 1024 $op TARGET.Memory",
       "TARGET.Memory - RequestMemory >= 1024",
       "TARGET.Cpus % 2 == 0",
       "TARGET.Site $op 1",
       "TARGET.Name $op \"slot2\"",
       "regexp(\"[13579][.]\", TARGET.Machine)",
       "member(TARGET.Tier, {1, 2, MY.Size})",
       "(Tier > 1 ? TARGET.Cpus > 1 : TARGET.Memory > 2048)",
       "TARGET.Start",
       "TARGET.Spare $op $small",
       "TARGET.Cpus >= MY.Tier",
       "MY.ProcId % 3 != 1",
       "TARGET.Tier $op ProcId",
       "time() - TARGET.Mips > 0",
       "TARGET.Rank >= 0",
       "TARGET.State == \"Unclaimed\"",
       "$small"},
      {"SubmitterUserResourcesInUse < <<2,4,9>>", "TARGET.Cpus >= MY.SubmitterUserResourcesInUse",
       "(TARGET.Tier > 1 || SubmitterGroupResourcesInUse < SubmitterGroupQuota)",
       "(TARGET.RemoteUserResourcesInUse ?: 9) > <<1,3>>", "RemoteGroup =!= SubmitterGroup",
       "(SubmitterAutoregroup || TARGET.Tier =!= 1)",
       "(SubmitterUserResourcesInUse >= 2 || TARGET.Cpus <= 2)"}}},
    {"machine_figure",
     {{"0", "TARGET.Mips", "Mips", "-TARGET.Cpus", "TARGET.Memory", "TARGET.Tier", "Tier * Size",
       "($machine_test)", "$machine_figure + $machine_figure"},
      {"TARGET.Site", "-abs(TARGET.Cpus - RequestCpus)", "TARGET.Memory % 3000", "Loop",
       "TARGET.Mips * (ProcId % 2)", "TARGET.Rare * MY.Late", "size(TARGET) % 7", "TARGET.Spare"},
      {"TARGET.Mips * (SubmitterUserResourcesInUse - 2)", "TARGET.RemoteUserResourcesInUse",
       "-abs(TARGET.Cpus - SubmitterGroupResourcesInUse)"}}},
    {"job_requirements",
     {{"true", "true", "$machine_test", "$machine_test && $machine_test",
       "TARGET.Memory >= RequestMemory && TARGET.Cpus >= RequestCpus && $machine_test"},
      {"Needs && $machine_test", "Needs"}}},

    // What a machine reads of a job
    {"job_test",
     {{"TARGET.Owner != $owner", "Owner == $owner", "TARGET.RequestCpus $op <<1,2>>",
       "RequestMemory <= Memory / 2", "TARGET.Size $op MY.Tier", "Size $op $small",
       "TARGET.Site =?= MY.Site", "MY.Cpus > 1", "($job_test || $job_test)",
       "($job_test && $job_test)", "!($job_test)"},
      {"isUndefined(TARGET.Late)", "(MY.Rare ?: 0) <= (TARGET.Late ?: 1)", "TARGET.ProcId % 2 == 0",
       "Loop", "(Tier > 1 || TARGET.Loop)", "eval(\"TARGET.Size $op 1\")",
       R"(TARGET[MY.Key ?: "Size"] =!= 2)", "size(TARGET) % 7 > 2", "TARGET.Card.Cores =!= 2",
       "TARGET.Requirements", "MY.Cpus <= 4", "TARGET.JobPrio >= 0", "TARGET.Rank >= 0", "$small"},
      {"TARGET.SubmitterUserResourcesInUse < <<2,5>>", "SubmitterUserPrio < 2000",
       "SubmitterGroupResourcesInUse <= MY.Cpus", R"(TARGET.SubmitterNegotiatingGroup != "<none>")",
       "(RemoteGroupResourcesInUse ?: 9) > SubmitterGroupResourcesInUse"}}},
    {"start", {{"true", "true", "true", "$job_test", "$job_test || $job_test"}}},
    {"slot_requirements",
     {{"START && (WithinResourceLimits)", "START && (WithinResourceLimits)", "START",
       "$job_test && TARGET.RequestCpus <= Cpus && Memory >= TARGET.RequestMemory"}}},
    // A Rank that reads what carving changes can evict for ever, so none of those is plain.
    {"job_figure",
     {{"0", "TARGET.Owner == $owner", "Size", "TARGET.Size ?: 0", "TARGET.RequestCpus - 1",
       "TARGET.Site =?= MY.Site"},
      {"($job_test)", "($job_test)", "TARGET.Site", "MY.Cpus - TARGET.RequestCpus", "TARGET.Late",
       "ProcId % 2", "Loop"},
      {"SubmitterUserResourcesInUse < 3", "RemoteUserResourcesInUse > SubmitterUserResourcesInUse",
       "TARGET.SubmitterGroupResourcesInUse < TARGET.SubmitterGroupQuota"}}},

    // Resources and limits
    {"request_cpus",
     {{"1", "1", "1", "1", "2", "2", "3", "4", "8"},
      {"0", "0.5", "1.5", "undefined", "-1", R"("1")", "TARGET.Cpus", "min({TARGET.Cpus, 2})",
       "ifThenElse(TARGET.Tier > 1, 2, 1)", "1 + ProcId % 2", "min({Size, 4})"}}},
    {"request_memory",
     {{"512", "1000", "1024", "1024", "2048", "3000", "8192"},
      {"1000.5", "0", "undefined", "TARGET.Memory / 2", "1024 * RequestCpus", "1000 + ProcId"}}},
    {"consumption_cpus",
     {{"quantize(TARGET.RequestCpus, {1})", "quantize(TARGET.RequestCpus, {2})"},
      {"0", "0.25", "MY.Cpus", "TARGET.Size", "RequestCpus", "ceiling(Cpus / 2.0)"}}},
    {"consumption_memory",
     {{"quantize(TARGET.RequestMemory, {128})", "quantize(TARGET.RequestMemory, {2048})"},
      {"undefined", "TARGET.RequestMemory * 1.1", "MY.Memory / 2"}}},
    {"weight",
     {{"Cpus", "Cpus", "Cpus * 0.5", "Cpus * 0.1", "Cpus / 3.0", "max({Cpus, Memory / 2048})",
       "Cpus + Memory / 8192.0", "Cpus + 2 * (GPUs ?: 0)"},
      {"0", "2", "Absent", "Cpus - 2", R"("heavy")"}}},
    {"limits",
     {{R"("lic")", R"("LIC:2")", R"("db.east")", R"("lic, db.west:0.5")", R"("db.east db.west")"},
      {R"(strcat("db.", TARGET.Site))", R"(ifThenElse(TARGET.Tier > 1, "lic", ""))",
       R"(strcat("lic:", 1 + (TARGET.Cpus > 2)))"}}},
    {"held_limits", {{R"("lic")", R"("lic:2")", R"("db.east")", R"("lic,db.west:0.5")"}}},

    // Policy expressions, read in the machine
    {"pool_rank",
     {{"0", "Cpus", "-Cpus", "-Memory", "Mips", "MY.Tier", "RemoteOwner =?= UNDEFINED", "MY.Rank",
       "-abs(Cpus - TARGET.RequestCpus)", "($job_figure) * Mips"},
      {"MY.Site", "Memory % 3000", "Spare", "size(MY) % 7"},
      {"RemoteUserResourcesInUse", "Mips * (SubmitterUserResourcesInUse - 2)",
       "-abs(Cpus - SubmitterGroupResourcesInUse)"}}},
    {"preemption_rank",
     {{"0", "-TotalJobRunTime", "Cpus", "-Cpus", "RemoteUserPrio", "-abs(Cpus - RequestCpus)"},
      {"Site", "Tier", "$job_figure"},
      {"RemoteUserResourcesInUse", "RemoteGroupResourcesInUse - RemoteGroupQuota",
       "Cpus * (SubmitterUserResourcesInUse - 2)"}}},
    {"preemption_requirements",
     {{"true", "true", "true", "RemoteUserPrio > TARGET.SubmitterUserPrio * 1.2",
       "TotalJobRunTime < 3000", "SubmitterGroup =?= RemoteGroup", "$job_test"},
      {},
      {"RemoteUserResourcesInUse > SubmitterUserResourcesInUse + 2",
       "SubmitterGroupResourcesInUse < SubmitterGroupQuota && "
       "RemoteGroupResourcesInUse > RemoteGroupQuota",
       "RemoteAutoregroup || RemoteNegotiatingGroup != SubmitterNegotiatingGroup"}}},
    {"group_sort",
     {{"-GroupQuota", "GroupResourcesInUse", "-size(AccountingGroup)", "1",
       "GroupResourcesInUse / GroupQuota", "-GroupResourcesAllocated",
       R"(ifThenElse(AccountingGroup == "b", 1, undefined))"}}},

    // Placement
    {"rack", {{R"("r1")", R"("r2")", R"("r3")", R"("R1")"}, {"1", "{1}", R"("")"}}},
    {"key", {{R"("Rack")", R"("Rack")", R"("Machine")", R"("Zone")"}, {R"("Absent")"}}},
    {"app", {{R"("db")", R"("web")", R"("DB")"}, {R"(strcat("d", "b"))", "1", "undefined"}}},
    {"selector",
     {{"", "", "Selector = TARGET.App == $app;", "Selector = TARGET.App == MY.App;",
       "Selector = TARGET.Owner == $owner;", "Selector = TARGET.App =!= App;"},
      {"Selector = true;", "Selector = TARGET.ProcId % 2 == MY.ProcId % 2;",
       "Selector = TARGET.ClusterId == ClusterId;", "Selector = TARGET.Size $op MY.Tier;",
       "Selector = TARGET.App =?= App && TARGET.ProcId != 1;"}}},
    {"spread",
     {{"[$selector Key = $key]",
       "[$selector Key = $key; MaxSkew = <<1,2>>; MinDomains = <<1,1,3>>]",
       "[$selector Key = $key; Hard = false; MaxSkew = <<1,1,3>>]",
       "[Key = $key; Hard = <<true,false>>; HonorTaints = <<true,false>>; "
       "HonorRequirements = <<true,false>>]"}}},
    {"spreads", {{"$spread", "$spread", "$spread, $spread"}, {"", "[MaxSkew = 0]"}}},
    // No few of these weights cancel out.
    {"attraction",
     {{"[$selector Key = $key; $reach]", "[$selector Key = $key; Weight = <<50,100>>; $reach]"}}},
    {"repulsion",
     {{"[$selector Key = $key; $reach]", "[$selector Key = $key; Weight = 83; $reach]"}}},
    {"reach", {{"", "", "AnyGroup = true"}}},
    {"attractions", {{"$attraction", "$attraction", "$attraction, $attraction"}}},
    {"repulsions", {{"$repulsion", "$repulsion", "$repulsion, $repulsion"}}},
    {"effect",
     {{R"("NoSchedule")", R"("PreferNoSchedule")", R"("PreferNoSchedule")", R"("NoExecute")"}}},
    {"taint", {{R"([Key = <<"gpu","old">>; Value = <<"","x">>; Effect = $effect])"}}},
    {"taints", {{"$taint", "$taint, $taint"}}},
    {"toleration",
     {{R"([Key = <<"gpu","old">>; Operator = "Exists"])",
       R"([Operator = "Exists"; Effect = $effect])", R"([Key = "gpu"; Value = "x"])"}}},
    {"image", {{R"([Name = <<"app","lib:2">>; SizeMB = <<300,800,2500>>])"}}},
    {"images", {{"$image", "$image, $image"}}},
    {"image_names", {{R"("app")", R"("docker://lib:2")", R"("app, lib:2")", R"("rare")"}}},
    {"preference", {{"[Selector = TARGET.<<Mips,Cpus,Zone>> $op <<2,20>>; Weight = <<1,30,70>>]"}}},
    {"machine_name", {{"n<<0,7,14,21>>", "n<<7,28>>.example.org", "slot2@n0.example.org"}}},
    {"profile_rules",
     {{"image:<<1,5>>", "least-allocated balanced-use:<<0,2>>",
       "spread:<<off,0,9>> taints:<<off,0,1>>", "affinity:<<off,0,7>> image:<<off,0>>"}}},
    {"class",
     {{R"("low")", R"("low")", R"("mid")", R"("mid")", R"("high")", R"("high")",
       R"(<<"cluster-critical","node-critical">>)"}}},
    {"quota",
     {{R"(Classes = "high, mid"; Cpus = <<2,6,12>>)", R"(Operator = "Exists"; Jobs = <<3,8>>)",
       R"(Operator = "NotIn"; Classes = "low"; Memory = 16384; Jobs = 9)"}}},
};

}  // namespace

std::string Dice::expand(std::string_view phrase) {
  std::string text;
  while (!phrase.empty()) {
    std::size_t length = 1;
    if (phrase.starts_with('$')) {
      length = std::min(phrase.find_first_not_of("abcdefghijklmnopqrstuvwxyz_", 1), phrase.size());
      const Rule& rule = kRules.at(phrase.substr(1, length - 1));
      const bool is_odd = !rule.odd.empty() && chance(oddness);
      const bool changes = !rule.changing.empty() && chance(change);
      text += expand(pick(changes ? rule.changing : is_odd ? rule.odd : rule.plain));
    } else if (phrase.starts_with("<<")) {
      length = phrase.find(">>") + 2;
      text += pick(split_list(phrase.substr(2, length - 4), ","));
    } else {
      text += phrase.front();
    }
    phrase.remove_prefix(length);
  }
  return text;
}

void Dice::give(classad::Ad& ad, const Traits& traits, int rarity) {
  for (const Trait& trait : traits) {
    if (between(1, 100 * rarity) <= trait.percent) set(ad, trait.name, expand(trait.phrase));
  }
}

std::string Dice::knob_lines(const Traits& traits, std::string_view suffix) {
  std::string text;
  for (const Trait& knob : traits) {
    if (chance(knob.percent))
      text += fmt::format("{}{} = {}\n", knob.name, suffix, expand(knob.phrase));
  }
  return text;
}

}  // namespace parley::negotiator::oracle
