#include <algorithm>
#include <set>

#include "classad/forms.h"
#include "classad/support/text.h"
#include "classad/unparse.h"
#include "negotiator/pool/attributes.h"
#include "negotiator/why/advice.h"
#include "negotiator/why/sieve.h"

namespace parley::negotiator::why {
namespace {

using classad::BinaryOperator;
using classad::Expr;
using classad::Name;
using Kind = Suggestion::Kind;

constexpr std::size_t kMostRewordings = 6;  // Each takes a pass over the pool.

Expr with_name(const Expr& expr, Name from, Name to) {
  if (const auto* reference = expr.as<classad::Reference>(); reference && reference->name == from) {
    return Expr(classad::Reference{to, reference->from_root});
  }
  if (const auto* select = expr.as<classad::Select>(); select && select->name == from) {
    return Expr(classad::Select{select->base, to});
  }
  if (expr.literal() != nullptr) return expr;
  return classad::map_children(expr, [&](const Expr& child) { return with_name(child, from, to); });
}

// Cpus and GPUs are near each other, as are their requests, and all are spelt right.
std::optional<Name> likely_meant(Name name, std::span<const Name> names) {
  for (const std::string_view sound : {"Cpus", "GPUs", "RequestCpus", "RequestGPUs"}) {
    if (equal_ignoring_case(name.text(), sound)) return std::nullopt;
  }
  std::vector<std::string_view> candidates(names.size());
  std::ranges::transform(names, candidates.begin(), &Name::text);
  const auto guess = nearest(name.text(), candidates);
  return guess ? std::optional(Name(*guess)) : std::nullopt;
}

// A clause of the form `operand op literal`, either way round.
struct AgainstLiteral {
  BinaryOperator op;  // as if the literal stood on the right
  Expr operand;
  classad::Value literal;

  static std::optional<AgainstLiteral> in(const Expr& clause) {
    const auto* binary = clause.as<classad::Binary>();
    if (binary == nullptr) return std::nullopt;
    if (const auto* right = binary->right.literal()) return {{binary->op, binary->left, *right}};
    if (const auto* left = binary->left.literal()) {
      return {{mirrored(binary->op), binary->right, *left}};
    }
    return std::nullopt;
  }
  static BinaryOperator mirrored(BinaryOperator op) {
    using enum BinaryOperator;
    if (op == less || op == greater) return op == less ? greater : less;
    if (op == less_equal) return greater_equal;
    return op == greater_equal ? less_equal : op;
  }
};

class Reworder {
 public:
  Reworder(const Inquiry& inquiry, Trial& trial, JobDiagnosis& diagnosis)
      : inquiry_(inquiry),
        job_(trial.job()),
        scene_(trial.scene()),
        diagnosis_(diagnosis),
        machines_(scene_.empty_machines()) {
    for (const Test& test : diagnosis.sifting.tests) {
      if (test.of == Test::Of::job) clauses_.push_back(clause_from(test.text));
    }
  }

  // The job's tests come first, so `place` is among clauses_ too.
  void advise_on(std::size_t place) {
    const Test& test = diagnosis_.sifting.tests[place];
    const bool removes_all = test.removes == machines_.size();
    if (test.of == Test::Of::machine && removes_all) respell_in_job(clause_from(test.text));
    if (test.of != Test::Of::job) return;
    if (removes_all && (respell_attribute(place) || respell_value(place))) return;
    if (test.alone > 0 && !ease_bound(place) && !reads_request(clauses_[place])) {
      try_clause(place, Expr(classad::Value::boolean(true)), {Kind::drop, test.text});
    }
  }

 private:
  static bool reads_request(const Expr& clause) {
    bool found = false;
    classad::for_each_reference(clause, [&](Name name) { found = found || is_request(name); });
    return found;
  }

  std::vector<Name> undefined_in(const Expr& clause) {
    const Ads& ads = scene_.matching().ads;
    std::vector<Name> names;
    classad::for_each_reference(clause, [&](Name name) {
      const bool defined = name.keyword() != classad::Keyword::none ||
                           ads.nature(Side::machine, name) != Nature::absent ||
                           ads.nature(Side::job, name) != Nature::absent;
      if (!defined && std::ranges::count(names, name) == 0) names.push_back(name);
    });
    return names;
  }

  void note_undefined(Name name) {
    if (std::ranges::count(diagnosis_.undefined, name.text()) > 0) return;
    diagnosis_.undefined.emplace_back(name.text());
  }

