#include "config/quoting.h"

#include "classad/forms.h"
#include "config/macro/syntax.h"

namespace parley::config {
namespace {

// Such as `physics` or `physics.ana`.
bool is_stray_word(const classad::Expr& expr, const classad::Ad& ad) {
  if (const auto* select = expr.as<classad::Select>()) return is_stray_word(select->base, ad);
  const auto* reference = expr.as<classad::Reference>();
  return reference != nullptr && ad.find(reference->name) == nullptr &&
         !is_among(reference->name.text(), "MY TARGET");
}

}  // namespace

std::optional<std::string_view> quoting_slip(const classad::Expr& expr, Wanted wanted,
                                             const classad::Ad& ad) {
  const bool quoted = expr.literal() != nullptr && expr.literal()->is(classad::Type::string);
  if (wanted == Wanted::number && quoted) {
    return "is a string; write a number, with no quotes and no unit";
  }
  if (wanted == Wanted::expression && quoted) {
    return "is a string, which is never evaluated; remove the quotes";
  }
  if (wanted == Wanted::truth && (quoted || is_stray_word(expr, ad))) {
    return "is no boolean; write true or false, with no quotes";
  }
  if (wanted == Wanted::text && is_stray_word(expr, ad)) {
    return "names an attribute; if it is text, put it in double quotes";
  }
  return std::nullopt;
}

}  // namespace parley::config
