#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "classad/expr.h"

// The plain way to write a list of records, in submit files and knobs:
//
//   Rack skew 2 soft, Machine where App == "db"
namespace parley::config {

// A word that sets one field of its term's record.
struct TermOption {
  enum class Kind { yes, no, count };  // A count is followed by a number, from 1 to `most`.

  std::string_view word;
  std::string_view field;
  Kind kind = Kind::yes;
  std::int64_t most = 0;
};

struct TermSyntax {
  // KEY [OPTION...] [where CONDITION], in which a bare name is the other job's; or else CONDITION.
  // Options may follow a condition.
  bool keyed = true;
  std::span<const TermOption> options;
};

using ParseExpression = std::function<classad::Expr(const std::string&)>;

// A list with a record for each term, or with none for the text "none". Faults throw Error, with no
// location.
classad::Expr terms_as_list(std::string_view text, const TermSyntax& syntax,
                            const ParseExpression& parse);

}  // namespace parley::config
