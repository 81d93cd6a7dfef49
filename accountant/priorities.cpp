#include "accountant/priorities.h"

#include <algorithm>
#include <array>
#include <set>

#include <fmt/format.h>

#include "classad/evaluate.h"
#include "classad/support/text.h"
#include "classad/unparse.h"

namespace parley::accountant {
namespace {

using classad::Ad;
using classad::Name;
using classad::Type;
using classad::Value;

// Far above any real figure, and low enough that products stay finite.
constexpr double kLargestFigure = 1e100;

bool has_figures(const Ad& entry) {
  static const std::array kFigures{
      Name("Priority"), Name("PriorityFactor"),   Name("Floor"),
      Name("Ceiling"),  Name("AccumulatedUsage"), Name("WeightedAccumulatedUsage")};
  return std::ranges::any_of(kFigures, [&](Name name) { return entry.find(name) != nullptr; });
}

// The term that an attribute is a misspelling of, if any.
std::optional<std::string_view> term_meant(std::string_view attribute) {
  static constexpr std::array<std::string_view, 4> kTerms{"Priority", "PriorityFactor", "Floor",
                                                          "Ceiling"};
  if (equal_ignoring_case(attribute, "Factor")) return "PriorityFactor";
  const std::optional<std::string_view> term = nearest(attribute, kTerms);
  return term && !equal_ignoring_case(*term, attribute) ? term : std::nullopt;
}

class PriorityImporter {
 public:
  PriorityImporter(Standings& standings, const config::Policy& policy, Warnings& warnings)
      : standings_(standings), policy_(policy), warnings_(warnings) {
    for (const config::Group& group : policy.groups) group_names_.insert(to_lower(group.name));
  }

  // Returns whether the ad is of the accounting type.
  bool take_ad(const Ad& ad, const Location& where) {
    const Value type = evaluator_.attribute(Name("MyType"), ad);
    if (type.type() == Type::string && !is_accounting_type(type.as_string())) return false;

    const std::vector<Ad> entries = numbered_entries(ad);
    if (entries.empty()) take_entry({ad, where});
    for (const Ad& entry : entries) take_entry({entry, where, /*numbered=*/true});
    return true;
  }

  // HTCondor counts a group's use without its subgroups', unless asked to roll them up.
  void store_group_totals() {
    std::map<std::string, double> totals = group_seconds_;
    for (const auto& [name, seconds] : group_seconds_) {
      if (rolled_up_ || name == kRoot) continue;
      totals[kRoot] += seconds;
      for (auto dot = name.find('.'); dot != std::string::npos; dot = name.find('.', dot + 1)) {
        if (const auto above = totals.find(name.substr(0, dot)); above != totals.end()) {
          above->second += seconds;
        }
      }
    }
    for (const auto& [name, total] : totals) standings_.groups[name].accumulated_seconds = total;
  }

 private:
  static constexpr const char* kRoot = "<none>";

  struct Entry {
    const Ad& ad;
    const Location& where;
    bool numbered = false;
    std::string name;
  };

  static bool is_accounting_type(std::string_view type) {
    // The accountant's own log leaves the type open.
    return equal_ignoring_case(type, "Accounting") || type.empty() || type == "*";
  }

  void take_entry(Entry entry) {
    const Value name = evaluator_.attribute(Name("Name"), entry.ad);
    if (name.type() != Type::string || trim(name.as_string()).empty()) {
      warnings_.push_back({entry.where, "an entry has no Name in quotes, and is skipped"});
      return;
    }
    entry.name = trim(name.as_string());
    if (!seen_.insert(entry.name).second) warn(entry, "listed again; these figures stand");

    const bool is_group = evaluator_.attribute(Name("IsAccountingGroup"), entry.ad).is_true() ||
                          group_names_.contains(to_lower(entry.name));
    if (is_group) {
      take_group(entry);
    } else {
      take_submitter(entry);
    }
  }

  void take_group(const Entry& entry) {
    if (const auto seconds = accumulated(entry)) group_seconds_[to_lower(entry.name)] = *seconds;
    // -grouprollup shows only in that it blanks the groups' priorities.
    if (entry.numbered && figure(entry, "Priority") == 0.0) rolled_up_ = true;
  }

