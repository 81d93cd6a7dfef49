#include "config/placement/knobs.h"

#include <algorithm>

#include <fmt/core.h>

#include "classad/support/text.h"

namespace parley::config {

bool same_name(std::string_view a, std::string_view b) {
  const auto plain = [](char c) { return c == '_' ? '-' : to_lower(c); };
  return std::ranges::equal(a, b, {}, plain, plain);
}

std::vector<std::string> knob_suffixes(std::string_view prefix, std::size_t most,
                                       KnobReader& knobs) {
  std::vector<std::string> names;
  for (const Macro* macro : knobs.macros().assigned()) {
    const std::string_view knob = knobs.macros().without_prefix(macro->name);
    if (!starts_with_ignoring_case(knob, prefix) || knob.size() == prefix.size()) continue;
    if (knobs.text(knob).value.empty()) continue;
    if (names.size() == most) {
      throw Error(macro->where,
                  fmt::format("over {} knobs start with {}; merge some", most, prefix));
    }
    names.push_back(to_lower(knob.substr(prefix.size())));
  }
  std::sort(names.begin(), names.end());
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

}  // namespace parley::config
