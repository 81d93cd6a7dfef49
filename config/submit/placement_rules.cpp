#include <algorithm>
#include <array>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "classad/forms.h"
#include "classad/support/text.h"
#include "config/macro/syntax.h"
#include "config/placement/effects.h"
#include "config/placement/limits.h"
#include "config/placement/spread.h"
#include "config/quantities.h"
#include "config/submit/limits.h"
#include "config/submit/rules.h"

namespace parley::submit {
namespace {

using classad::Expr;
using classad::Name;
using classad::Value;
using config::TermOption;

constexpr TermOption kWeightOption{"weight", "Weight", TermOption::Kind::count,
                                   config::kMostTermWeight};

// A command whose name is an everyday word. A file that reads $(name) has its own use for it.
std::optional<Setting> everyday_command(Draft& draft, std::string_view name,
                                        std::string_view attribute) {
  const bool is_command = draft.take_as_command(name);
  std::optional<Setting> setting = draft.command({name});
  if (is_command || !setting) return setting;
  draft.warn(*setting, fmt::format("the file uses $({}), so this is only a macro; to place the "
                                   "job, rename the macro or write +{}",
                                   name, attribute));
  return std::nullopt;
}

// Sets the list that `translate` makes of the command's text.
template <typename Translate>
void set_records(Draft& draft, std::string_view attribute, const std::optional<Setting>& setting,
                 Translate translate) {
  if (!setting) return;
  if (setting->text.starts_with('{') || setting->text.starts_with('[')) {
    setting->refuse(fmt::format("to give a list of records, write +{}", attribute));
  }
  const config::ParseExpression parse = [&](const std::string& text) { return draft.parsed(text); };
  draft.spend(kBytesPerAttribute * setting->text.size() / 2);  // A tree is larger than its text.
  draft.set(attribute,
            setting->read_with([&](const std::string& text) { return translate(text, parse); }));
}

Expr spread_records(std::string_view text, const config::ParseExpression& parse) {
  Expr list = config::plain_spread(text, parse);
  const Name name("Spread");
  const classad::Ad job({{name, list}});
  classad::Evaluator evaluator(0);
  config::read_spread(config::Field(name, job, evaluator));  // Refuses options that conflict.
  return list;
}

Expr affinity_records(std::string_view text, const config::ParseExpression& parse) {
  static constexpr std::array kOptions = {kWeightOption, TermOption{"any_group", "AnyGroup"}};
  return config::terms_as_list(text, {.keyed = true, .options = kOptions}, parse);
}

Expr preference_records(std::string_view text, const config::ParseExpression& parse) {
  return config::terms_as_list(text, {.keyed = false, .options = {&kWeightOption, 1}}, parse);
}

// Cuts `text` at its first `separator`, and returns what followed.
std::optional<std::string_view> cut_off(std::string_view& text, std::string_view separator) {
  const std::size_t at = to_lower(text).find(separator);
  if (at == std::string::npos) return std::nullopt;
  const std::string_view rest = trim(text.substr(at + separator.size()));
  text = trim(text.substr(0, at));
  return rest;
}

std::string_view effect_named(std::string_view word) {
  for (const std::string_view effect : config::kEffectNames) {
    if (equal_ignoring_case(word, effect)) return effect;
  }
  throw Error(fmt::format("{} is not an effect; {}", config::excerpt(word),
                          config::suggest(word, config::kEffectNames)));
}

// KEY[=VALUE][:EFFECT] [for TIME]
Expr toleration_record(std::string_view written) {
  const std::string spaced = fmt::format("{}", fmt::join(split_list(written, " \t\r\n"), " "));
  std::string_view key = spaced;
  const auto time = cut_off(key, " for ");
  const auto effect = cut_off(key, ":");
  const auto value = cut_off(key, "=");
  if (key.empty() ||
      fmt::format("{}{}", key, value.value_or("")).find_first_of(" \"#=") != std::string::npos) {
    throw Error(
        fmt::format("{} is not a toleration; write as in gpu=a100:NoSchedule, "
                    "repair:NoExecute for 300",
                    config::excerpt(written)));
  }
  classad::Ad record;
  if (key != "*") record.set(Name("Key"), Expr(Value::string(key)));
  record.set(Name(value ? "Value" : "Operator"), Expr(Value::string(value.value_or("Exists"))));
  if (effect) record.set(Name("Effect"), Expr(Value::string(effect_named(*effect))));
  if (time) {
    const std::optional<std::int64_t> seconds = config::parse_duration(*time);
    if (!seconds) throw Error("follow for with a length of time, such as 300 or 5m");
    if (effect && effect_named(*effect) != "NoExecute") {
      throw Error("only NoExecute evicts, so only it takes a length of time");
    }
    record.set(Name("Seconds"), Expr(Value::integer(*seconds)));
  }
  return Expr(classad::Record{std::move(record)});
}

Expr toleration_records(std::string_view text, const config::ParseExpression&) {
  classad::List list;
  if (equal_ignoring_case(text, "none")) return Expr(std::move(list));
  const std::vector<std::string_view> items = split_list(text, ",");
  if (items.size() > config::kMostTaints) {
    throw Error(fmt::format("give at most {} tolerations", config::kMostTaints));
  }
  list.elements.reserve(items.size());
  for (const std::string_view item : items) list.elements.push_back(toleration_record(item));
  return Expr(std::move(list));
}

std::string_view plain_names(const Setting& setting) {
  const std::string_view text = setting.unquoted();
  if (text.find('#') != std::string_view::npos) {
    setting.refuse("put the comment on a line of its own");
  }
  if (text.find_first_of("\"{}") != std::string_view::npos) {
    setting.refuse("write names with no quotes or braces");
  }
  return text;
}

void set_one_name(Draft& draft, std::string_view attribute, const std::optional<Setting>& setting) {
  if (!setting) return;
  const std::vector<std::string_view> words = split_list(plain_names(*setting));
  if (words.size() != 1) setting->refuse("give one name");
  draft.set_text(attribute, words.front());
}

void set_bounded(Draft& draft, std::string_view attribute, const std::optional<Setting>& setting,
                 std::int64_t least) {
  if (!setting) return;
  const std::int64_t count = draft.integer(*setting);
  if (count < least || count > config::kMostGangSize ||
      setting->text.find('.') != std::string::npos) {
    setting->refuse(fmt::format("give a whole number from {} to {}", least, config::kMostGangSize));
  }
  draft.set_integer(attribute, count);
}

void set_locality(Draft& draft) {
  const auto machines = draft.command({"preferred_machines"});
  if (machines) {
    const std::vector<std::string_view> names = split_list(plain_names(*machines));
    if (names.empty() || names.size() > config::kMostPreferredMachines) {
      machines->refuse(fmt::format("give from 1 to {} names", config::kMostPreferredMachines));
    }
    draft.set_text("PreferredMachines", fmt::format("{}", fmt::join(names, ", ")));
  }
  const auto limit = draft.command({"locality_limit"});
  set_one_name(draft, "LocalityLimit", limit);
  if (limit && !machines && !draft.macro("MY.PreferredMachines")) {
    draft.warn(*limit, "this has no effect without preferred_machines");
  }
}

void set_placement_lists(Draft& draft) {
  set_records(draft, "AntiAffinity", draft.command({"anti_affinity"}), affinity_records);
  set_records(draft, "MachinePreferences", draft.command({"prefer_machines"}), preference_records);
  set_records(draft, "Tolerations", draft.command({"tolerations"}), toleration_records);
}

void set_standing(Draft& draft) {
  set_one_name(draft, "PriorityClass", draft.command({"priority_class"}));
  set_bounded(draft, "GangSize", draft.command({"gang_size"}), 1);
  set_bounded(draft, "DisruptionBudget", draft.command({"disruption_budget"}), 0);
}

void set_everyday_words(Draft& draft) {
  set_records(draft, "Spread", everyday_command(draft, "spread", "Spread"), spread_records);
  set_records(draft, "Affinity", everyday_command(draft, "affinity", "Affinity"), affinity_records);
  set_one_name(draft, "Profile", everyday_command(draft, "profile", "Profile"));
  if (const auto daemon = everyday_command(draft, "daemon", "Daemon")) {
    draft.set("Daemon", Expr(Value::boolean(draft.truth(*daemon))));
  }
}

}  // namespace

std::span<const Rule> placement_rules() {
  static constexpr auto kRules = std::to_array<Rule>({
      {"anti_affinity prefer_machines tolerations", set_placement_lists},
      {"preferred_machines locality_limit", set_locality},
      {"priority_class gang_size disruption_budget", set_standing},
      {"spread affinity profile daemon", set_everyday_words},
  });
  return kRules;
}

void check_gang_size(std::span<const classad::Ad> jobs, const Macro& command) {
  const Name name("GangSize");
  for (const classad::Ad& job : jobs) {
    const Expr* expr = job.find(name);
    const Value* size = expr != nullptr ? expr->literal() : nullptr;
    if (size == nullptr || size->number().value_or(0) <= static_cast<double>(jobs.size())) continue;
    throw Error(command.where,
                fmt::format("{0} is {1}, but the file queues {2} job(s), so the gang could never "
                            "start; queue {1} or more",
                            command.name, *size->number(), jobs.size()));
  }
}

}  // namespace parley::submit
