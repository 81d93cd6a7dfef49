#include "negotiator/share/concurrency_limits.h"

#include <cmath>

#include <fmt/core.h>

#include "classad/support/numbers.h"
#include "classad/support/text.h"
#include "negotiator/pool/ad_cursor.h"

namespace parley::negotiator {
namespace {

std::optional<double> positive_number(std::string_view text) {
  const std::optional<double> number = parse_number<double>(text);
  return number && std::isfinite(*number) && *number > 0 ? number : std::nullopt;
}

// Spaces separate limits, so "db : 2" would otherwise be three of them.
std::string without_spaces_at_colons(std::string_view text) {
  std::string tight;
  for (std::size_t colon = 0; colon != std::string_view::npos; text.remove_prefix(colon + 1)) {
    colon = text.find(':');
    tight += trim(text.substr(0, colon));
    if (colon != std::string_view::npos) tight += ':';
  }
  return tight;
}

}  // namespace

ConcurrencyLimits::ConcurrencyLimits(const Pool& pool, const config::Policy& policy,
                                     Warnings& warnings)
    : policy_(policy), warnings_(warnings) {
  held_.reserve(pool.slots.size());
  for (const classad::Value& list : pool.concurrency_limits) {
    held_.push_back(list_for(list));
    add(held_.back(), 1);
  }
}

ConcurrencyLimits::ListId ConcurrencyLimits::list_for(const classad::Value& concurrency_limits) {
  const std::string_view text = text_of(concurrency_limits);
  if (text.empty()) return kNoLimits;
  if (const auto known = list_ids_.find(text); known != list_ids_.end()) return known->second;
  lists_.push_back(parse(text));
  texts_.emplace_back(text);
  return list_ids_[std::string(text)] = static_cast<ListId>(lists_.size() - 1);
}

std::vector<ConcurrencyLimits::Use> ConcurrencyLimits::parse(std::string_view text) {
  std::map<std::string_view, double> amounts;
  const std::string items = to_lower(without_spaces_at_colons(text));
  for (const std::string_view item : split_list(items)) {
    const std::size_t colon = item.find(':');
    const auto amount =
        colon == std::string_view::npos ? 1 : positive_number(item.substr(colon + 1));
    if (!amount) {
      warnings_.push_back({{},
                           fmt::format("the concurrency limit \"{}\" has no positive amount "
                                       "after its colon, so it takes 1",
                                       item)});
    }
    amounts[item.substr(0, colon)] += amount.value_or(1);
  }

  std::vector<Use> uses;
  for (const auto& [name, amount] : amounts) {
    const auto [limit, added] =
        limit_ids_.try_emplace(std::string(name), static_cast<std::uint32_t>(limits_.size()));
    if (added) limits_.push_back({limit->first, policy_.limit_size(name)});
    uses.push_back({limit->second, amount});
  }
  return uses;
}

std::optional<Obstacle> ConcurrencyLimits::obstacle(ListId wanted, Victims victims) const {
  for (const Use& use : lists_[wanted]) {
    double rise = use.amount;
    for (const Victim& victim : victims) {
      for (const Use& held : lists_[held_[victim.slot]]) {
        if (held.limit == use.limit) rise -= held.amount;
      }
    }
    if (breaks(limits_[use.limit].size, limits_[use.limit].used, rise)) {
      return Obstacle{Reason::concurrency_limit, use.limit};
    }
  }
  return std::nullopt;
}

void ConcurrencyLimits::take(ListId wanted, Victims victims, double times) {
  for (const Victim& victim : victims) add(held_[victim.slot], -times);
  add(wanted, times);
}

void ConcurrencyLimits::add(ListId list, double times) {
  for (const Use& use : lists_[list]) limits_[use.limit].used += times * use.amount;
}

std::vector<accountant::LimitUse> ConcurrencyLimits::report() const {
  std::vector<accountant::LimitUse> by_name;
  for (const auto& [name, id] : limit_ids_) by_name.push_back(limits_[id]);
  return by_name;
}

}  // namespace parley::negotiator
