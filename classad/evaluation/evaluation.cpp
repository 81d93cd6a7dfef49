#include "classad/evaluation/evaluation.h"

#include <algorithm>

#include "classad/evaluation/operators.h"
#include "classad/functions/function.h"

namespace parley::classad {
namespace {

// The root of a match is neither of its ads.
const Ad kNoAttributes;
const Frame kMatchRoot{&kNoAttributes};

bool is_container(const Value& value) { return value.is(Type::list) || value.is(Type::ad); }

}  // namespace

Value Evaluation::run(const Expr& expr, const Scope& my, const Scope* target, std::uint64_t seed) {
  my_ = {&my, nullptr, target ? &target_ : nullptr};
  target_ = {target, nullptr, &my_};
  root_ = target ? &kMatchRoot : &my_;
  steps_left_ = kMostSteps;
  depth_ = 0;
  aborted_ = Abort::none;
  random_state_ = seed;
  drew_random_ = false;
  active_.clear();
  if (!kept_exprs_.empty()) kept_exprs_.clear();
  if (!kept_frames_.empty()) kept_frames_.clear();
  if (!kept_lists_.empty()) kept_lists_.clear();

  Value value = evaluate(expr, my_);
  if (is_container(value)) value = settle(value);
  if (aborted_ != Abort::none) value = Value::error();
  return value;
}

Value Evaluation::evaluate_tree(const Expr& expr, const Frame& frame) {
  return descend(1, [&] {
    return visit_form(expr, [&](const auto& root) { return this->evaluate_root(root, frame); });
  });
}

Value Evaluation::evaluate_root(const Value& literal, const Frame& /*frame*/) { return literal; }

Value Evaluation::evaluate_root(const Unary& unary, const Frame& frame) {
  if (unary.op == UnaryOperator::parentheses) return evaluate(unary.operand, frame);
  return operate(unary.op, evaluate(unary.operand, frame));
}

Value Evaluation::evaluate_root(const Binary& binary, const Frame& frame) {
  if (binary.op == BinaryOperator::logical_and || binary.op == BinaryOperator::logical_or) {
    return evaluate_logic(binary, frame);
  }
  Value left = evaluate(binary.left, frame);
  if (binary.op == BinaryOperator::elvis || binary.op == BinaryOperator::loose_elvis) {
    return left.is_undefined() ? evaluate(binary.right, frame) : std::move(left);
  }
  if (left.is(Type::string) && !spend_on(left.as_string())) return Value::error();
  if (const Value* right = binary.right.literal()) return operate(binary.op, left, *right);
  return operate(binary.op, left, evaluate(binary.right, frame));
}

Value Evaluation::evaluate_logic(const Binary& binary, const Frame& frame) {
  const Value decisive = Value::boolean(binary.op == BinaryOperator::logical_or);
  Value left = truth_of(evaluate(binary.left, frame));
  if (left == decisive) return left;
  // Even after an error, since a circular reference on the right abandons the whole run.
  Value right = truth_of(evaluate(binary.right, frame));
  if (left.is_error()) return left;
  if (left.is_undefined() && right != decisive && !right.is_error()) return left;
  return right;
}

Value Evaluation::evaluate_root(const Conditional& conditional, const Frame& frame) {
  Value condition = truth_of(evaluate(conditional.condition, frame));
  if (!condition.is(Type::boolean)) return condition;
  return evaluate(condition.as_boolean() ? conditional.if_true : conditional.if_false, frame);
}

Value Evaluation::evaluate_root(const Call& call, const Frame& frame) {
  if (!call.function) return Value::error();
  return descend(kLevelsOfACall, [&] { return call_function(call, frame, *this); });
}

// SplitMix64.
std::uint64_t Evaluation::draw_random() {
  drew_random_ = true;
  std::uint64_t bits = random_state_ += 0x9E3779B97F4A7C15;
  bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
  return bits ^ (bits >> 31);
}

bool Evaluation::abandon(Abort reason) {
  if (aborted_ == Abort::none) aborted_ = reason;
  steps_left_ = 0;
  return false;
}

// Looking for the circle only now costs sound expressions nothing.
void Evaluation::abandon_as_too_deep() {
  if (aborted_ != Abort::none) return;
  for (auto entry = active_.begin(); entry != active_.end(); ++entry) {
    if (std::find(entry + 1, active_.end(), *entry) != active_.end()) {
      abandon(Abort::circular);
      return;
    }
  }
  abandon(Abort::too_much_work);
}

}  // namespace parley::classad
