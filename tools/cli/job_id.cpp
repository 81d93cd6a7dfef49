#include "tools/cli/job_id.h"

#include <fmt/core.h>

#include "classad/support/numbers.h"
#include "classad/support/text.h"
#include "tools/cli/command.h"

namespace parley::cli {
namespace {

std::optional<std::int64_t> id_number(std::string_view digits) {
  const auto number = parse_number<std::int64_t>(digits);
  return number >= 0 ? number : std::nullopt;
}

}  // namespace

std::optional<JobId> JobId::parse(std::string_view word) {
  const std::size_t hash = word.find('#');
  const bool has_schedd = hash != std::string_view::npos;
  if (!has_schedd && !word.empty() && (word.front() < '0' || word.front() > '9')) return {};

  const std::string_view numbers = has_schedd ? word.substr(hash + 1) : word;
  const std::size_t dot = numbers.find('.');
  const bool has_process = dot != std::string_view::npos;
  const auto cluster = id_number(numbers.substr(0, dot));
  const auto process = has_process ? id_number(numbers.substr(dot + 1)) : std::nullopt;
  if (!cluster || (has_process && !process) || hash == 0) {
    wrong_usage(fmt::format("'{}' is not a job id; write 12, 12.0 or schedd#12.0", word));
  }
  return JobId{std::string(has_schedd ? word.substr(0, hash) : ""), *cluster, process};
}

void JobId::check_schedd(PoolClient& pool) const {
  if (schedd.empty() || equal_ignoring_case(schedd, pool.identity().schedd)) return;
  throw Error(fmt::format("this pool's schedd is {}, not {}; name its pool with --dir or --server",
                          pool.identity().schedd, schedd));
}

std::string JobId::text() const {
  return process ? fmt::format("{}.{}", cluster, *process) : std::to_string(cluster);
}

std::string JobId::constraint() const {
  return process ? fmt::format("ClusterId == {} && ProcId == {}", cluster, *process)
                 : fmt::format("ClusterId == {}", cluster);
}

}  // namespace parley::cli
