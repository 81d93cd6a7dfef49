#pragma once

#include <string>
#include <string_view>

#include "config/policy.h"
#include "negotiator/pool/ad_cursor.h"

// Whose a job or a claim is.
namespace parley::negotiator {

// Its AccountingGroup, else its owner, at the domain of its User, else at UID_DOMAIN. Empty if it
// names nobody.
std::string submitter_of_job(AdCursor& job, const config::Policy& policy);

// Likewise from two attributes of a slot, such as AccountingGroup and RemoteUser. It has no domain
// if neither of them has one.
classad::Value submitter_of_claim(AdCursor& slot, classad::Name group_name,
                                  classad::Name user_name);

// "ana" becomes "ana@domain". A name that has a domain keeps it.
std::string with_domain(std::string_view name, std::string_view domain);

}  // namespace parley::negotiator
