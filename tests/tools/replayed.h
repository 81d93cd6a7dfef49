#pragma once

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <catch2/catch.hpp>
#include <fmt/core.h>

#include "tests/support/scratch.h"
#include "tests/tools/run.h"

// Small pools and workloads for `parley simulate`.
namespace parley::testing {

inline std::string static_slot(std::string_view name, std::string_view more = {}) {
  return fmt::format("Name = \"{}\"\nCpus = 1\nMemory = 4096\nRequirements = true\n{}\n", name,
                     more);
}

inline std::string whole_machine(int cpus, std::string_view more = {},
                                 std::string_view host = "n") {
  return static_slot(
      fmt::format("slot1@{}", host),
      fmt::format("Machine = \"{}\"\nSlotID = 1\nPartitionableSlot = true\nCpus = {}\n{}", host,
                  cpus, more));
}

inline std::string past_job(int cluster, std::string_view submitter, int arrival, int seconds,
                            std::string_view more = {}, int proc = 0) {
  return fmt::format(
      "ClusterId = {}\nProcId = {}\nOwner = \"u\"\nAccountingGroup = \"{}\"\nJobStatus = 4\n"
      "RemoteHost = \"old\"\nQDate = {}\nRemoteWallClockTime = {}.0\n{}\n",
      cluster, proc, submitter, arrival, seconds, more);
}

struct Replayed {
  Scratch scratch;

  Replayed(const std::string& machines, const std::string& workload,
           const std::string& knobs = {}) {
    scratch.write("machines.ads", machines);
    scratch.write("workload", workload);
    scratch.write("pool.conf", knobs);
  }

  Outcome run(std::vector<std::string> words = {}) const {
    words.insert(words.begin(), {"simulate", "--config", "pool.conf", "--machines", "machines.ads",
                                 "--workload", "workload"});
    return run_parley(words, {.folder = scratch.folder()});
  }

  boost::json::value json(std::vector<std::string> words = {}) const {
    words.emplace_back("--json");
    const Outcome outcome = run(std::move(words));
    INFO(outcome.err);
    REQUIRE(outcome.status == 0);
    return boost::json::parse(outcome.out);
  }
};

// The named fields of each row.
inline std::string fields_of(const boost::json::value& rows,
                             const std::vector<std::string>& fields) {
  std::string text;
  for (const boost::json::value& row : rows.as_array()) {
    for (const std::string& field : fields) {
      const boost::json::value& value = row.at(field);
      text += value.is_string()   ? std::string(value.as_string())
              : value.is_number() ? fmt::format("{:g}", value.to_number<double>())
                                  : boost::json::serialize(value);
      text += &field == &fields.back() ? ";" : " ";
    }
  }
  return text;
}

inline std::string schedule_of(const boost::json::value& result) {
  return fields_of(result.at("jobs"), {"start", "end", "status"});
}

}  // namespace parley::testing
