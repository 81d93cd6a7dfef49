#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "tools/cli/pool_client.h"

namespace parley::cli {

// As the user types it: "12", "12.0" or "schedd#12.0".
struct JobId {
  std::string schedd;
  std::int64_t cluster = 0;
  std::optional<std::int64_t> process;

  // Empty for a word that is not meant as an id. A malformed id is wrong usage.
  static std::optional<JobId> parse(std::string_view word);
  // Throws Error if it is another schedd's.
  void check_schedd(PoolClient& pool) const;
  std::string text() const;
  // An expression that holds of just these jobs.
  std::string constraint() const;
};

}  // namespace parley::cli
