// Runs tests/data/placement_cycles.txt, whose head explains the steps.

#include <sstream>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "classad/support/text.h"
#include "negotiator/match/matching.h"
#include "negotiator/pool/assemble.h"
#include "negotiator/rebalance.h"
#include "tests/negotiator/oracle/simulation.h"
#include "tests/negotiator/outcome.h"
#include "tests/support/cases.h"

namespace parley::negotiator::oracle {
namespace {

// "a1*3 b1" is a1, a1, a1, b1.
std::vector<std::string> repeated_words(std::string_view text) {
  std::vector<std::string> words;
  for (const std::string_view word : split_list(text, " ")) {
    const auto parts = split_list(word, "*");
    words.insert(words.end(), parts.size() > 1 ? std::stoi(std::string(parts[1])) : 1,
                 std::string(parts[0]));
  }
  return words;
}

std::string_view machine_in(std::string_view slot) { return slot.substr(slot.find('@') + 1); }

class CaseScript {
 public:
  CaseScript() { pool_.now = 1000; }

  std::vector<std::string> run(const std::string& text) && {
    std::istringstream lines(text);
    for (std::string line; std::getline(lines, line);) {
      if (!line.starts_with("> ")) {
        pool_.configure(pool_.configuration + line + "\n");
        continue;
      }
      const std::size_t colon = std::min(line.find(':'), line.size());
      std::vector<std::string> words = repeated_words(line.substr(2, colon - 2));
      const std::string verb = words.front();
      words.erase(words.begin());
      step(verb, words, line.substr(std::min(colon + 1, line.size())));
    }
    return std::move(printed_);
  }

 private:
  using Words = std::vector<std::string>;

  void step(const std::string& verb, const Words& words, const std::string& attributes) {
    if (verb == "machines" || verb == "slots") return add_machines(verb, words, attributes);
    if (verb == "cluster") return add_cluster(words, attributes);
    if (verb == "negotiate") return print(Outcome(pool_));
    if (verb == "scores") return print_scores();
    if (verb == "rebalance") return print_rebalancing(words);
    if (verb == "priority") {
      pool_.standing(words.at(0)).real_priority = std::stod(words.at(1));
      return;
    }
    REQUIRE(verb == "now");
    pool_.now = std::stoll(words.at(0));
  }

  void add_machines(const std::string& kind, const Words& names, const std::string& attributes) {
    for (const std::string& name : names) {
      const std::string all = fmt::format(
          R"(Name = "slot1@{0}"; Machine = "{0}"; Rack = "{1}"; {2})", name, name[0], attributes);
      kind == "slots" ? pool_.add_slots(1, all)
                      : pool_.add_partitionable(1, "Cpus = 8; Memory = 16384; " + all);
    }
  }

  void add_cluster(const Words& words, const std::string& attributes) {
    pool_.add_jobs(static_cast<int>(words.size()) - 1, words[0], attributes);
    for (std::size_t i = 1; i < words.size(); ++i) {
      if (words[i] == "idle") continue;
      const std::string machine = words[i].substr(0, words[i].find('!'));
      simulation_.start({fmt::format("{}.{}", pool_.clusters, i - 1), "", "slot1@" + machine,
                         at_domain(words[0])});
      if (machine != words[i]) set_text(pool_.machines.back().ad, "State", "Preempting");
    }
  }

  void print(const Plan& plan) {
    for (const Diagnostic& warning : plan.warnings)
      printed_.push_back("warning " + warning.message);
    for (const accountant::Match& match : plan.cycle.matches) {
      std::string line = fmt::format("{} {}", match.job, machine_in(match.machine));
      for (const accountant::Eviction& victim : match.evictions) {
        line += fmt::format(", evicting {} by {}", victim.job, to_string(victim.rule));
      }
      printed_.push_back(line);
    }
    for (const Waiting& waiting : plan.waiting) print(waiting);
    print(plan.dismissals);
    if (plan.look_again_at) printed_.push_back(fmt::format("again at {}", *plan.look_again_at));
  }

  void print(const Waiting& waiting) {
    std::string line(to_string(waiting.reason));
    for (const std::size_t job : waiting.jobs)
      line += fmt::format(" {}", pool_.jobs[job].id.text());
    printed_.push_back(line);
    for (const Objection& one : waiting.objections) {
      printed_.push_back(fmt::format("  {} on {}: {}", one.rule, one.machines, one.text));
    }
  }

  void print(const std::vector<Dismissal>& dismissals) {
    for (const Dismissal& one : dismissals) {
      printed_.push_back(fmt::format("{} leaves {}: {}", one.job, machine_in(one.slot), one.cause));
    }
  }

  void print_scores() {
    Warnings warnings;
    const Reading reading{pool_.policy, pool_.now, 1, warnings};
    const negotiator::Pool read = read_pool({pool_.machines, pool_.jobs}, reading);
    Matching matching(read, {}, reading, available_instruction_sets().back());
    const Rulebook* rules = matching.placement.rulebook(0);
    REQUIRE(rules != nullptr);
    printed_.push_back(fmt::format(
        "scores {}", fmt::join(rules->merits(matching.placement.topology().hosts()), " ")));
  }

  void print_rebalancing(const Words& words) {
    const auto cap = [&](const char* name) -> std::optional<std::size_t> {
      const auto word = std::ranges::find(words, name);
      return word != words.end() ? std::optional(std::stoul(word[1])) : std::nullopt;
    };
    const Rebalancing result = rebalance(
        {pool_.machines, pool_.jobs}, pool_.policy, pool_.now,
        {cap("most"), cap("per-machine"), cap("per-group"), std::ranges::count(words, "soft") > 0});
    print(result.dismissals);
    for (const Imbalance& imbalance : result.imbalances) {
      std::string line =
          fmt::format("{} {}", imbalance.mended ? "mended" : "uneven", imbalance.job);
      for (const Imbalance::Domain& domain : imbalance.domains) {
        line += fmt::format(" {}:{}>{}", domain.name, domain.before, domain.after);
      }
      printed_.push_back(line);
    }
  }

  Simulation simulation_{Pool()};
  Pool& pool_ = simulation_.pool();
  std::vector<std::string> printed_;
};

TEST_CASE("the cases of placement") {
  const auto cases = testing::read_text_cases("tests/data/placement_cycles.txt");
  REQUIRE(!cases.empty());
  for (const testing::TextCase& one : cases) {
    CAPTURE(one.title);
    const std::vector<std::string> printed = one.abridged(CaseScript().run(one.text));
    CHECK(fmt::to_string(fmt::join(printed, "\n")) ==
          fmt::to_string(fmt::join(one.expected, "\n")));
  }
}

}  // namespace
}  // namespace parley::negotiator::oracle
