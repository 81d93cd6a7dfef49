#include "classad/evaluate.h"

#include "classad/evaluation/evaluation.h"

namespace parley::classad {

Evaluator::Evaluator(std::int64_t now) : evaluation_(std::make_unique<Evaluation>(now)) {}
Evaluator::Evaluator(Evaluator&& other) noexcept = default;
Evaluator& Evaluator::operator=(Evaluator&& other) noexcept = default;
Evaluator::~Evaluator() = default;

Value Evaluator::evaluate(const Expr& expr, const Scope& my, const Scope* target,
                          std::uint64_t seed) {
  return evaluation_->run(expr, my, target, seed);
}

Value Evaluator::attribute(Name name, const Scope& my, const Scope* target, std::uint64_t seed) {
  static const Expr undefined;
  const Expr* expr = my.find(name);
  return evaluate(expr ? *expr : undefined, my, target, seed);
}

Abort Evaluator::aborted() const { return evaluation_->aborted(); }

bool Evaluator::drew_random() const { return evaluation_->drew_random(); }

bool Evaluator::take_clock_read() { return evaluation_->take_clock_read(); }

}  // namespace parley::classad
