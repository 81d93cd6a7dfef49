#pragma once

#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "config/submit/draft.h"

// A rule turns a few commands into attributes. It learns of a job only through the Draft, which can
// so tell whether the next job needs the rule again. No two rules set one attribute, but for +Attr.
namespace parley::submit {

struct Rule {
  std::string_view commands;  // those it reads, for the correction of misspellings
  void (*apply)(Draft&);
};

std::span<const Rule> process_rules();     // what runs, where and how
std::span<const Rule> scheduling_rules();  // whose it is, and when it runs
std::span<const Rule> request_rules();     // what it needs of a machine
std::span<const Rule> booking_rules();     // its reservation, and how long it runs
// Where it goes. These run last, so as to know which macros the others have read.
std::span<const Rule> placement_rules();

// Refuses a gang that is larger than its cluster.
void check_gang_size(std::span<const classad::Ad> jobs, const Macro& command);

// Rules that exist only once a file uses their name. Each is empty for a name not of its kind.
using NamedRule = std::function<void(Draft&)>;
NamedRule attribute_rule(std::string_view name);  // MY.Attr
NamedRule resource_rule(std::string_view name);   // request_NAME and require_NAME
NamedRule listed_rule(std::string_view name);     // one attribute, a warning or a refusal
std::vector<std::string_view> listed_commands();

// Whether set_requirements heeds this attribute.
bool is_request(std::string_view attribute);
// The user's requirements, with a clause for each of `requests` and for the platform.
void set_requirements(Draft& draft, std::span<const classad::Attribute> requests);

// Letters, digits and '_', and no digit first.
bool is_identifier(std::string_view text);

}  // namespace parley::submit
