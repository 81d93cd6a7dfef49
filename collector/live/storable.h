#pragma once

#include "classad/ad.h"

namespace parley::live {

// Throws Error unless the ad's own attributes can be written as JSON and read again. One that
// cannot would stop every listing, and the next start of the server.
void check_storable(const classad::Ad& ad);

}  // namespace parley::live
