// An expression, and perhaps the parts "my" and "target", each an ad in brackets.

#include "classad/evaluate.h"
#include "classad/io/expression_cache.h"
#include "classad/unparse.h"
#include "tests/fuzz/target.h"

namespace parley::fuzz {
namespace {

using classad::Ad;
using classad::Expr;
using classad::Syntax;

void check_text_of(const Expr& expr, Syntax syntax) {
  const std::string text = unparse(expr, syntax);
  const auto again = accepted([&] { return parse_expression(text, syntax); });
  require(again.has_value(), "an unparsed expression parses", text);
  // Old syntax spells some strings as calls of eval().
  const bool respelt = syntax == Syntax::old_style && text.find("eval(") != std::string::npos;
  require(respelt || *again == expr, "it parses to an equal expression", text);
  require(respelt || hash_value(*again) == hash_value(expr), "which has the same hash", text);
}

void check_value_of(const Expr& expr, const Ad& my, const Ad& target) {
  classad::Evaluator evaluator(kNow);
  const classad::Value value = evaluator.evaluate(expr, my, &target);
  require(evaluator.evaluate(expr, my, &target) == value, "an evaluator keeps no past",
          unparse(value));
}

void fuzz_expression(std::string_view input) {
  auto files = files_in(input);
  const auto ad_in = [&](const char* title) {
    if (!files.contains(title)) return Ad();
    return accepted([&] { return classad::parse_ad(files[title]); }).value_or(Ad());
  };
  const Ad my = ad_in("my");
  const Ad target = ad_in("target");
  const std::string& text = files[""];

  classad::io::ExpressionCache cache;
  for (const Syntax syntax : {Syntax::new_style, Syntax::old_style}) {
    const auto expr = accepted([&] { return parse_expression(text, syntax); });
    require(accepted([&] { return cache.parse(text, syntax); }) == expr,
            "the fast reader agrees with the grammar", text);
    if (!expr) continue;
    check_text_of(*expr, syntax);
    check_value_of(*expr, my, target);
  }
}

const Target kExpressionTarget("expression", fuzz_expression);

}  // namespace
}  // namespace parley::fuzz
