#include "negotiator/why/phrases.h"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "classad/support/unicode.h"

namespace parley::negotiator::why {
namespace {

constexpr std::size_t kMostListed = 3;
constexpr std::size_t kWidestClause = 100;

std::string named_test(const Test& test) {
  if (test.of == Test::Of::resources) return "the need for " + test.text;
  return fmt::format("the {} `{}`", test.of == Test::Of::job ? "job's" : "machine's",
                     shortened(printable(test.text), kWidestClause));
}

}  // namespace

std::string listed(std::span<const Holding> holdings) {
  std::vector<std::string> parts;
  parts.reserve(kMostListed + 1);
  for (const Holding& holding : holdings.first(std::min(holdings.size(), kMostListed))) {
    parts.push_back(fmt::format("{} ({})", holding.name, two_decimals(holding.weight)));
  }
  if (holdings.size() > kMostListed) {
    parts.push_back(fmt::format("{} more", holdings.size() - kMostListed));
  }
  if (parts.size() < 2) return parts.empty() ? "" : parts.front();
  return fmt::format("{} and {}", fmt::join(parts.begin(), parts.end() - 1, ", "), parts.back());
}

std::string usage_of(const accountant::GroupShare& group) {
  return fmt::format("{} is at {} of {}", group.parent.empty() ? "the pool" : group.name,
                     two_decimals(group.usage), two_decimals(group.quota));
}

std::string cause_of(const Waiting& waiting) {
  if (!waiting.objections.empty()) return waiting.objections.front().text;
  switch (waiting.reason) {
    case Reason::fits_nowhere:
      return "no machine fits, even when empty";
    case Reason::busy:
      return "the machines that fit are in use";
    case Reason::fair_share:
      return "others were further below their share";
    case Reason::group_quota:
      return fmt::format("{} has too little of its quota left, and takes no surplus",
                         waiting.subject);
    case Reason::wider_than_quota:
      return fmt::format("one job would pass the whole quota of {}", waiting.subject);
    case Reason::ceiling:
      return fmt::format("{} has reached their ceiling", waiting.submitter);
    case Reason::concurrency_limit:
      return fmt::format("the concurrency limit {} is used up", waiting.subject);
    case Reason::placement:
      return "a rule of placement objects";
    case Reason::gang:
      return "too few of the gang could start together";
    case Reason::reserved:
      return "the room is held or booked";
  }
  return "";
}

std::string culprit_in(const Sifting& sifting, std::string_view shortage) {
  if (sifting.conflict) {
    return fmt::format(": {} conflicts with {}", named_test(sifting.tests[sifting.conflict->first]),
                       named_test(sifting.tests[sifting.conflict->second]));
  }
  const auto worst = std::ranges::max_element(sifting.tests, {}, &Test::removes);
  if (worst == sifting.tests.end() || worst->removes == 0) return "";
  if (worst->removes < sifting.candidates) {
    return fmt::format(": {} removes {}, and other clauses the rest", named_test(*worst),
                       worst->removes);
  }
  if (worst->of == Test::Of::resources) return fmt::format(": {} {}", shortage, worst->text);
  return fmt::format(": {} removes {}", named_test(*worst),
                     sifting.candidates == 1 ? "it" : "them all");
}

}  // namespace parley::negotiator::why
