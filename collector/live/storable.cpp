#include "collector/live/storable.h"

#include <algorithm>

#include <boost/unordered/unordered_flat_set.hpp>
#include <fmt/core.h>

#include "classad/forms.h"
#include "classad/support/error.h"
#include "collector/fields.h"

namespace parley::live {
namespace {

constexpr std::size_t kLongestPlainString = 64 << 10;
constexpr std::size_t kExpressionsRemembered = 4096;

bool is_plain_literal(const classad::Expr& expr) {
  const classad::Value* value = expr.literal();
  return value != nullptr &&
         (!value->is(classad::Type::string) || value->as_string().size() <= kLongestPlainString);
}

bool is_plain(const classad::Expr& expr) {
  const auto* list = expr.as<classad::List>();
  return list != nullptr ? std::ranges::all_of(list->elements, is_plain_literal)
                         : is_plain_literal(expr);
}

bool is_plain(classad::Name name) {
  return std::ranges::all_of(name.text(), [](unsigned char c) { return c < 0x80; });
}

}  // namespace

void check_storable(const classad::Ad& ad) {
  thread_local boost::unordered_flat_set<classad::Expr> passed;
  for (const classad::Attribute& one : ad.own()) {
    if (is_plain(one.name) && (is_plain(one.expr) || passed.contains(one.expr))) continue;
    try {
      // As deep as any message holds an ad.
      protocol::parse_json("[[[" + protocol::to_json({&one, 1}) + "]]]");
    } catch (const Error& error) {
      throw Error(fmt::format("the attribute {} cannot be stored: {}", one.name.text(),
                              error.diagnostic().message));
    }
    if (passed.size() == kExpressionsRemembered) passed.clear();
    if (one.expr.literal() == nullptr) passed.insert(one.expr);
  }
}

}  // namespace parley::live
