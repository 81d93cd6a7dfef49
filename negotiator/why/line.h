#pragma once

#include <span>

#include "negotiator/why/diagnosis.h"

namespace parley::negotiator::why {

// Who is ahead of the waiting job at `place`, by the turns that the next cycle would begin with.
// `reasons` are those of reasons_by_place().
Line place_in_line(const Inquiry& inquiry, std::size_t place,
                   std::span<const Waiting* const> reasons);

}  // namespace parley::negotiator::why
