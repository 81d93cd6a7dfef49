#pragma once

#include <span>
#include <string>
#include <vector>

#include "classad/ad.h"
#include "tools/cli/table.h"

// The taints and resources that `parley status` shows.
namespace parley::cli {

// The usual four, and then whatever else the slots list.
std::vector<std::string> resources_in(std::span<const classad::Ad> slots);
// What the tables below read, between commas.
std::string machine_attributes(const std::vector<std::string>& resources);

Table taint_table(std::span<const classad::Ad> slots, std::int64_t now);
// Allocatable, used and free: of each slot, or else of all together.
Table resource_table(std::span<const classad::Ad> slots, const std::vector<std::string>& resources,
                     bool by_slot);

}  // namespace parley::cli
