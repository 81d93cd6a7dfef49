#pragma once

#include <optional>

#include "collector/http/message.h"

// The dashboard's own files. They hold nothing of any pool; their scripts ask for its figures.
namespace parley::pages {

// What is served at "/".
http::Response dashboard_page();
// The script, style or icon that a GET of "/assets/NAME" asks for, if the request is one.
std::optional<http::Response> dashboard_asset(const http::Request& request);

}  // namespace parley::pages
