#pragma once

#include <string>

#include "collector/server/figures.h"

namespace parley::server {

inline constexpr std::string_view kMetricsType = "text/plain; version=0.0.4; charset=utf-8";

// In Prometheus's text format. docs/dashboard.md lists the metrics, and the bounds on their labels.
std::string metrics_text(const Figures& figures);

}  // namespace parley::server
