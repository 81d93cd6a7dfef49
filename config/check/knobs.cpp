#include "config/check/knobs.h"

#include <algorithm>

#include <fmt/core.h>

#include "classad/support/text.h"
#include "config/check/needless.h"
#include "config/check/spelling.h"
#include "config/macro/syntax.h"

namespace parley::config {
namespace {

// Suggestions compare one name with many, so a huge file gets only its first ones.
constexpr std::size_t kMostSuggestionWork = 2'000'000;

// Visits (name, whether it must be defined) for each $(NAME...) and $FUNCTION(NAME...).
void for_each_macro_use(std::string_view text, const auto& visit) {
  std::size_t end = 0;
  while (const std::optional<Opening> opening = find_opening(text, end)) {
    end = opening->body;
    while (end < text.size() && is_name_character(text[end])) ++end;
    const std::string_view name = text.substr(opening->body, end - opening->body);
    if (!name.empty()) visit(name, opening->function.empty() && text.substr(end).starts_with(')'));
  }
}

std::vector<std::string_view> spellings_of(const KnobNames& names) {
  std::vector<std::string_view> spellings;
  spellings.reserve(names.size());
  for (const auto& entry : names) spellings.emplace_back(entry.second);
  return spellings;
}

// Knobs of HTCondor's other daemons and tools that are a letter from one that Parley reads.
bool is_lookalike(std::string_view key) {
  return key == "q_query_timeout" || key.starts_with("slot_type_");
}

struct Guess {
  Likeness likeness = Likeness::none;
  std::string meant;
};

class NameChecker {
 public:
  NameChecker(const MacroTable& macros, const Reading& reading, const Vocabulary& vocabulary,
              const KnobNames& listed, Findings& findings)
      : macros_(macros),
        reading_(reading),
        vocabulary_(vocabulary),
        listed_(listed),
        findings_(findings),
        groups_(spellings_of(listed)),
        knobs_(spellings_of(vocabulary.knobs)),
        prefixes_(spellings_of(vocabulary.group_prefixes)) {
    constexpr std::size_t kShortestKnob = 10;  // STARTD is no misspelling of START.
    std::erase_if(knobs_, [](std::string_view knob) { return knob.size() < kShortestKnob; });
    for (const auto& entry : needless_knobs()) knobs_.push_back(entry.second.knob);
    for (const Macro* macro : macros.assigned()) {
      for_each_macro_use(macro->text, [&](auto name, bool) { helpers_.insert(to_lower(name)); });
    }
  }

  void check(const Macro& macro) {
    const std::string_view name = macros_.without_prefix(macro.name);
    const std::string key = to_lower(name);
    const bool is_read = reading_.looked_up.contains(key);
    if (const Macro* earlier = macros_.replaced(macro.name); earlier != nullptr && is_read) {
      report_replaced(macro, *earlier);
    }
    if (macro.text.empty()) return;
    if (const Macro* seen = macros_.find(name); seen != &macro) {
      if (is_read) report_hidden(macro, *seen);
    } else if (const auto needless = needless_knobs().find(key);
               needless != needless_knobs().end()) {
      if (is_read) return;
      add(Severity::note, "needless", macro,
          fmt::format("is not needed by Parley: {}", needless->second.because),
          kRemoveUnlessShared);
    } else if (const auto group = group_named_by(name)) {
      if (!listed_.contains(to_lower(*group))) report_unknown_group(macro, *group, key);
    } else if (!is_read && !helpers_.contains(key) && !vocabulary_.knobs.contains(key)) {
      if (!is_lookalike(key)) check_spelling(macro, name);
    }
  }

 private:
  void add(Severity severity, std::string_view kind, const Macro& macro, std::string_view complaint,
           std::string remedy) {
    findings_.push_back({severity, kind, macro.where, fmt::format("{} {}", macro.name, complaint),
                         std::move(remedy)});
  }

  bool may_compare_with(std::span<const std::string_view> names) {
    return (work_ += names.size()) <= kMostSuggestionWork;
  }

  Guess best_guess(std::string_view name, std::span<const std::string_view> known) {
    Guess best;
    if (!may_compare_with(known)) return best;
    for (const std::string_view candidate : known) {
      const Likeness like = likeness(name, candidate);
      if (like > best.likeness) best = {like, std::string(candidate)};
    }
    return best;
  }

  // If two prefixes fit, a listed group wins, and then the longer prefix.
  std::optional<std::string_view> group_named_by(std::string_view knob) const {
    if (vocabulary_.knobs.contains(to_lower(knob))) return std::nullopt;
    std::optional<std::string_view> group;
    for (const std::string_view prefix : prefixes_) {
      if (!starts_with_ignoring_case(knob, prefix)) continue;
      group = knob.substr(prefix.size());
      if (listed_.contains(to_lower(*group))) break;
    }
    return group;
  }

  // A knob of the pool, or a listed group's, as for GROUP_QOUTA_physics.
  Guess guess_knob(std::string_view name) {
    constexpr std::size_t kLongestPrefix = 64;
    Guess best = best_guess(name, knobs_);
    for (auto at = name.find_first_of("_."); at < kLongestPrefix;
         at = name.find_first_of("_.", at + 1)) {
      const std::string_view group = name.substr(at + 1);
      if (!listed_.contains(to_lower(group))) continue;
      const Guess prefix = best_guess(name.substr(0, at + 1), prefixes_);
      if (prefix.likeness > best.likeness) {
        best = {prefix.likeness, fmt::format("{}{}", prefix.meant, group)};
      }
    }
    return best;
  }

