#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "negotiator/match/matching.h"
#include "negotiator/placement/spread_count.h"

namespace parley::negotiator {
namespace {

// Refuses a domain that would then be more than MaxSkew above the emptiest.
class HardSpreadRule final : public Rule {
 public:
  HardSpreadRule(const Applicant& job, const config::Spread& spread)
      : neighbours_(*job.matching.placement.neighbours()), spread_(spread), count_(job, spread) {}

  Roles roles() override {
    if (std::exchange(changes_seen_, count_.tally.changes) != count_.tally.changes) {
      least_ = count_.domains < static_cast<std::size_t>(spread_.min_domains) ? 0 : count_.least();
    }
    return {.refuses = true};
  }

  std::optional<Refusal> check(const Site& site) override {
    if (count_.tally.domains->of[site.host] == kNone) return Refusal::missing_key;
    std::int32_t here = count_.tally.around(site.host);
    std::int32_t least = least_;
    if (!site.victims.empty()) {
      here -= neighbours_.part_of(count_.tally, site.victims);
      least = std::min(least, here);
    }
    if (here + count_.self - least <= spread_.max_skew) return std::nullopt;
    return Refusal::too_skewed;
  }

  bool is_final(Refusal refusal) const override { return refusal == Refusal::missing_key; }
  Circle* lifted_by() const override { return &count_.circle; }

  Objection describe(Refusal refusal, SlotId) override {
    const std::string_view key = spread_.key.text();
    if (refusal == Refusal::missing_key) {
      return {"spread", fmt::format("it is spread by {}, which the machine does not define", key)};
    }
    if (count_.domains < static_cast<std::size_t>(spread_.min_domains)) {
      return {"spread", fmt::format("it wants {} values of {} and there are {}, so each takes at "
                                    "most {} of its kind",
                                    spread_.min_domains, key, count_.domains, spread_.max_skew)};
    }
    return {"spread", fmt::format("the emptiest {0} has {1} of its kind, and MaxSkew lets no {0} "
                                  "have more than {2}",
                                  key, least_, std::int64_t{least_} + spread_.max_skew)};
  }

 private:
  Neighbours& neighbours_;
  const config::Spread& spread_;
  SpreadCount count_;
  std::uint32_t changes_seen_ = 0;
  std::int32_t least_ = 0;
};

}  // namespace

void add_hard_spread_rules(const Applicant& job, RuleList& rules) {
  if (!job.profile.weight(config::RuleKind::spread)) return;
  for (const config::Spread& spread : job.terms.wishes.spread) {
    if (spread.hard) rules.push_back({std::make_unique<HardSpreadRule>(job, spread)});
  }
}

}  // namespace parley::negotiator
