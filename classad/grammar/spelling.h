#pragma once

#include <optional>
#include <string_view>

#include "classad/forms.h"

// How operators are written.
namespace parley::classad {

// A higher precedence binds tighter. Those of the binary operators lie between the first two.
constexpr int kConditionalPrecedence = 0;
constexpr int kSignPrecedence = 11;
constexpr int kElvisPrecedence = 12;
constexpr int kPostfixPrecedence = 13;

int precedence(BinaryOperator op);
std::string_view spelling(BinaryOperator op);
std::optional<BinaryOperator> binary_operator(std::string_view text);

// These two need a sign, that is, any but the parentheses.
char spelling(UnaryOperator op);
UnaryOperator unary_operator(char sign);

}  // namespace parley::classad