  bool respell_attribute(std::size_t place) {
    for (const Name name : undefined_in(clauses_[place])) {
      note_undefined(name);
      std::optional<Name> meant = likely_meant(name, scene_.pool().machine_names);
      if (!meant) meant = likely_meant(name, scene_.pool().job_names);
      if (!meant) continue;
      try_clause(place, with_name(clauses_[place], name, *meant),
                 {Kind::attribute, std::string(name.text()), std::string(meant->text())});
      return true;
    }
    return false;
  }

  // The machines read an attribute that the job may have under a wrong name.
  void respell_in_job(const Expr& clause) {
    for (const Name name : undefined_in(clause)) {
      note_undefined(name);
      const std::optional<Name> written = likely_meant(name, scene_.pool().job_names);
      const Expr* value = written ? job_.ad.find(*written) : nullptr;
      if (value == nullptr) continue;
      classad::Ad ad = job_.ad;
      ad.set(name, *value);
      try_ad(std::move(ad),
             {Kind::attribute, std::string(written->text()), std::string(name.text())});
    }
  }

  bool respell_value(std::size_t place) {
    const auto form = AgainstLiteral::in(clauses_[place]);
    if (!form || !form->literal.is(classad::Type::string) ||
        (form->op != BinaryOperator::equal && form->op != BinaryOperator::is)) {
      return false;
    }
    std::set<std::string> values;
    for (const StateId state : machines_) {
      const classad::Value value = value_on(form->operand, state);
      if (value.is(classad::Type::string)) values.emplace(value.as_string());
    }
    const std::vector<std::string_view> candidates(values.begin(), values.end());
    const auto guess = nearest(form->literal.as_string(), candidates);
    if (!guess) return false;
    const Expr meant(classad::Value::string(*guess));
    try_clause(place, Expr(classad::Binary{form->op, form->operand, meant}),
               {Kind::value, classad::unparse(form->literal), classad::unparse(meant)});
    return true;
  }

  // To the best figure among the machines that only this clause removes.
  bool ease_bound(std::size_t place) {
    using enum BinaryOperator;
    const auto form = AgainstLiteral::in(clauses_[place]);
    if (!form || !form->literal.number()) return false;
    const bool at_least = form->op == greater || form->op == greater_equal;
    if (!at_least && form->op != less && form->op != less_equal) return false;

    Sieve sieve(scene_);
    std::vector<double> figures;
    for (const StateId state : machines_) {
      if (sieve.test(Trial::kShape, state) != Sieve::Failures{place}) continue;
      if (const auto figure = value_on(form->operand, state).number()) figures.push_back(*figure);
    }
    if (figures.empty()) return false;
    const double best = at_least ? std::ranges::max(figures) : std::ranges::min(figures);
    const Expr eased(classad::Binary{at_least ? greater_equal : less_equal, form->operand,
                                     amount_literal(best)});
    return try_clause(place, eased,
                      {Kind::bound, classad::unparse(clauses_[place]), classad::unparse(eased)});
  }

  classad::Value value_on(const Expr& expr, StateId state) {
    return scene_.evaluator().evaluate(expr, job_.ad, &scene_.matching().states.ad(state));
  }

  bool try_clause(std::size_t place, const Expr& instead, Suggestion suggestion) {
    std::vector<Expr> terms = clauses_;
    terms[place] = instead;
    for (Expr& term : terms) term = Expr(classad::Unary{classad::UnaryOperator::parentheses, term});
    classad::Ad ad = job_.ad;
    ad.set(attr().requirements, classad::chain(BinaryOperator::logical_and, terms));
    return try_ad(std::move(ad), std::move(suggestion));
  }

  // A misspelling is worth naming even if mending it is not enough.
  bool try_ad(classad::Ad ad, Suggestion suggestion) {
    if (++trials_ > kMostRewordings) return false;
    suggestion = tried(inquiry_, job_.id, std::move(ad), std::move(suggestion));
    const bool misspelt = suggestion.kind == Kind::attribute || suggestion.kind == Kind::value;
    if (!misspelt && suggestion.machines == 0) return false;
    diagnosis_.suggestions.push_back(std::move(suggestion));
    return true;
  }

  const Inquiry& inquiry_;
  const Job& job_;
  Scene& scene_;
  JobDiagnosis& diagnosis_;
  std::vector<StateId> machines_;
  std::vector<Expr> clauses_;  // the job's
  std::size_t trials_ = 0;
};

}  // namespace

void suggest_clauses(const Inquiry& inquiry, Trial& trial, JobDiagnosis& diagnosis) {
  Reworder reworder(inquiry, trial, diagnosis);
  for (std::size_t place = 0; place < diagnosis.sifting.tests.size(); ++place) {
    reworder.advise_on(place);
  }
}

}  // namespace parley::negotiator::why