  void take_submitter(const Entry& entry) {
    if (entry.name.find('@') == std::string::npos) {
      warn(entry, "a submitter's name ends in @domain, so this may match nobody");
    }
    if (!has_figures(entry.ad)) {
      warn(entry, "it sets nothing; give Priority, PriorityFactor, Floor or Ceiling");
    }
    warn_of_misspellings(entry);
    SubmitterStanding& standing = standings_.submitters[entry.name];
    // HTCondor writes a factor of 0 where none is set.
    if (const auto factor = figure(entry, "PriorityFactor"); factor > 0.0) standing.factor = factor;
    if (const auto priority = figure(entry, "Priority")) take_priority(entry, *priority, standing);
    if (const auto floor = figure(entry, "Floor", Sign::any))
      standing.floor = std::max(*floor, 0.0);
    if (const auto ceiling = figure(entry, "Ceiling", Sign::any)) {
      standing.ceiling = *ceiling < 0 ? std::nullopt : ceiling;
    }
    if (const auto seconds = accumulated(entry)) standing.accumulated_seconds = *seconds;
    if (standing.ceiling && standing.floor > *standing.ceiling) {
      warn(entry, "Floor is above Ceiling; the ceiling holds");
    }
  }

  void warn_of_misspellings(const Entry& entry) {
    for (const classad::Attribute& attribute : entry.ad.by_key()) {
      const std::string_view name = attribute.name.text();
      if (!spellings_.insert(name).second) continue;
      if (const auto meant = term_meant(name)) {
        warn(entry, fmt::format("{} is ignored; did you mean {}?", name, *meant));
      }
    }
  }

  void take_priority(const Entry& entry, double priority, SubmitterStanding& standing) {
    const double factor = standing.factor ? *standing.factor : policy_.factor_for(entry.name);
    const double real = priority / factor;
    if (!(real > 0 && real <= kLargestFigure)) {
      warn(entry, fmt::format("Priority {} with factor {} is out of range, and is ignored",
                              priority, factor));
      return;
    }
    standing.real_priority = real;
    standing.given_priority = priority;
    if (real < kBestPriority - 1e-6) {
      warn(entry, fmt::format("Priority {} is below {}, the best that a factor of {} allows, so it "
                              "will not outlast this cycle",
                              priority, kBestPriority * factor, factor));
    }
  }

  std::optional<double> accumulated(const Entry& entry) {
    const auto weighted = figure(entry, "WeightedAccumulatedUsage");
    return weighted ? weighted : figure(entry, "AccumulatedUsage");
  }

  enum class Sign { not_negative, any };

  std::optional<double> figure(const Entry& entry, std::string_view attribute,
                               Sign sign = Sign::not_negative) {
    const classad::Expr* expr = entry.ad.find(Name(attribute));
    if (expr == nullptr) return std::nullopt;
    const Value value = evaluator_.evaluate(*expr, entry.ad);
    const auto number = value.type() == Type::boolean ? std::nullopt : value.number();
    if (number && *number <= kLargestFigure && (sign == Sign::any || *number >= 0)) return number;
    warn(entry, fmt::format("{} = {:.60} is ignored; it must be a number{}", attribute,
                            classad::unparse(*expr), sign == Sign::any ? "" : ", not negative"));
    return std::nullopt;
  }

  void warn(const Entry& entry, std::string_view message) {
    warnings_.push_back({entry.where, fmt::format("{}: {}", entry.name, message)});
  }

  Standings& standings_;
  const config::Policy& policy_;
  Warnings& warnings_;
  classad::Evaluator evaluator_{standings_.time.value_or(0)};
  std::set<std::string> group_names_;  // lower-cased
  std::set<std::string> seen_;
  std::set<std::string_view> spellings_;  // of the attributes met so far
  std::map<std::string, double> group_seconds_;
  bool rolled_up_ = false;
};

}  // namespace

std::vector<Ad> numbered_entries(const Ad& ad) {
  if (ad.find(Name("Name")) != nullptr) return {};
  std::map<std::string_view, std::vector<classad::Attribute>> by_number;
  for (const classad::Attribute& attribute : ad.attributes()) {
    const std::string_view name = attribute.name.text();
    const std::size_t stem = name.find_last_not_of("0123456789") + 1;
    if (stem == 0 || stem == name.size()) continue;
    by_number[name.substr(stem)].push_back({Name(name.substr(0, stem)), attribute.expr});
  }
  std::vector<Ad> entries;
  for (auto& [number, attributes] : by_number) {
    Ad entry(std::move(attributes));
    // The names of concurrency limits, which share this ad, may end in digits too.
    if (entry.find(Name("Name")) != nullptr || entry.find(Name("Priority")) != nullptr) {
      entries.push_back(std::move(entry));
    }
  }
  return entries;
}

void apply_priorities(Standings& standings, const classad::AdFile& file,
                      const config::Policy& policy, Warnings& warnings) {
  PriorityImporter importer(standings, policy, warnings);
  bool any_taken = false;
  for (std::size_t i = 0; i < file.ads.size(); ++i) {
    any_taken |= importer.take_ad(file.ads[i], {file.name, file.lines[i]});
  }
  importer.store_group_totals();
  if (!any_taken) {
    warnings.push_back(
        {{file.name}, "no ad here holds priorities; give the output of condor_userprio -long"});
  }
}

}  // namespace parley::accountant
