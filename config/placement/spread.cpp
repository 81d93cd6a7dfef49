#include "config/placement/spread.h"

#include <array>

#include "config/placement/limits.h"

namespace parley::config {
namespace {

Spread read_constraint(const Entry& entry) {
  Spread spread{entry["Key"].key()};
  spread.max_skew = static_cast<std::int32_t>(entry["MaxSkew"].whole(1, kMostInt32).value_or(1));
  spread.hard = entry["Hard"].flag().value_or(true);
  const Field domains = entry["MinDomains"];
  spread.min_domains = static_cast<std::int32_t>(domains.whole(1, kMostInt32).value_or(1));
  if (!spread.hard && spread.min_domains > 1) {
    domains.refuse("only a hard constraint has one, so remove it or make this one hard");
  }
  spread.selector = entry["Selector"].selector();
  spread.honors_requirements = entry["HonorRequirements"].flag().value_or(true);
  spread.honors_taints = entry["HonorTaints"].flag().value_or(false);
  return spread;
}

}  // namespace

std::optional<std::vector<Spread>> read_spread(const Field& list) {
  constexpr ListForm kForm{"Key MaxSkew Hard MinDomains Selector HonorRequirements HonorTaints",
                           kMostTerms, R"([ Key = "Rack"; MaxSkew = 1 ])"};
  const auto entries = list.entries(kForm);
  if (!entries) return std::nullopt;
  std::vector<Spread> constraints;
  constraints.reserve(entries->size());
  for (const Entry& entry : *entries) constraints.push_back(read_constraint(entry));
  return constraints;
}

classad::Expr plain_spread(std::string_view text, const ParseExpression& parse) {
  using Kind = TermOption::Kind;
  static constexpr auto kOptions = std::to_array<TermOption>({
      {"skew", "MaxSkew", Kind::count, kMostInt32},
      {"soft", "Hard", Kind::no},
      {"hard", "Hard", Kind::yes},
      {"min_domains", "MinDomains", Kind::count, kMostInt32},
      {"ignore_requirements", "HonorRequirements", Kind::no},
      {"honor_taints", "HonorTaints", Kind::yes},
  });
  return terms_as_list(text, {.keyed = true, .options = kOptions}, parse);
}

}  // namespace parley::config
