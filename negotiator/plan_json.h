#pragma once

#include <span>

#include "classad/support/json.h"
#include "negotiator/plan.h"

namespace parley::negotiator {

// Adds the field "objections" to an open object.
void write_objections(Json& json, std::span<const Objection> objections);

}  // namespace parley::negotiator
