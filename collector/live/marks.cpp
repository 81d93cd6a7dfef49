#include "collector/live/marks.h"

#include <algorithm>

#include <fmt/core.h>

#include "classad/support/text.h"
#include "collector/live/ads.h"
#include "collector/placement_protocol.h"

namespace parley::live {
namespace {

using classad::Ad;
using negotiator::Effect;
using negotiator::Taint;

constexpr std::size_t kMostTaintsOfAdmins = 64;
constexpr std::size_t kLongestMarkReason = 1024;
constexpr std::int64_t kLatestDeadline = 1'000'000'000;

bool same_key_and_effect(const Taint& a, const Taint& b) {
  return a.effect == b.effect && equal_ignoring_case(a.key, b.key);
}

bool same_taint(const Taint& a, const Taint& b) {
  return same_key_and_effect(a, b) && equal_ignoring_case(a.value, b.value);
}

void remove_taint(Marks& marks, std::string_view text) {
  const bool any_effect = text.find(':') == std::string_view::npos;
  const Taint named =
      protocol::parse_taint(fmt::format("{}{}", text, any_effect ? ":NoSchedule" : ""));
  const auto is_named = [&](const Taint& taint) {
    return equal_ignoring_case(taint.key, named.key) &&
           (any_effect || taint.effect == named.effect) &&
           (named.value.empty() || equal_ignoring_case(taint.value, named.value));
  };
  if (std::erase_if(marks.taints, is_named) > 0) return;
  throw Error(fmt::format(
      "no admin has set the taint {} on {}; 'parley taint' lists those that can be removed", text,
      marks.name));
}

// Setting a taint again must not give its jobs more time.
void set_taint(Marks& marks, std::string_view text, std::int64_t now) {
  Taint taint = protocol::parse_taint(text);
  if (std::ranges::any_of(marks.taints, [&](const Taint& old) { return same_taint(old, taint); })) {
    return;
  }
  std::erase_if(marks.taints, [&](const Taint& old) { return same_key_and_effect(old, taint); });
  if (taint.effect == Effect::no_execute) taint.since = now;
  marks.taints.push_back(std::move(taint));
  if (marks.taints.size() <= kMostTaintsOfAdmins) return;
  throw Error(
      fmt::format("admins may set {} taints on a machine; remove some", kMostTaintsOfAdmins));
}

Drain drain_for(const MarkRequest& request, ClaimId last_claim, std::int64_t now) {
  Drain drain{.lets_finish = request.lets_finish, .last_claim = last_claim};
  if (!request.deadline_seconds) return drain;
  if (*request.deadline_seconds < 0 || *request.deadline_seconds > kLatestDeadline) {
    throw Error(fmt::format("a deadline is 0 to {} seconds from now", kLatestDeadline));
  }
  drain.deadline = now + *request.deadline_seconds;
  return drain;
}

// The attribute Taints alone, without what follows from conditions.
std::optional<std::vector<Taint>> listed_taints(const Ad& machine, std::int64_t now) {
  if (!defines(machine, names().taints)) return std::vector<Taint>();
  Ad plain = machine;
  for (const classad::Name name : negotiator::taint_attributes()) {
    if (name != names().taints) unset(plain, name);
  }
  return taints_on(plain, now);
}

// Returns whether any lacked its date.
bool date_taints(std::vector<Taint>& taints, const Ad* before, std::int64_t now) {
  const auto is_undated = [](const Taint& one) {
    return one.effect == Effect::no_execute && !one.since;
  };
  if (std::ranges::none_of(taints, is_undated)) return false;
  std::vector<Taint> known;
  if (before != nullptr) known = listed_taints(*before, now).value_or(known);
  for (Taint& taint : taints) {
    if (!is_undated(taint)) continue;
    const auto old =
        std::ranges::find_if(known, [&](const Taint& one) { return same_taint(one, taint); });
    taint.since = old != known.end() ? old->since.value_or(now) : now;
  }
  return true;
}

void add_taints(std::vector<classad::Attribute>& added, const Ad& told, const Ad* before,
                std::span<const Marks* const> marks, std::int64_t now) {
  std::optional<std::vector<Taint>> taints = listed_taints(told, now);
  if (!taints) return;  // The negotiator warns of them.
  const bool dated = date_taints(*taints, before, now);
  const std::size_t own = taints->size();
  for (const Marks* one : marks)
    taints->insert(taints->end(), one->taints.begin(), one->taints.end());
  if (dated || taints->size() > own) added.push_back(protocol::taints_attribute(*taints));
}

void move_dates(std::vector<Taint>& taints, std::int64_t seconds) {
  for (Taint& taint : taints) {
    if (taint.since) *taint.since += seconds;
  }
}

}  // namespace

void apply_request(Marks& marks, const MarkRequest& request, ClaimId last_claim, std::int64_t now) {
  if (request.reason.size() > kLongestMarkReason) {
    throw Error(fmt::format("a reason may have {} bytes; shorten it", kLongestMarkReason));
  }
  if (request.verb == Marking::taint) {
    if (request.taints.empty()) throw Error("name a taint, such as repair:NoExecute");
    for (const std::string_view word : request.taints) {
      word.ends_with('-') ? remove_taint(marks, word.substr(0, word.size() - 1))
                          : set_taint(marks, word, now);
    }
  } else {
    marks.cordoned = request.verb != Marking::uncordon;
  }
  if (request.verb == Marking::drain) marks.drain = drain_for(request, last_claim, now);
  if (request.verb == Marking::uncordon) marks.drain.reset();
  if (!request.reason.empty()) marks.reason = request.reason;
  marks.time = now;
}

Marks moved_by(std::int64_t seconds, Marks marks) {
  move_dates(marks.taints, seconds);
  if (marks.drain && marks.drain->deadline) *marks.drain->deadline += seconds;
  return marks;
}

SharedAd moved_by(std::int64_t seconds, const SharedAd& machine, std::int64_t now) {
  std::optional<std::vector<Taint>> taints = listed_taints(*machine, now);
  if (!taints || taints->empty()) return machine;
  move_dates(*taints, seconds);
  const classad::Attribute moved = protocol::taints_attribute(*taints);
  auto ad = std::make_shared<Ad>(*machine);
  ad->set(moved.name, moved.expr);
  return ad;
}

bool lacks_not_ready_since(const Ad& machine, std::int64_t now) {
  return defines(machine, names().ready) && !defines(machine, names().not_ready_since) &&
         classad::Evaluator(now).attribute(names().ready, machine) ==
             classad::Value::boolean(false);
}

SharedAd marked_ad(const SharedAd& told, const Ad* before, std::span<const Marks* const> marks,
                   const Health& health, std::int64_t now) {
  const Names& n = names();
  std::vector<classad::Attribute> added;
  add_taints(added, *told, before, marks, now);
  for (const Marks* one : marks) {
    if (one->cordoned) added.push_back({n.cordoned, truth(true)});
    if (one->drain) added.push_back({n.draining, truth(true)});
    if (!one->reason.empty()) added.push_back({n.taint_reason, text(one->reason)});
  }
  if (health.unreachable) added.push_back({n.unreachable, truth(true)});
  if (const std::optional<std::int64_t> since = health.evicts_since) {
    if (health.unreachable) added.push_back({n.unreachable_since, integer(*since)});
    if (lacks_not_ready_since(*told, now)) added.push_back({n.not_ready_since, integer(*since)});
  }
  if (added.empty()) return told;
  auto ad = std::make_shared<Ad>(*told);
  for (const auto& [name, value] : added) ad->set(name, value);
  return ad;
}

bool differ_in_taints(const Ad& a, const Ad& b, std::int64_t now) {
  return !agree_on(a, b, negotiator::taint_attributes()) && taints_on(a, now) != taints_on(b, now);
}

std::optional<std::vector<Taint>> taints_on(const Ad& machine, std::int64_t now) {
  try {
    classad::Evaluator evaluator(now);
    return negotiator::read_taints(machine, evaluator);
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace parley::live
