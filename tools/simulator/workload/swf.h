#pragma once

#include <map>
#include <string>
#include <string_view>

#include "tools/simulator/workload/job_ads.h"
#include "tools/simulator/workload/workload.h"

// The Standard Workload Format, version 2.2, of the Parallel Workloads Archive.
namespace parley::simulator {

// The accounting group of each group number. Any other number N is the group "groupN".
using SwfGroups = std::map<std::int64_t, std::string>;

// Whether a text that begins like this is a trace rather than ads.
bool looks_like_swf(std::string_view start);

// Takes a trace a piece at a time. Throws Error for the first malformed line.
class SwfParser {
 public:
  SwfParser(std::string_view file, SwfGroups groups, std::size_t most_records);

  // Pieces may end anywhere.
  void add(std::string_view piece);
  Workload finish(Warnings& warnings) &&;

 private:
  struct Line;

  void add_line(std::string_view text);
  void add_comment(std::string_view comment);
  Line parse_line(std::string_view text) const;
  void add_job(const Line& line);
  JobRecord record_of(const Line& line) const;

  Workload workload_;
  SwfGroups groups_;
  negotiator::Origin here_;
  std::string unfinished_line_;
  std::size_t most_records_;
  std::size_t records_ = 0;
  // From the header.
  std::int64_t start_time_ = 0;
  double declared_records_ = 0;
  bool allows_overuse_ = false;
  JobAdMaker maker_;
  std::vector<std::pair<std::int64_t, negotiator::Origin>>
      parts_;  // of partial runs, with job numbers
  Omissions untimed_{"the submit time or run time is -1, as for a job cancelled in the queue"};
  Omissions sizeless_{"neither requested nor allocated processors are given"};
};

}  // namespace parley::simulator
