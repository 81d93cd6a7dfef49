#pragma once

#include <string>

#include "classad/parse.h"

namespace parley::classad {

// One line of text that parses back to an equal expression. What has no spelling of its own comes
// back as a call with the same value: a time, NaN, and in old syntax a string that holds a line
// break, or that ends in a backslash and does not end the text.
std::string unparse(const Expr& expr, Syntax syntax = Syntax::new_style);
std::string unparse(const Value& value, Syntax syntax = Syntax::new_style);
// In single quotes, if it needs them.
std::string unparse(Name name, Syntax syntax = Syntax::new_style);

// The text that HTCondor's string() gives. It rounds reals to 16 digits.
std::string unparse_as_htcondor(const Expr& expr);

}  // namespace parley::classad
