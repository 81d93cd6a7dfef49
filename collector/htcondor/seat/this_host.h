#pragma once

#include <string>

#include "collector/htcondor/seat/authorisation.h"
#include "collector/htcondor/wire/address.h"

// What a seat asks the operating system of its host and network.
namespace parley::seat {

const NameService& system_name_service();

// This host's address on the way to the peer. It sends nothing. Throws Error if there is no way.
std::string address_towards(const wire::Endpoint& peer);

// Where HTCondor finds its configuration: $CONDOR_CONFIG, or else its usual places. Empty if there
// is none.
std::string find_pool_config();

}  // namespace parley::seat
