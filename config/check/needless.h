#pragma once

#include "config/check/reading.h"

namespace parley::config {

// The knobs of HTCondor's negotiator that Parley can do without, by lower-cased name.
struct Needless {
  std::string_view knob;
  std::string_view because;
};
const std::map<std::string, Needless, std::less<>>& needless_knobs();

}  // namespace parley::config
