#pragma once

#include <cstdint>
#include <istream>
#include <span>
#include <string>

#include "classad/io/read.h"
#include "config/policy.h"

// The priorities that another negotiator has kept, from wherever they can be had.
namespace parley::seat {

struct Inheritance {
  std::int64_t time = 0;     // of that negotiator's last update; 0 if there is nothing
  classad::AdFile accounts;  // one ad each, as `condor_userprio -long` has them; named by source
};

// From a collector's accounting ads.
Inheritance from_accounting_ads(std::span<const classad::Ad> ads);

// From a negotiator's reply to GET_PRIORITY.
Inheritance from_priority_reply(const classad::Ad& reply, const std::string& negotiator);

// From condor_negotiator's Accountantnew.log. As there, an unfinished last transaction does not
// count. Throws Error for a line of another kind.
Inheritance from_accountant_log(std::istream& log, const std::string& file,
                                const config::Policy& policy);

}  // namespace parley::seat
