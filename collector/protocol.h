#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "accountant/finished_job.h"
#include "accountant/ledger/reader.h"
#include "classad/ad.h"

// What a server and its clients say to each other; docs/http.md shows it as JSON. A decode function
// throws Error, naming the field, for text of another shape. All are thread-safe.
namespace parley::protocol {

enum class JobStatus : std::uint8_t { idle = 1, running = 2, removed = 3, completed = 4, held = 5 };

// A JSON array of ads.
std::string encode_ads(std::span<const classad::Ad> ads);
std::vector<classad::Ad> decode_ads(std::string_view json);

// Submitting

// The jobs of one cluster, in order of ProcId. They share one base, as submit::expand makes them.
std::string encode_submission(std::span<const classad::Ad> jobs);
std::vector<classad::Ad> decode_submission(std::string_view json);

struct Receipt {
  std::int64_t cluster = 0;
  std::int64_t jobs = 0;
  std::vector<std::string> warnings;
};
std::string encode(const Receipt& receipt);
Receipt decode_receipt(std::string_view json);

struct ClusterStatus {
  std::int64_t cluster = 0;
  std::string owner;
  std::int64_t jobs = 0;  // the sum of the next six
  std::int64_t idle = 0;
  std::int64_t running = 0;  // also removed jobs whose processes are still ending
  std::int64_t held = 0;
  std::int64_t succeeded = 0;  // completed with status 0
  std::int64_t failed = 0;     // completed otherwise
  std::int64_t removed = 0;
  std::int64_t unmatched = 0;  // the idle jobs that have no slot yet

  bool settled() const { return idle + running == 0; }
  bool all_succeeded() const { return succeeded == jobs; }
  bool operator==(const ClusterStatus&) const = default;
};
std::string encode(const ClusterStatus& status);
ClusterStatus decode_cluster_status(std::string_view json);

// Removing, holding, releasing and editing

// A job is chosen if it meets all that is given. Something must be.
struct Action {
  std::vector<std::string> ids;  // "12", "12.0" or "schedd#12.0"
  std::string owner;
  std::string constraint;
  std::string reason;
  classad::Ad set;  // for an edit
};
std::string encode(const Action& action);
Action decode_action(std::string_view json);

struct ActionReport {
  struct Changed {
    std::string job;
    std::string owner;
    bool running = false;  // If so, its worker writes the event.
    std::string log;       // its UserLog, if any
  };
  struct Skipped {
    std::string job;
    std::string reason;
  };
  std::vector<Changed> changed;
  std::vector<Skipped> skipped;  // only what `ids` named outright, such as a job already held
};
std::string encode(const ActionReport& report);
ActionReport decode_action_report(std::string_view json);

// The worker's exchange. A worker has one request under way at a time, and builds each after it has
// acted on, or given up, the reply to the one before. So a claim that it does not list is one that
// it does not have.

using ClaimId = std::int64_t;  // never used twice in a pool

struct ResourceUse {
  double wall_seconds = 0;
  double user_seconds = 0;
  double system_seconds = 0;
  double memory_mb = 0;  // at its peak
};

struct Running {
  ClaimId claim = 0;
  std::int64_t started = 0;
  bool stopping = false;  // The worker is ending it, and need not be told again.
};

enum class Outcome : std::uint8_t {
  exited,     // `code` is its exit code
  signalled,  // `code` is the signal, which the worker did not send
  evicted,    // the worker ended it, for whatever cause; unless removed or held, it runs again
  failed,     // it could not start, and is held; `code` is errno, or 0
};

struct Result {
  ClaimId claim = 0;
  Outcome outcome = Outcome::exited;
  std::int64_t code = 0;
  std::string reason;
  std::int64_t started = 0;
  std::int64_t ended = 0;
  ResourceUse use;
};

struct SyncRequest {
  // "host" or "name@host". The server sets the ad's Name to "slot1@" and this, and its Machine to
  // the host.
  std::string name;
  std::string incarnation;    // new with each start; once replaced, it is refused with status 409
  std::int64_t sequence = 0;  // rises with each request, so that one overtaken changes nothing
  std::int64_t time = 0;      // now, on the clock that gave `started` and `ended`
  classad::Ad machine;        // the whole machine, as if empty
  std::vector<Running> running;
  std::vector<Result> results;  // all that are not yet acknowledged
  bool leaving = false;         // It takes no more jobs, and its slot goes once it has none.
  double wait_seconds = 0;      // how long the server may wait for news; it stays within the lease
};
std::string encode(const SyncRequest& request);
SyncRequest decode_sync_request(std::string_view json);

struct Order {
  ClaimId claim = 0;
  // These are sent only if the request did not list the claim.
  std::optional<classad::Ad> job;
  std::string slot;   // "slot1_3@host"
  classad::Ad piece;  // Cpus, Memory and so on
};

enum class StopCause : std::uint8_t { evicted, removed, held, unknown };

struct Stop {
  ClaimId claim = 0;
  StopCause cause = StopCause::unknown;
  std::string reason;
};

struct SyncReply {
  std::vector<Order> run;
  std::vector<Stop> stop;  // It may name a claim that the worker never got; just sync again.
  std::vector<ClaimId> acknowledged;  // results that are on disk; send the others again
  // From when the request was sent. The worker's jobs must be gone by then, unless it is renewed.
  std::int64_t lease_seconds = 0;
};
std::string encode(const SyncReply& reply);
SyncReply decode_sync_reply(std::string_view json);

// Reports

std::string encode(const accountant::Accounts& accounts);
accountant::Accounts decode_accounts(std::string_view json);

// One page of either matches or finished jobs, newest first.
struct History {
  struct Match {
    accountant::CycleStamp cycle;
    accountant::Match match;
  };
  std::vector<Match> matches;
  std::vector<accountant::FinishedJob> jobs;
  std::optional<std::int64_t> next;  // `before` for the next page, if there may be one
};
std::string encode(const History& history);
History decode_history(std::string_view json);

}  // namespace parley::protocol