  // A later file is the usual way to override an earlier one.
  void report_replaced(const Macro& macro, const Macro& earlier) {
    add(macro.where.file == earlier.where.file ? Severity::warning : Severity::note, "set-twice",
        macro,
        fmt::format("is also set at {}, to {}, which does not stand", to_string(earlier.where),
                    excerpt(earlier.text)),
        fmt::format("remove one of the two, or add to the value with {0} = $({0}) ...",
                    macro.name));
  }

  void report_hidden(const Macro& macro, const Macro& by) {
    if (macro.text == by.text) return;
    add(Severity::note, "hidden", macro,
        fmt::format("is hidden by {}, at {}", by.name, to_string(by.where)),
        "make changes there, or remove one of the two");
  }

  std::string remedy_for_group(std::string_view name, std::string_view group) {
    if (const Guess knob = guess_knob(name); knob.likeness != Likeness::none) {
      return fmt::format("did you mean {}?", knob.meant);
    }
    if (may_compare_with(groups_)) {
      const std::string leaf = "." + to_lower(group.substr(group.rfind('.') + 1));
      const auto below = std::ranges::find_if(
          listed_, [&](const auto& entry) { return entry.first.ends_with(leaf); });
      const auto meant = below != listed_.end() ? below->second : nearest(group, groups_);
      if (meant) return fmt::format("did you mean {}? If not, add it to GROUP_NAMES", *meant);
    }
    return fmt::format("add {} to GROUP_NAMES, or remove the line", group);
  }

  void report_unknown_group(const Macro& macro, std::string_view group, const std::string& key) {
    if (helpers_.contains(key) && best_guess(group, groups_).likeness != Likeness::slip) {
      return add(Severity::note, "unknown-group", macro,
                 fmt::format("serves only as a macro, since {} is not a group", group),
                 "rename it, so that it does not look like a group's knob");
    }
    add(Severity::error, "unknown-group", macro,
        fmt::format("is ignored, since GROUP_NAMES does not list {}", group),
        remedy_for_group(macros_.without_prefix(macro.name), group));
  }

  void check_spelling(const Macro& macro, std::string_view name) {
    Guess guess = guess_knob(name);
    if (const auto dot = name.find('.');
        dot != std::string_view::npos &&
        likeness(name.substr(0, dot), "NEGOTIATOR") == Likeness::slip) {
      guess = {Likeness::slip, fmt::format("NEGOTIATOR{}", name.substr(dot))};
    }
    if (guess.likeness != Likeness::none) {
      add(guess.likeness == Likeness::slip ? Severity::error : Severity::warning, "misspelt", macro,
          "is not a knob, so it has no effect", fmt::format("did you mean {}?", guess.meant));
    } else if (starts_with_ignoring_case(name, "GROUP_")) {
      const auto meant = may_compare_with(knobs_) ? nearest(name, knobs_) : std::nullopt;
      add(Severity::warning, "misspelt", macro, "is not a knob, and no macro uses it",
          meant ? fmt::format("did you mean {}?", *meant)
                : "docs/configuration.md lists the knobs of groups");
    }
  }

  const MacroTable& macros_;
  const Reading& reading_;
  const Vocabulary& vocabulary_;
  const KnobNames& listed_;
  Findings& findings_;
  std::vector<std::string_view> groups_;
  std::vector<std::string_view> knobs_;
  std::vector<std::string_view> prefixes_;
  std::set<std::string> helpers_;
  std::size_t work_ = 0;
};

}  // namespace

void check_knob_names(const MacroTable& macros, const Reading& reading,
                      const Vocabulary& vocabulary, const KnobNames& listed, Findings& findings) {
  NameChecker checker(macros, reading, vocabulary, listed, findings);
  for (const Macro* macro : macros.assigned()) checker.check(*macro);
}

void check_references(const MacroTable& macros, const Reading& reading, Findings& findings) {
  const std::vector<const Macro*> assigned = macros.assigned();
  std::vector<std::string_view> names(assigned.size());
  std::ranges::transform(assigned, names.begin(), &Macro::name);
  std::set<std::string> told;
  for (const Macro* macro : assigned) {
    if (!reading.used_by_pool.contains(to_lower(macros.without_prefix(macro->name)))) continue;
    for_each_macro_use(macro->text, [&](std::string_view name, bool needed) {
      if (!needed || macros.find(name) != nullptr || equal_ignoring_case(name, "DOLLAR")) return;
      if (!told.insert(to_lower(name)).second) return;
      const bool may_guess = told.size() * names.size() <= kMostSuggestionWork / 10;
      const std::string_view meant = may_guess ? nearest(name, names).value_or("") : "";
      findings.push_back(
          {Severity::warning, "undefined-macro", macro->where,
           fmt::format("{} uses $({}), which is not defined and so is empty", macro->name, name),
           !meant.empty() && meant != macro->name
               ? fmt::format("did you mean $({})?", meant)
               : fmt::format("define it, or write $({}:) if it may be empty", name)});
    });
  }
}

}  // namespace parley::config
