#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// Room that is promised from one cycle to the next.
namespace parley::negotiator {

// A machine whose freed room is kept for a wide job.
struct Hold {
  std::string machine;  // the partitionable slot
  std::string job;      // "12.0"
  std::string schedd;
  std::string submitter;
  std::int64_t since = 0;
  std::optional<std::int64_t> ready_at;  // known if the jobs in the way declare their run times
  double idle_cores = 0;                 // what the cycle left free there

  bool operator==(const Hold&) const = default;
};

// What one job takes. Memory is in MB and disk in KB, as in ads.
struct Container {
  double cpus = 0;
  double memory = 0;
  double disk = 0;
  double gpus = 0;

  bool operator==(const Container&) const = default;
};

// A reservation as a cycle needs it.
struct Booking {
  // Room for `count` containers throughout [start, end).
  struct Span {
    std::int64_t start = 0;
    std::int64_t end = 0;
    std::int64_t count = 0;
    Container container;

    bool operator==(const Span&) const = default;
  };

  std::string id;
  std::string group;
  std::string user;
  std::string requirements;  // an expression on the machine; empty for any
  bool gang = false;         // its jobs then borrow nothing beyond it
  std::vector<Span> spans;   // those that have not ended, by start; they may overlap

  bool operator==(const Booking&) const = default;
};

struct Commitments {
  std::vector<Hold> holds;        // as the last plan left them
  std::vector<Booking> bookings;  // as the plan follower gives them, the most senior first
};

}  // namespace parley::negotiator
