#include "classad/grammar/spelling.h"

#include <array>

#include "classad/support/text.h"

namespace parley::classad {
namespace {

struct Spelling {
  std::string_view text;
  int precedence;
};

// Both are in the order of their enumeration.
constexpr std::string_view kSigns = "(+-!~";
// clang-format off
constexpr std::array<Spelling, 23> kSpellings = {{
    {"? :", kConditionalPrecedence},
    {"||", 1}, {"&&", 2},
    {"|", 3}, {"^", 4}, {"&", 5},
    {"==", 6}, {"!=", 6}, {"=?=", 6}, {"=!=", 6},
    {"<", 7}, {"<=", 7}, {">", 7}, {">=", 7},
    {"<<", 8}, {">>", 8}, {">>>", 8},
    {"+", 9}, {"-", 9},
    {"*", 10}, {"/", 10}, {"%", 10},
    {"?:", kElvisPrecedence},
}};
// clang-format on

}  // namespace

int precedence(BinaryOperator op) { return kSpellings[static_cast<std::size_t>(op)].precedence; }

std::string_view spelling(BinaryOperator op) {
  return kSpellings[static_cast<std::size_t>(op)].text;
}

std::optional<BinaryOperator> binary_operator(std::string_view text) {
  for (std::size_t i = 0; i < kSpellings.size(); ++i) {
    if (kSpellings[i].text == text) return static_cast<BinaryOperator>(i);
  }
  if (equal_ignoring_case(text, "is")) return BinaryOperator::is;
  if (equal_ignoring_case(text, "isnt")) return BinaryOperator::isnt;
  return std::nullopt;
}

char spelling(UnaryOperator op) { return kSigns[static_cast<std::size_t>(op)]; }

UnaryOperator unary_operator(char sign) { return static_cast<UnaryOperator>(kSigns.find(sign)); }

}  // namespace parley::classad
