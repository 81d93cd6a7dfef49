#include <catch2/catch.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "classad/support/text.h"
#include "classad/unparse.h"
#include "config/groups.h"
#include "config/placement/limits.h"
#include "negotiator/placement/images.h"
#include "negotiator/placement/wishes.h"
#include "tests/support/cases.h"

namespace parley::negotiator {
namespace {

using Lines = std::vector<std::string>;

constexpr std::int64_t kNow = 2000;

std::string selecting(const std::optional<classad::Expr>& selector) {
  return selector ? " where " + classad::unparse(*selector) : "";
}

std::string describe(const config::Spread& spread) {
  return fmt::format("spread {} skew {} {}{}{}{}{}{}", spread.key.text(), spread.max_skew,
                     spread.hard ? "hard" : "soft",
                     spread.min_domains > 1 ? fmt::format(" domains {}", spread.min_domains) : "",
                     spread.honors_requirements ? "" : " any-machine",
                     spread.honors_taints ? " taints" : "",
                     spread.skips_missing_key ? " skips" : "", selecting(spread.selector));
}

std::string describe(const config::Profile& profile) {
  Lines parts;
  for (std::size_t rule = 0; rule < config::kRuleKinds; ++rule) {
    if (!profile.weights[rule]) continue;
    parts.push_back(
        fmt::format("{}:{}", to_string(config::RuleKind(rule)), *profile.weights[rule]));
  }
  for (const config::Spread& spread : profile.spread) parts.push_back("| " + describe(spread));
  if (profile.queue_order) parts.push_back("| order " + classad::unparse(*profile.queue_order));
  return fmt::format("profile {} {}", profile.name, fmt::join(parts, " "));
}

std::string describe(const config::ClassQuota& quota, const config::Policy& policy) {
  Lines parts;
  for (std::size_t id = 0; id < quota.covers.size(); ++id) {
    if (quota.covers[id]) parts.push_back(policy.placement->classes[id].name);
  }
  if (quota.covers_classless) parts.emplace_back("classless");
  for (const auto& cap : quota.caps) {
    parts.push_back(fmt::format("{}<={}", cap.resource ? cap.resource->text() : "jobs", cap.most));
  }
  return fmt::format("quota {} on {}: {}", quota.name, policy.groups[quota.group].name,
                     fmt::join(parts, " "));
}

Lines describe(const config::Policy& policy) {
  const config::Placement& placement = *policy.placement;
  Lines lines;
  for (const config::Profile& profile : placement.profiles) lines.push_back(describe(profile));
  for (const config::PriorityClass& one : placement.classes) {
    lines.push_back(fmt::format("class {} {}{}{}{}", one.name, one.priority,
                                one.critical ? " critical" : "", one.preempts ? "" : " gentle",
                                one.restricted ? " restricted" : ""));
  }
  for (const auto& quota : placement.class_quotas) lines.push_back(describe(quota, policy));
  std::string levels = "levels";
  for (const auto& [key, delay] : placement.levels)
    levels += fmt::format(" {}:{}", key.text(), delay);
  lines.push_back(fmt::format("{} anywhere:{}", levels, placement.anywhere_delay));
  return lines;
}

std::string describe(const Toleration& toleration) {
  return fmt::format("tolerates {}{}:{}{}", toleration.key.empty() ? "*" : toleration.key,
                     toleration.value ? "=" + *toleration.value : "",
                     toleration.effect ? to_string(*toleration.effect) : "*",
                     toleration.seconds ? fmt::format(" for {}", *toleration.seconds) : "");
}

Lines describe(const Wishes& wishes, const config::Placement& placement) {
  Lines lines;
  const auto add = [&](std::string_view label, const auto& value) {
    lines.push_back(fmt::format("{} {}", label, value));
  };
  if (wishes.profile != 0) add("profile", placement.profiles[wishes.profile].name);
  for (const config::Spread& spread : wishes.spread) lines.push_back(describe(spread));
  for (const AffinityTerm& term : wishes.affinity) {
    add(term.repels ? "avoids" : "joins",
        fmt::format("{} weight {}{}{}", term.key.text(), term.weight,
                    term.any_group ? " any-group" : "", selecting(term.selector)));
  }
  for (const auto& [selector, weight] : wishes.preferences) {
    add("prefers", std::to_string(weight) + selecting(selector));
  }
  for (const Toleration& toleration : wishes.tolerations) lines.push_back(describe(toleration));
  for (const std::string& image : wishes.images) add("image", image);
  for (const std::string& machine : wishes.preferred_machines) add("near", machine);
  if (wishes.locality_limit) add("within", placement.levels[*wishes.locality_limit].key.text());
  if (wishes.priority_class) add("class", placement.classes[*wishes.priority_class].name);
  if (wishes.gang_size != 1) add("gang", wishes.gang_size);
  if (wishes.disruption_budget) add("budget", *wishes.disruption_budget);
  if (wishes.daemon) lines.emplace_back("daemon");
  return lines;
}

// Follows the lines of a case that start with '>'. The top of each file of cases explains them.
class InputScript {
 public:
  Lines run(std::string_view text) && {
    const std::size_t first = text.starts_with('>') ? 0 : std::min(text.find("\n>"), text.size());
    attempt([&] {
      configure(text.substr(0, first));
      for (const std::string_view step : split_list(text.substr(first), "\n")) {
        const std::size_t end = std::min(step.find(' ', 2), step.size());
        attempt([&] { follow(step.substr(2, end - 2), trim(step.substr(end))); });
      }
    });
    return std::move(lines_);
  }

