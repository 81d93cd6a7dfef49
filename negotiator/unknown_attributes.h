#pragma once

#include "negotiator/pool/pool.h"

namespace parley::negotiator {

// A misspelt attribute makes a policy expression undefined, which looks like a plain "no".
void warn_of_unknown_attributes(const config::Policy& policy, const Pool& pool, Warnings& warnings);

}  // namespace parley::negotiator
