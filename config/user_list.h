#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "classad/support/text.h"

namespace parley::config {

struct UserList {
  std::vector<std::string> names;  // "*" is everyone

  // From a knob's text.
  static UserList of(std::string_view text) {
    const std::vector<std::string_view> words = split_list(text);
    return {{words.begin(), words.end()}};
  }

  bool includes(std::string_view user) const {
    return std::ranges::any_of(names,
                               [&](const auto& name) { return name == "*" || name == user; });
  }
};

}  // namespace parley::config
