// Functions of expressions, rather than of their values.
#include <array>
#include <set>

#include "classad/evaluation/operators.h"
#include "classad/functions/conversions.h"
#include "classad/functions/function.h"
#include "classad/literals.h"
#include "classad/name_budget.h"
#include "classad/support/text.h"
#include "classad/unparse.h"

namespace parley::classad {
namespace {

bool is_name(const Expr& expr) { return expr.as<Reference>() || expr.as<Select>(); }

// What `name` or `ad.name` stands for, unevaluated. Nothing for other expressions.
Binding binding_of(const Expr& expr, const Frame& frame, Evaluation& evaluation) {
  if (const auto* reference = expr.as<Reference>()) return evaluation.look_up(*reference, frame);
  const auto* select = expr.as<Select>();
  const Value base = select ? evaluation.evaluate(select->base, frame) : Value();
  return base.is(Type::ad) ? evaluation.look_up(select->name, Evaluation::frame_of(base))
                           : Binding();
}

std::optional<Expr> parse_for_eval(std::string_view text, Evaluation& evaluation) {
  constexpr std::size_t kStepsToStartParsing = 500;
  constexpr std::size_t kStepsToParseAByte = 20;
  if (auto literal = decode_literal(text, Syntax::new_style)) return Expr(*std::move(literal));
  if (!evaluation.spend(kStepsToStartParsing + text.size() * kStepsToParseAByte)) {
    return std::nullopt;
  }
  try {
    const NameBudget names("eval()");
    return parse_expression(text, Syntax::new_style);
  } catch (const Error&) {
    return std::nullopt;
  }
}

Value eval(const Arguments& arguments) {
  Evaluation& evaluation = arguments.evaluation;
  const Value text = coerce_to_string(arguments[0], evaluation);
  auto expr = text.is(Type::string) ? parse_for_eval(text.as_string(), evaluation) : std::nullopt;
  return expr ? evaluation.value_of({&evaluation.keep(*std::move(expr)), &arguments.frame})
              : Value::error();
}

Value debug(const Arguments& arguments) { return arguments[0]; }

// Only a bare name of the caller's own ad has a text.
Value unparse_attribute(const Arguments& arguments) {
  if (!is_name(arguments.exprs[0])) return Value::error();
  const auto* reference = arguments.exprs[0].as<Reference>();
  const Expr* expr =
      reference && !reference->from_root ? arguments.frame.ad->find(reference->name) : nullptr;
  return expr ? text_as_string(*expr, arguments.evaluation) : Value::string("");
}

// Finds the names that an attribute needs, through other attributes too, and that its ad lacks.
class UnresolvedNames {
 public:
  struct IgnoringCase {
    bool operator()(std::string_view a, std::string_view b) const {
      return compare_ignoring_case(a, b) < 0;
    }
  };
  using Names = std::set<std::string, IgnoringCase>;

  static Names of(Binding attribute, Evaluation& evaluation) {
    UnresolvedNames search(evaluation);
    search.follow(attribute);
    return std::move(search.names_);
  }

 private:
  explicit UnresolvedNames(Evaluation& evaluation) : evaluation_(evaluation) {}

  void follow(Binding attribute) {
    if (!attribute.expr || !followed_.emplace(attribute.expr, attribute.frame->ad).second) return;
    evaluation_.enter(attribute, [&] { return visit(*attribute.expr, *attribute.frame); });
  }

  Value visit(const Expr& expr, const Frame& frame) {
    constexpr std::size_t kLevelsOfAVisit = 3;
    return evaluation_.descend(kLevelsOfAVisit, [&] {
      if (const auto* reference = expr.as<Reference>()) {
        resolve(reference->name, frame);
      } else if (const auto* select = expr.as<Select>()) {
        const Value base = evaluation_.evaluate(select->base, frame);
        if (base.is(Type::ad)) resolve(select->name, Evaluation::frame_of(base));
        if (base.is_undefined()) add(text_as_string(expr, evaluation_));
      } else {
        const Frame& inner =
            expr.as<Record>() ? evaluation_.keep(Frame{&expr.as<Record>()->ad, &frame}) : frame;
        for_each_child(expr, [&](const Expr& child) { visit(child, inner); });
      }
      return Value();
    });
  }

