#pragma once

#include <string>
#include <string_view>

#include "classad/support/error.h"
#include "classad/support/json.h"
#include "classad/support/phrases.h"
#include "tools/cli/times.h"

// Results go to standard output, and all else to standard error.
namespace parley::cli {

// These throw Error if standard output cannot be written. `print` adds no newline.
void print(std::string_view text);
void print_json(const Json& json);
void flush_output();

// "parley: message", made printable.
void print_message(std::string_view message);
// The first 20, and a count of the rest.
void print_warnings(const Warnings& warnings);

// A weight, quota or priority, to two decimals or two significant digits: "70", "33.33", "0.0025".
std::string format_weight(double weight);
// Likewise for the hours in so many seconds.
std::string format_hours(double seconds);

}  // namespace parley::cli
