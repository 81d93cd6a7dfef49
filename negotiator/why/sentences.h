#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "negotiator/why/diagnosis.h"

namespace parley::negotiator::why {

// A diagnosis in words.
struct Verdict {
  std::string_view reason;         // such as "group-quota"
  std::string text;                // one sentence
  std::vector<std::string> notes;  // what else is worth knowing, a sentence each
};

Verdict verdict_on(const JobDiagnosis& job);
Verdict verdict_on(const GroupDiagnosis& group);
Verdict verdict_on(const MachineDiagnosis& machine);

std::string sentence_for(const Suggestion& suggestion);

}  // namespace parley::negotiator::why
