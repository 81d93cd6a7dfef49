#include "negotiator/match/pricing.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "classad/forms.h"
#include "negotiator/pool/attributes.h"
#include "negotiator/pool/weight.h"

namespace parley::negotiator {
namespace {

double plain_amount(const Carver::Rule& rule, double asked) {
  return asked == 0 ? rule.if_zero : asked;
}

double rounded_amount(const Carver::Rule& rule, double plain) {
  return rule.quantum > 0 ? std::ceil(plain / rule.quantum) * rule.quantum : plain;
}

// A piece that notices when its weight needs more of the slot than its Carver settles.
class TypicalPiece final : public classad::Scope {
 public:
  TypicalPiece(const Ads& ads, SlotId sample, const Carver& carver, const Amounts& piece)
      : ads_(ads), carver_(carver), ad_(ads.advertised(Side::machine, sample), carver, piece) {}

  const classad::Expr* find(classad::Name name) const override {
    const bool settled = name == attr().slot_weight ||
                         ads_.nature(Side::machine, name) == Nature::absent ||
                         std::ranges::count(carver_.rules, name, &Carver::Rule::name) > 0;
    typical_ = typical_ && settled;
    return ad_.find(name);
  }
  std::vector<classad::Attribute> attributes() const override {
    typical_ = false;
    return ad_.attributes();
  }
  bool typical() const { return typical_; }

