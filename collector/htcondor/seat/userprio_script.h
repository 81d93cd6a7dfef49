#pragma once

#include <string>

#include "accountant/ledger/reader.h"

namespace parley::seat {

// A shell script of condor_userprio commands that gives condor_negotiator these priorities.
std::string userprio_script(const accountant::Accounts& accounts);

}  // namespace parley::seat
