#pragma once

#include <cstdint>
#include <deque>
#include <string_view>
#include <tuple>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include "negotiator/pool/job_table.h"

namespace parley::negotiator {

// An index's jobs, each read once for every change. A job keeps its place until it is removed.
class IndexedJobs {
 public:
  // Returns its place.
  std::size_t put(Job job);

  // Its place is not used again until the queues have forgotten it.
  void remove(const JobId& id);

  void forget_readings();

  const JobTable& read(const Reading& reading);

  const Job& at(std::size_t place) const { return jobs_.at(place); }

 private:
  using Key = std::tuple<std::int64_t, std::int64_t, std::string_view>;
  static Key key_of(const JobId& id) { return {id.cluster, id.proc, id.schedd}; }

  void read_places(const std::vector<std::size_t>& places, const Reading& reading);

  std::deque<Job> jobs_;
  boost::unordered_flat_map<Key, std::size_t> places_;
  std::vector<std::size_t> unread_;
  std::vector<std::size_t> timed_;  // read again whenever the time has moved
  std::vector<std::size_t> removed_;
  std::vector<std::size_t> vacant_;
  JobTable table_;
  std::int64_t read_at_ = 0;
};

}  // namespace parley::negotiator
