#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "config/placement.h"
#include "config/placement/field.h"
#include "config/placement/terms.h"

// Spread constraints, as jobs and knobs write them. Faults throw Error, with no location.
namespace parley::config {

// Nothing if the list is undefined, and so inherits.
std::optional<std::vector<Spread>> read_spread(const Field& list);

// The list that plain text such as "Rack skew 2, Zone soft" stands for.
classad::Expr plain_spread(std::string_view text, const ParseExpression& parse);

}  // namespace parley::config
