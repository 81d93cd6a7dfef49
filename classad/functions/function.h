#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "classad/evaluation/evaluation.h"

namespace parley::classad {

// One call's arguments, which fit its function's parameters.
struct Arguments {
  Evaluation& evaluation;
  const Frame& frame;
  std::span<const Expr> exprs;
  std::span<const Value> values;

  std::size_t size() const { return exprs.size(); }
  const Value& operator[](std::size_t i) const { return values[i]; }
  // `absent` stands for one that is left out or undefined.
  std::string_view string(std::size_t i, std::string_view absent = {}) const {
    return i < size() && values[i].is(Type::string) ? values[i].as_string() : absent;
  }
  // The element of a list, evaluated in the caller's ad.
  Value element(const Value& list, std::size_t index) const {
    return evaluation.element(list, index, frame);
  }
};

// What an undefined argument does. HTCondor's functions differ.
enum class OnUndefined {
  undefined,               // makes the result undefined
  undefined_unless_error,  // likewise, unless another argument is error
  mismatch,                // is a value of the wrong type, unless any type will do
  accepted,                // is passed on, whatever type is wanted
};

struct Function {
  std::string_view name;
  // A letter for each: s string, i integer, l list, v any value, e an expression left unevaluated.
  // Those after `|` are optional, and a final `*` repeats the last. Other arguments give error.
  std::string_view parameters;
  OnUndefined on_undefined;
  Value (*compute)(const Arguments&);
};

// Null if there is none. Case is ignored.
const Function* find_function(Name name);

bool takes_arguments(const Function& function, std::size_t count);

// `call` has a function.
Value call_function(const Call& call, const Frame& frame, Evaluation& evaluation);

// One file each.
std::span<const Function> conversion_functions();
std::span<const Function> environment_functions();
std::span<const Function> list_functions();
std::span<const Function> number_functions();
std::span<const Function> regexp_functions();
std::span<const Function> reflection_functions();
std::span<const Function> string_functions();
std::span<const Function> string_list_functions();
std::span<const Function> date_functions();
std::span<const Function> version_functions();

}  // namespace parley::classad
