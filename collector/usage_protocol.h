#pragma once

#include <string>
#include <string_view>

#include "accountant/usage_series.h"

// The body of GET /v1/usage/series; see docs/http.md.
namespace parley::protocol {

std::string encode(const accountant::UsageSeries& series);
accountant::UsageSeries decode_usage_series(std::string_view json);

}  // namespace parley::protocol
