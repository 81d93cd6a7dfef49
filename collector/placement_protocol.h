#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "classad/support/json.h"
#include "negotiator/placement/taints.h"
#include "negotiator/rebalance.h"

// Taints and dismissals, as people type them and as ads and JSON carry them.
namespace parley::protocol {

// "key:Effect" or "key=value:Effect". Throws Error for anything else.
negotiator::Taint parse_taint(std::string_view text);
// The attribute Taints.
classad::Attribute taints_attribute(std::span<const negotiator::Taint> taints);
// Each as parse_taint reads it.
std::vector<std::string> taint_texts(std::span<const negotiator::Taint> taints);

// Adds the field "dismissals" to an open object.
void write_dismissals(Json& json, std::span<const negotiator::Dismissal> dismissals);
std::string encode(const negotiator::Rebalancing& rebalancing, bool dry_run);

}  // namespace parley::protocol
