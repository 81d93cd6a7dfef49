#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "classad/ad.h"
#include "classad/support/error.h"
#include "config/macro/host.h"

// HTCondor's submit-file language. docs/submit-files.md is its manual.
namespace parley::submit {

inline constexpr std::size_t kMostJobs = 1'000'000;

struct File {
  std::string path;                 // With `text`, this only names the file in messages.
  std::optional<std::string> text;  // Without it, `path` is read.
};

struct Context {
  std::string owner;
  std::string domain;  // User is owner@domain; also the job's FileSystemDomain.
  std::int64_t cluster = 1;
  std::int64_t now = 0;        // Unix seconds
  std::string working_folder;  // Absolute. Every relative path starts here.
  const config::Host* host = &config::system_host();
  // Lines such as "request_cpus = 4". They stand over what the file assigns to the same names.
  std::vector<std::string> overrides;
  std::size_t most_jobs = kMostJobs;
};

struct Submission {
  // One cluster, with ProcId counting from 0. All share one base, and each one's own() holds only
  // what differs from it; an attribute of the base that a job lacks is `undefined` there. Empty,
  // with a warning, if the queue statements yield nothing.
  std::vector<classad::Ad> jobs;
  Warnings warnings;
};

// Makes every job or throws Error. It runs no command and writes nothing. Thread-safe.
Submission expand(const File& file, const Context& context);

}  // namespace parley::submit