 private:
  const Ads& ads_;
  const Carver& carver_;
  ResizedAd ad_;
  mutable bool typical_ = true;
};

}  // namespace

Pricing::Pricing(const Pool& pool, const Ads& ads, const SlotStates& states, Memo& memo,
                 ConcurrencyLimits& limits, const Reading& reading)
    : pool_(pool),
      ads_(ads),
      states_(states),
      memo_(memo),
      policy_(reading.policy),
      evaluator_(reading.now),
      carvers_(pool.carvers.size()) {
  for (const Family& family : pool.families) {
    CarverQuestions& questions = carvers_[family.carver];
    if (std::exchange(questions.sample, family.parent) != kNone) continue;
    for (const Carver::Rule& rule : pool.carvers[family.carver].rules) {
      questions.amounts.push_back(
          {&memo.decides_fit(
               memo.formula(rule.amount, Side::machine, Meaning::amount, Sight::job_only)),
           &memo.decides_fit(memo.formula(rule.amount, Side::machine, Meaning::amount))});
    }
  }
  const auto list_id = [&limits](Pair& pair) -> double {
    const classad::Expr* list = pair.ad(Side::job).find(attr().concurrency_limits);
    return list != nullptr ? limits.list_for(pair.value(*list, Side::job))
                           : ConcurrencyLimits::kNoLimits;
  };
  // Blind to the slot, an expression that reads it could name a limit that no job takes.
  const auto list_id_if_own = [list_id](Pair& pair) -> double {
    const classad::Expr* list = pair.ad(Side::job).find(attr().concurrency_limits);
    if (list != nullptr) pair.value(*list, Side::job);
    return pair.ad(Side::machine).reads().empty() ? list_id(pair) : ConcurrencyLimits::kNoLimits;
  };
  limits_ = {&memo.custom("ConcurrencyLimits", Sight::job_only, list_id_if_own),
             &memo.custom("ConcurrencyLimits", Sight::both, list_id)};
}

double Pricing::ask(const Question& question, ShapeId shape, StateId state) {
  const double answer = memo_.get(*question.of_job, shape, state);
  return std::isnan(answer) ? memo_.get(*question.of_pair, shape, state) : answer;
}

std::optional<Price> Pricing::price(ShapeId shape, StateId state) {
  const SlotId id = states_.slot_of(state);
  const Slot& slot = pool_.slots[id];
  Price price{slot.weight};
  if (slot.carvable) {
    const Family& family = pool_.family_of(id);
    const Carver& carver = pool_.carvers[family.carver];
    const Amounts& room = states_.amounts(state);
    Amounts& piece = price.piece;
    piece.resize(room.size());
    for (std::size_t i = 0; i < carver.rules.size(); ++i) {
      const Carver::Rule& rule = carver.rules[i];
      const double plain =
          plain_amount(rule, ask(carvers_[family.carver].amounts[i], shape, state));
      if (plain > room[rule.resource]) return std::nullopt;
      const double rounded = rounded_amount(rule, plain);
      piece[rule.resource] = rounded <= room[rule.resource] ? rounded : plain;
    }
    const Portion portion{piece, family.whole, family.whole_weight};
    price.cost = weigh(policy_, evaluator_, ResizedAd(slot.machine->ad, carver, piece), &portion)
                     .value_or(kOddWeight);
    price.rest = remainder(room, piece);
  }
  price.limits = static_cast<ConcurrencyLimits::ListId>(ask(limits_, shape, state));
  return price;
}

bool Pricing::fits(ShapeId shape, StateId state) {
  if (!pool_.slots[states_.slot_of(state)].carvable) return true;
  const Need& least = need(shape);
  if (!covers(states_.amounts(state), least.piece)) return false;
  return (least.piece_is_certain && carvers_.size() == 1) || price(shape, state);
}

Pricing::Known& Pricing::known(ShapeId shape) {
  if (shape >= known_.size()) known_.resize(shape + 1);
  return known_[shape];
}

const Need& Pricing::need(ShapeId shape) {
  std::optional<Need>& need = known(shape).need;
  if (need) return *need;
  ads_.prefetch_job(shape);
  need = Need{Amounts(pool_.resources.size(), kInfinity)};
  for (std::size_t carver = 0; carver < carvers_.size(); ++carver) {
    Amounts piece(pool_.resources.size());
    const std::vector<Carver::Rule>& rules = pool_.carvers[carver].rules;
    for (std::size_t i = 0; i < rules.size(); ++i) {
      const double asked = memo_.get(*carvers_[carver].amounts[i].of_job, shape, kNone);
      if (std::isnan(asked)) {
        need->piece_is_certain = false;
      } else {
        piece[rules[i].resource] = plain_amount(rules[i], asked);
      }
    }
    std::ranges::transform(need->piece, piece, need->piece.begin(), std::ranges::min);
  }
  if (const double list = memo_.get(*limits_.of_job, shape, kNone); !std::isnan(list)) {
    need->limits = static_cast<ConcurrencyLimits::ListId>(list);
  }
  return *need;
}

double Pricing::least_piece_cost(ShapeId shape) {
  std::optional<double>& least = known(shape).least_piece_cost;
  if (least) return *least;
  least = need(shape).piece_is_certain ? kInfinity : 0;
  for (std::uint32_t carver = 0; *least > 0 && carver < carvers_.size(); ++carver) {
    least = std::min(*least, least_cost_with(carver, shape));
  }
  return *least;
}

// Tries each amount both plain and rounded. Charging by dominant resource can only add to this.
double Pricing::least_cost_with(std::uint32_t id, ShapeId shape) {
  const Carver& carver = pool_.carvers[id];
  std::vector<Amounts> pieces{Amounts(pool_.resources.size())};
  for (std::size_t i = 0; i < carver.rules.size(); ++i) {
    const Carver::Rule& rule = carver.rules[i];
    const double plain =
        plain_amount(rule, memo_.get(*carvers_[id].amounts[i].of_job, shape, kNone));
    const double rounded = rounded_amount(rule, plain);
    for (std::size_t n = 0, count = pieces.size(); n < count; ++n) {
      pieces[n][rule.resource] = plain;
      if (rounded == plain) continue;
      pieces.push_back(pieces[n]);
      pieces.back()[rule.resource] = rounded;
    }
  }
  double least = kInfinity;
  for (const Amounts& amounts : pieces) {
    const TypicalPiece piece(ads_, carvers_[id].sample, carver, amounts);
    least = std::min(least, weigh(policy_, evaluator_, piece).value_or(kOddWeight));
    if (!piece.typical()) return 0;
  }
  return least;
}

}  // namespace parley::negotiator
