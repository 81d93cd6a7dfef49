#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "config/knob_reader.h"
#include "config/placement.h"
#include "config/placement/field.h"

// The parts of read_placement, and what they share.
namespace parley::config {

void read_classes(Placement& placement, KnobReader& knobs, std::span<const Group> groups);
void read_profiles(Placement& placement, KnobReader& knobs, Warnings& warnings);

// A knob's name cannot hold a dash, so '_' and '-' are the same in the names of classes, profiles
// and rules. Case is ignored.
bool same_name(std::string_view a, std::string_view b);

// The NAME of each knob PREFIXNAME that has a value, in lower case and in order.
std::vector<std::string> knob_suffixes(std::string_view prefix, std::size_t most,
                                       KnobReader& knobs);

// Lets `reader` see the expression as a Field of the knob's name, and gives its errors a place.
template <typename T, typename Reader>
auto read_as_field(const Setting<T>& knob, const classad::Expr& expr, Reader reader) {
  try {
    const classad::Name name(knob.knob);
    const classad::Ad ad({{name, expr}});
    classad::Evaluator evaluator(0);
    return reader(Field(name, ad, evaluator));
  } catch (const Error& error) {
    throw Error(knob.where, error.diagnostic().message);
  }
}

}  // namespace parley::config