  void resolve(Name name, const Frame& frame) {
    const Binding binding = evaluation_.look_up(name, frame);
    if (!binding.frame) names_.emplace(name.text());
    follow(binding);
  }

  void add(const Value& text) {
    if (text.is(Type::string)) names_.emplace(text.as_string());
  }

  Evaluation& evaluation_;
  std::set<std::pair<const Expr*, const Scope*>> followed_;
  Names names_;
};

// With a pattern, whether any of the names matches it.
Value unresolved(const Arguments& arguments) {
  constexpr std::string_view kTargetPrefix = "TARGET.";
  if (!is_name(arguments.exprs[0])) return Value::error();
  Evaluation& evaluation = arguments.evaluation;
  const Binding attribute = binding_of(arguments.exprs[0], arguments.frame, evaluation);
  if (!attribute.frame) return {};
  const bool searching = arguments.size() == 2;
  const auto pattern = searching && arguments[1].is(Type::string)
                           ? evaluation.patterns().compile(arguments.string(1), "i")
                           : nullptr;
  if (searching && !pattern) return Value::error();

  std::string list;
  for (std::string_view name : UnresolvedNames::of(attribute, evaluation)) {
    if (starts_with_ignoring_case(name, kTargetPrefix)) name.remove_prefix(kTargetPrefix.size());
    if (pattern && evaluation.search(*pattern, name).is_true()) return Value::boolean(true);
    list.append(list.empty() ? "" : ",").append(name);
  }
  return searching ? Value::boolean(false) : Value::string(list);
}

// Bare names that the context and the ads around it lack fall through to the other ad of the match.
Value evaluate_in_context(const Expr& expr, const Value& context, Evaluation& evaluation) {
  if (!context.is(Type::ad)) return context.is_undefined() ? Value() : Value::error();
  Frame frame = Evaluation::frame_of(context);
  const Frame* top = &frame;
  while (top->parent) top = top->parent;
  frame.fallback = top->fallback;
  return evaluation.value_of({&expr, &evaluation.keep(frame)});
}

// A first argument that names an attribute stands for that attribute's expression.
template <typename Take>
void for_each_context(const Arguments& arguments, const Take& take) {
  Evaluation& evaluation = arguments.evaluation;
  const Expr* named = binding_of(arguments.exprs[0], arguments.frame, evaluation).expr;
  const Expr& expr = named ? *named : arguments.exprs[0];
  for (std::size_t i = 0; i < Evaluation::size_of(arguments[1]) && evaluation.spend(1); ++i) {
    take(evaluate_in_context(expr, arguments.element(arguments[1], i), evaluation));
  }
}

Value eval_in_each_context(const Arguments& arguments) {
  std::vector<Value> results;
  for_each_context(arguments, [&](Value result) { results.push_back(std::move(result)); });
  return Value::list(std::move(results));
}

Value count_matches(const Arguments& arguments) {
  std::int64_t count = 0;
  if (arguments[1].is(Type::list)) {
    for_each_context(arguments, [&](const Value& result) { count += result.is_true() ? 1 : 0; });
  }
  return Value::integer(count);
}

}  // namespace

std::span<const Function> reflection_functions() {
  using enum OnUndefined;
  static constexpr auto kFunctions = std::to_array<Function>({
      {"eval", "v", mismatch, eval},
      {"debug", "v", accepted, debug},
      {"unparse", "e", accepted, unparse_attribute},
      {"unresolved", "e|v", accepted, unresolved},
      {"evalInEachContext", "el", undefined, eval_in_each_context},
      {"countMatches", "el", accepted, count_matches},
  });
  return kFunctions;
}

}  // namespace parley::classad
