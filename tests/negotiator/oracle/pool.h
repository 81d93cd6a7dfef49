#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "negotiator/negotiate.h"

namespace parley::negotiator::oracle {

// Everything that one cycle reads. Submitters are given without their domain, and attributes as the
// inside of a ClassAd: "Cpus = 8; Memory = 16384".
struct Pool {
  explicit Pool(std::string_view knobs = {});
  // Replaces the whole configuration.
  void configure(std::string text);

  // Each slot is a machine of its own, by default with one core and 2,048 MB.
  Pool& add_slots(int count, std::string_view attributes = {});
  Pool& add_claimed(int count, std::string_view holder, std::string_view attributes = {});
  Pool& add_partitionable(int count, std::string_view attributes = {});
  // Claimed slots that were carved from the latest partitionable one, which keeps what it has.
  Pool& add_dynamic(int count, std::string_view holder, std::string_view attributes = {});
  // One cluster, by default of idle jobs that ask for one core and 1,024 MB.
  Pool& add_jobs(int count, std::string_view submitter, std::string_view attributes = {});
  accountant::SubmitterStanding& standing(std::string_view submitter);

  Plan negotiate(const Options& options = {}) const;
  // Writes the files that `parley negotiate` reads. They have no place for the groups' past usage.
  void write(const std::filesystem::path& folder) const;

  std::string configuration;
  config::Policy policy;
  std::vector<Machine> machines;
  std::vector<Job> jobs;
  accountant::Standings standings;
  std::int64_t now = 1'800'000'000;
  std::int64_t clusters = 0;
  bool requirements_change = false;  // Some may read a figure that moves during the cycle.
};

std::string at_domain(std::string_view submitter);
std::string without_domain(std::string_view submitter);

void set(classad::Ad& ad, std::string_view name, std::string_view expression);
void set_text(classad::Ad& ad, std::string_view name, std::string_view text);
// An integer when whole.
void set_number(classad::Ad& ad, std::string_view name, double number);

classad::Ad plain_slot();
classad::Ad plain_job(std::string_view submitter);
void make_partitionable(classad::Ad& slot);
void make_dynamic(classad::Ad& slot);
void claim(classad::Ad& slot, std::string_view holder);

}  // namespace parley::negotiator::oracle
