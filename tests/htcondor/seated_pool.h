#pragma once

#include <thread>

#include <fmt/core.h>

#include "tests/htcondor/real_pool.h"
#include "tests/htcondor/seat_server.h"

namespace parley::testing {

using Lines = std::vector<std::string>;

// As eventually(), for a condition that runs HTCondor's tools and so would keep a core busy.
inline bool in_time(const std::function<bool()>& condition) {
  return eventually([&] {
    if (condition()) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(300));
    return false;
  });
}

// Submit commands for jobs of GROUP.USER@example.org.
inline std::string as_member(std::string_view group, std::string_view user) {
  return fmt::format("accounting_group = {}\naccounting_group_user = {}\n", group, user);
}

// A real pool, and a seat that has not started yet. Its token is made by the guide's own command.
class SeatedPool : public RealPool {
 public:
  explicit SeatedPool(const std::string& config = {})
      : RealPool(config), seat_(address(), token_by_the_guide(), config_file()) {}

  SeatServer& seat() { return seat_; }
  std::string guides_token() const { return files().path("work/parley.token"); }

  // Adds a line to the configuration, for whoever reads it next.
  void configure(const std::string& line) const {
    files().write("pool.conf", contents_of(config_file()) + line + "\n");
  }

  bool comes_to_run(std::size_t count) const {
    return in_time([&] { return jobs("JobStatus == 2") == count; });
  }
  Lines negotiators() const { return lines({"condor_status", "-negotiator", "-af", "Name"}); }
  bool comes_to_show(const Lines& names) const {
    return in_time([&] { return negotiators() == names; });
  }
  // Of each of the collector's accounting ads that meets the constraint.
  Lines published(const std::string& attribute, const std::string& constraint = "true") const {
    return lines({"condor_status", "-any", "-af", attribute, "-constraint",
                  fmt::format("MyType == \"Accounting\" && ({})", constraint)});
  }
  // As the negotiator itself answers condor_userprio; -1 for an unknown submitter.
  double userprio(const std::string& submitter, const std::string& attribute) const {
    const Lines found = lines({"condor_userprio", "-negotiator", "-allusers", "-constraint",
                               fmt::format("Name == \"{}\"", submitter), "-af", attribute});
    return found.empty() ? -1 : std::stod(found.front());
  }

 private:
  std::string token_by_the_guide() const {
    const std::string guide = contents_of(PARLEY_SOURCE_DIR "/docs/htcondor-pool.md");
    const std::size_t start = guide.find("(umask");
    const std::string command = guide.substr(start, guide.find("/etc/condor/", start) - start);
    const Outcome outcome = run_script(command + guides_token() + ")");
    if (outcome.status != 0) throw std::runtime_error(outcome.err);
    return guides_token();
  }

  SeatServer seat_;
};

}  // namespace parley::testing
