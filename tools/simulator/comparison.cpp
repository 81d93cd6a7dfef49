#include "tools/simulator/comparison.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "classad/support/text.h"

namespace parley::simulator {
namespace {

constexpr double kLeastDifference = 0.05;

Verdict verdict_on(const Service& before, const Service& after) {
  if (before.unfinished != after.unfinished) {
    return after.unfinished < before.unfinished ? Verdict::gains : Verdict::loses;
  }
  for (const auto& [was, is] :
       {std::pair(before.waits.mean, after.waits.mean), std::pair(before.lost, after.lost)}) {
    if (std::abs(is - was) < std::max(1.0, kLeastDifference * std::max(was, is))) continue;
    return is < was ? Verdict::gains : Verdict::loses;
  }
  return Verdict::same;
}

// Groups are the same in any case, and submitters are not.
std::vector<Difference> differences(std::span<const Service> before, std::span<const Service> after,
                                    bool ignore_case) {
  const auto key_of = [&](const Service& one) {
    return ignore_case ? to_lower(one.name) : one.name;
  };
  std::map<std::string, const Service*> later;
  for (const Service& one : after) later.emplace(key_of(one), &one);

  std::vector<Difference> all;
  for (const Service& one : before) {
    const auto other = later.find(key_of(one));
    if (other == later.end() || one.jobs == 0 || other->second->jobs == 0) continue;
    all.push_back({one.name, verdict_on(one, *other->second), one, *other->second});
  }
  std::ranges::stable_sort(all, {}, [](const Difference& one) {
    return std::pair(one.verdict, one.after.waits.mean - one.before.waits.mean);
  });
  return all;
}

}  // namespace

std::string_view to_string(Verdict verdict) {
  if (verdict == Verdict::same) return "same";
  return verdict == Verdict::gains ? "gains" : "loses";
}

Comparison compare(const Summary& before, const Summary& after) {
  return {
      differences(std::span(before.groups).subspan(1), std::span(after.groups).subspan(1), true),
      differences(before.submitters, after.submitters, false)};
}

}  // namespace parley::simulator
