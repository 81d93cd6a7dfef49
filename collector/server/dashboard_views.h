#pragma once

#include <string>

#include "collector/server/figures.h"

// The JSON that the dashboard draws. docs/http.md has its fields.
namespace parley::server {

// Which rows of a long table are wanted.
struct Selection {
  std::string search;  // a part of a name, in any case; or a job's or a cluster's id
  std::string state;   // of a job or a machine, or a waiting job's reason; empty for all
  std::int64_t offset = 0;
  std::int64_t limit = 0;
};

std::string summary_view(const Figures& figures);
std::string groups_view(const Selection& selection, const Figures& figures);
std::string users_view(const Selection& selection, const Figures& figures);
// These two throw Error for an unknown state.
std::string machines_view(const Selection& selection, const Figures& figures);
std::string jobs_view(const Selection& selection, const Figures& figures);

}  // namespace parley::server
