#pragma once

#include <string_view>

#include "classad/support/error.h"

// The server's log, on standard error. Text is made printable. Thread-safe.
namespace parley::server {

void start_log(bool verbose);

void log_debug(std::string_view line);
void log_info(std::string_view line);
// A line that repeats the last of its kind is shown once a minute.
void log_warning(std::string_view line);
void log_warnings(const Warnings& warnings);

}  // namespace parley::server
