#include "negotiator/cycle/objections.h"

#include <algorithm>

namespace parley::negotiator {
namespace {

constexpr std::size_t kMostObjections = 8;

struct RefusedHosts {
  Ruling ruling;
  const void* cause = nullptr;
  SlotId sample = kNone;
  std::size_t count = 0;
};

}  // namespace

Explanation explanation_of(const Ruling& ruling, SlotId host) {
  return {{ruling.rule->reason()}, {ruling.rule->describe(ruling.refusal, host)}};
}

std::optional<Explanation> objections_to(const Rulebook& rules, std::span<const SlotId> hosts) {
  std::vector<RefusedHosts> refused;
  for (const SlotId host : hosts) {
    const std::optional<Ruling> ruling = rules.check({host});
    if (!ruling) continue;
    const void* cause = ruling->rule->cause_at(host);
    const auto alike = std::ranges::find_if(refused, [&](const RefusedHosts& each) {
      return each.ruling == *ruling && each.cause == cause;
    });
    if (alike != refused.end()) {
      ++alike->count;
    } else if (refused.size() < kMostObjections * kMostObjections) {
      refused.push_back({*ruling, cause, host, 1});
    }
  }
  if (refused.empty()) return std::nullopt;

  std::vector<Objection> objections;
  // Placement's rules are asked first, so a host that is only held or booked would otherwise serve.
  Reason reason = Reason::placement;
  for (const RefusedHosts& each : refused) {
    if (each.ruling.rule->reason() == Reason::reserved) reason = Reason::reserved;
    Objection objection = each.ruling.rule->describe(each.ruling.refusal, each.sample);
    auto same = std::ranges::find(objections, objection.text, &Objection::text);
    if (same == objections.end()) same = objections.insert(same, std::move(objection));
    same->machines += each.count;
  }
  std::ranges::stable_sort(objections, std::greater(), &Objection::machines);
  objections.resize(std::min(objections.size(), kMostObjections));
  return Explanation{{reason}, std::move(objections)};
}

}  // namespace parley::negotiator