 private:
  void attempt(const std::function<void()>& work) {
    try {
      work();
    } catch (const Error& error) {
      lines_.push_back(fmt::format("error {}", error.what()));
    }
  }

  void add(const Lines& more) { lines_.insert(lines_.end(), more.begin(), more.end()); }

  void configure(std::string_view text) {
    Warnings warnings;
    policy_ = config::policy_from_text(text, warnings);
    for (const Diagnostic& warning : warnings) lines_.push_back("warning " + to_string(warning));
  }

  void follow(std::string_view verb, std::string_view rest) {
    if (verb == "show") {
      for (const std::string& line : describe(policy_)) {
        if (line.starts_with(rest)) lines_.push_back(line);
      }
    } else if (verb == "group") {
      group_ = config::find_group(policy_.groups, rest).value_or(config::kRootGroup);
    } else if (verb == "image") {
      lines_.push_back(full_image_name(rest));
    } else if (verb == "job") {
      add(describe(wishes_of(rest), *policy_.placement));
    } else if (verb == "machine" || verb == "on") {
      read_machine(classad::parse_ad(rest), verb == "machine");
    } else {
      REQUIRE(verb == "try");
      lines_.push_back(fate_of(wishes_of(rest).tolerations));
    }
  }

  Wishes wishes_of(std::string_view job) {
    return read_wishes(classad::parse_ad(job), group_, policy_, evaluator_);
  }

  void read_machine(const classad::Ad& machine, bool shown) {
    taints_ = read_taints(machine, evaluator_);
    if (!shown) return;
    for (const Taint& taint : taints_) {
      lines_.push_back(fmt::format("taint {}{}", to_string(taint),
                                   taint.since ? fmt::format(" since {}", *taint.since) : ""));
    }
    for (const auto& [name, megabytes] : read_cached_images(machine, evaluator_)) {
      lines_.push_back(fmt::format("cached {} {}", name, megabytes));
    }
  }

  std::string fate_of(std::span<const Toleration> tolerations) const {
    const auto borne = std::ranges::count_if(
        taints_, [&](const Taint& one) { return tolerates(tolerations, one); });
    const std::optional<TaintDeadline> end = taint_deadline(taints_, tolerations, kNow);
    return fmt::format(
        "bears {} of {}, {}", borne, taints_.size(),
        end ? fmt::format("leaves at {} for {}", end->time, end->taint.key) : "stays");
  }

  config::Policy policy_;
  config::GroupId group_ = config::kRootGroup;
  classad::Evaluator evaluator_{kNow};
  std::vector<Taint> taints_;
  Lines lines_;
};

TEST_CASE("knobs, jobs and machines say where jobs go, or are refused with a reason") {
  const std::string file = GENERATE("knobs", "jobs", "machines");
  const auto cases = testing::read_text_cases(fmt::format("tests/data/placement_{}.txt", file));
  REQUIRE_FALSE(cases.empty());
  for (const testing::TextCase& test : cases) {
    INFO(test.title);
    CHECK(test.abridged(InputScript().run(test.text)) == test.expected);
  }
}

TEST_CASE("lists are bounded") {
  const auto outcome = [](std::string_view step, std::string_view record, std::size_t count) {
    const Lines records(count, std::string(record));
    return InputScript().run(fmt::format("> {} = {{{}}}]", step, fmt::join(records, ","))).back();
  };
  const auto [step, record, most] = GENERATE(table<std::string, std::string, std::size_t>({
      {"job [Spread", R"([Key = "Rack"])", config::kMostTerms},
      {"job [AntiAffinity", R"([Key = "Rack"])", config::kMostTerms},
      {"job [Tolerations", R"([Key = "gpu"])", config::kMostTaints},
      {"job [PreferredMachines", R"("n1")", config::kMostPreferredMachines},
      {"machine [Taints", R"([Key = "gpu"; Effect = "NoSchedule"])", config::kMostTaints},
  }));
  CHECK_THAT(outcome(step, record, most), !Catch::StartsWith("error"));
  CHECK_THAT(outcome(step, record, most + 1), Catch::Contains(fmt::format("at most {}", most)));
}

}  // namespace
}  // namespace parley::negotiator
