#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tools/simulator/summary.h"

namespace parley::simulator {

enum class Verdict { gains, same, loses };
std::string_view to_string(Verdict verdict);

// What a second configuration does to one group or submitter.
struct Difference {
  std::string name;
  Verdict verdict = Verdict::same;
  Service before;
  Service after;
};

// Those that have jobs in both replays, from the greatest gain to the greatest loss.
struct Comparison {
  std::vector<Difference> groups;  // without the root
  std::vector<Difference> submitters;
};

// Finishing more jobs is a gain. With as many finished, so is a shorter mean wait, and after that,
// less lost work. A difference below 5%, or below a second, counts as none.
Comparison compare(const Summary& before, const Summary& after);

}  // namespace parley::simulator
