#include "classad/functions/function.h"

#include <algorithm>

#include <boost/container/small_vector.hpp>
#include <boost/unordered/unordered_flat_map.hpp>

namespace parley::classad {
namespace {

class Parameters {
 public:
  explicit Parameters(std::string_view letters) : repeats_(letters.ends_with('*')) {
    letters_ = letters.substr(0, letters.size() - (repeats_ ? 1 : 0));
    while (required_ < letters_.size() && letters_[required_] != '|') ++required_;
  }

  bool takes(std::size_t count) const {
    return count == required_ || (count > required_ && (repeats_ || count < letters_.size()));
  }
  char operator[](std::size_t i) const {
    return letters_[std::min(i < required_ ? i : i + 1, letters_.size() - 1)];
  }

 private:
  std::string_view letters_;
  std::size_t required_ = 0;
  bool repeats_;
};

bool fits_parameter(const Value& value, char letter) {
  if (letter == 's') return value.is(Type::string);
  if (letter == 'i') return value.is(Type::integer);
  return letter != 'l' || value.is(Type::list);
}

}  // namespace

const Function* find_function(Name name) {
  static const auto by_key = [] {
    boost::unordered_flat_map<std::uint32_t, const Function*> table;
    for (const auto subject :
         {conversion_functions(), environment_functions(), list_functions(), number_functions(),
          regexp_functions(), reflection_functions(), string_functions(), string_list_functions(),
          date_functions(), version_functions()}) {
      for (const Function& function : subject) table.emplace(Name(function.name).key(), &function);
    }
    return table;
  }();
  const auto found = by_key.find(name.key());
  return found == by_key.end() ? nullptr : found->second;
}

bool takes_arguments(const Function& function, std::size_t count) {
  return Parameters(function.parameters).takes(count);
}

Value call_function(const Call& call, const Frame& frame, Evaluation& evaluation) {
  const Function& function = *call.function;
  const Parameters parameters(function.parameters);
  if (!parameters.takes(call.arguments.size())) return Value::error();

  boost::container::small_vector<Value, 4> values;
  bool any_undefined = false;
  bool any_error = false;
  bool any_mismatch = false;
  for (const Expr& argument : call.arguments) {
    const char letter = parameters[values.size()];
    const Value& value =
        values.emplace_back(letter == 'e' ? Value() : evaluation.evaluate(argument, frame));
    if (!evaluation.spend_on(value.is(Type::string) ? value.as_string() : "")) {
      return Value::error();
    }
    const bool accepted = value.is_undefined() && function.on_undefined == OnUndefined::accepted;
    any_undefined |= value.is_undefined() && letter != 'e';
    any_error |= value.is_error();
    any_mismatch |= !accepted && !fits_parameter(value, letter);
  }

  if (any_undefined &&
      (function.on_undefined == OnUndefined::undefined ||
       (function.on_undefined == OnUndefined::undefined_unless_error && !any_error))) {
    return {};
  }
  if (any_mismatch) return Value::error();
  return function.compute({evaluation, frame, call.arguments, {values.data(), values.size()}});
}

}  // namespace parley::classad
