#pragma once

#include <string>

#include "classad/parse.h"

namespace parley::classad {

// Text that parses back to an equal expression.
std::string unparse(const Expr& expr, Syntax syntax = Syntax::new_style);
std::string unparse(const Value& value, Syntax syntax = Syntax::new_style);

}  // namespace parley::classad
