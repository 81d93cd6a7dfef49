#pragma once

#include <string_view>

#include "classad/ad.h"

// For attributes that must not depend on when they are read. The results last until the ad changes.
namespace parley::collector {

// Undefined for anything but a literal.
inline const classad::Value& literal_in(const classad::Ad& ad, classad::Name name) {
  static const classad::Value missing;
  const classad::Expr* expr = ad.find(name);
  return expr != nullptr && expr->literal() != nullptr ? *expr->literal() : missing;
}

// Empty for anything but a literal string.
inline std::string_view text_in(const classad::Ad& ad, classad::Name name) {
  const classad::Value& value = literal_in(ad, name);
  return value.is(classad::Type::string) ? value.as_string() : "";
}

}  // namespace parley::collector
