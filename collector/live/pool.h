#pragma once

#include <set>
#include <string>
#include <vector>

#include "collector/live/caller.h"
#include "collector/live/daemon_keeper.h"
#include "collector/live/matchmaker.h"
#include "collector/live/plan_keeper.h"
#include "collector/live/queue.h"
#include "collector/live/store.h"

namespace parley::live {

enum class Verb { remove, hold, release, edit };

// Whether a cycle is called for. Newer ads alone make it `soon`, so that they can be batched.
enum class Urgency { none, soon, now };

struct Heard {
  std::vector<ClaimId> acknowledged;
  std::string fault;  // why what the worker said could not be stored; its lease holds all the same
};

// Whom the changes since the last look concern.
struct News {
  std::set<std::string> workers;  // by the names of their slots
  std::set<std::int64_t> clusters;
  std::vector<std::string> events;  // for the log
};

// A host or slot, as an admin left it and as it is now.
struct MachineReport {
  Marks marks;
  std::set<std::string> in_force;  // every taint on its slots, from whatever source
  std::int64_t slots = 0;
  std::int64_t jobs = 0;  // but for daemon jobs
};

// A live pool: its queue, slots, claims and usage. It has no socket, thread or clock; `now` is Unix
// seconds. A call that throws has changed nothing. Callers' roles are checked before they get here,
// and what is theirs is checked here.
class Pool {
 public:
  // Takes up where the ledger left off. The store must outlive the pool.
  Pool(Store& store, Settings settings, std::int64_t now);
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;

  const Settings& settings() const { return settings_; }
  const Queue& queue() const { return queue_; }
  const Slots& slots() const { return slots_; }
  const PlanKeeper& keeper() const { return keeper_; }
  accountant::Accounts accounts(std::int64_t now) const;
  // With its RemoteHost, if it has a slot.
  classad::Ad shown(const Job& job) const;
  protocol::ClusterStatus cluster_status(std::int64_t cluster) const;
  News take_news();

  // The schedd's name stays as it was.
  void reconfigure(Settings settings, std::int64_t now);
  void set_terms(const std::string& submitter, const Terms& terms, std::int64_t now);

  // Users (users.cpp)

  std::int64_t reserve_cluster(const Caller& caller);
  // `digest` tells a retry from another submission.
  protocol::Receipt submit(const Caller& caller, std::int64_t cluster,
                           const std::vector<classad::Ad>& jobs, const std::string& digest,
                           std::int64_t now);
  protocol::ActionReport act(const Caller& caller, Verb verb, const protocol::Action& action,
                             std::int64_t now);

  // Reservations (reserving.cpp). `user` is as for actor_for. They may throw a Denial.

  reservations::Reservation book(const Caller& caller, const std::string& user,
                                 const reservations::Request& request, std::int64_t now);
  reservations::Reservation rebook(const Caller& caller, const std::string& user,
                                   const reservations::Request& request, std::int64_t now);
  reservations::Reservation unbook(const Caller& caller, const std::string& user,
                                   const reservations::Request& request, std::int64_t now);

  // Machines (machines.cpp)

  void advertise(const Caller& caller, std::vector<classad::Ad> ads, bool only_changes,
                 std::int64_t now);
  Heard hear(const Caller& caller, const protocol::SyncRequest& request, std::int64_t now);
  // What to tell the worker whose last request this is.
  protocol::SyncReply orders(const protocol::SyncRequest& request, std::int64_t now) const;
  // The shortest that any of its claims was made with, which a reload may have changed.
  std::int64_t lease_of(const std::string& slot) const;
  // Ends the claims, slots, run times and bookings whose time has passed, and moves drains and
  // daemon jobs on. Call it about once a second.
  void expire(std::int64_t now);
  // The server stood still for this long, which is no machine's fault.
  void excuse(std::int64_t seconds) { slots_.postpone(seconds); }
  // The clock has jumped by this much, to `now` (clock_jump.cpp). Nobody is charged for it, and all
  // that lasts a length of time keeps what it had left. Call it before anything else sees the jump.
  void follow_clock(std::int64_t seconds, std::int64_t now);

  // Admins' marks (marking.cpp). A name that is not known is a Refusal.

  MachineReport mark(const Caller& caller, const MarkRequest& request, std::int64_t now);
  // All that have marks, or else `only` this one.
  std::vector<MachineReport> marked_machines(const std::string& only, std::int64_t now) const;

  // Evicts these jobs (dismissing.cpp), and takes off the list those that have moved on since they
  // were chosen, when `last_claim` was the newest.
  void dismiss(std::vector<negotiator::Dismissal>& dismissals, accountant::EvictionRule rule,
               ClaimId last_claim, std::int64_t now);

  // Cycles, one at a time. Anything else may be called while one runs.

  Urgency urgency(std::int64_t now) const;
  CycleInput begin_cycle(std::int64_t now);
  // Returns how many of the matches still held. A cycle that is given up need not be ended.
  std::size_t end_cycle(negotiator::Plan plan, std::int64_t now);
  // Brings the ledger's figures up to date if they have moved, without waiting for the disk.
  void checkpoint(std::int64_t now);
  // The same, moved or not, for a server that stops.
  void store_figures(std::int64_t now);

 private:
  std::int64_t time_to_resume_at(const Store::Contents& contents, std::int64_t now) const;
  void skip_absence(std::int64_t absence, std::int64_t now);
  void commit(Change& change, std::int64_t now);
  void apply(Change& change);
  void ahead_of_tick(void (Pool::*step)(std::int64_t), std::int64_t now);
  void release(Usage& usage, const Change& change) const;
  void store_usage(Usage usage, const Change& change, std::vector<accountant::Match> matches = {},
                   accountant::Durability durability = accountant::Durability::synced);

  void check_speaker(const Caller& caller, const std::string& name, bool as_worker) const;
  bool may_start(const Slot& slot, const Claim& claim, std::int64_t now) const;

  reservations::Reservation settle(const Caller& caller, std::string_view verb,
                                   reservations::Decision decision, std::int64_t now);
  void check_booking(const classad::Ad& job, std::int64_t now) const;
  void watch_promises(const Change& change);
  void follow_plans(std::int64_t now);
  void close_bookings(const std::set<std::string, std::less<>>& ids, std::int64_t now);
  void stop_overruns(std::int64_t now);
  void keep_holds(std::vector<negotiator::Hold> holds, std::int64_t now);

  std::size_t make_claims(negotiator::Plan& plan, std::int64_t now);
  void tend(std::int64_t now);
  void tend_changed_jobs(std::int64_t now);
  void advance_drains(std::int64_t now);
  std::vector<MachineReport> reports_for(std::map<std::string, MachineReport> reports,
                                         std::int64_t now) const;
  bool waits_for_gang(const Claim& claim, std::int64_t now) const;
  void lower_gang_size(JobRecord& job, std::int64_t now) const;
  void watch_gangs(const Change& change);
  void release_broken_gangs(std::int64_t now);

  Store* store_;
  Settings settings_;
  Queue queue_;
  Slots slots_{settings_};
  Usage usage_;
  ClaimId last_claim_ = 0;
  News news_;
  std::set<std::string> awaiting_victims_;  // slots that got a claim while any victim was there

  PlanKeeper keeper_{*store_, settings_, slots_};
  std::set<std::string, std::less<>> named_bookings_;  // by jobs, which may have left since
  std::set<std::pair<std::int64_t, JobKey>> runtime_checks_;

  DaemonKeeper daemons_{queue_, slots_, settings_};
  // The sizes of gangs that lost a claim before it started, by cluster. None of them starts a job.
  std::map<std::int64_t, std::int64_t> shaken_gangs_;
  std::set<std::int64_t> shrunk_gangs_;  // since the last cycle began

  std::optional<std::int64_t> look_again_at_;
  Urgency urgency_ = Urgency::now;
  std::int64_t resumed_at_ = 0;  // after an absence that was taken for a jump
  std::int64_t cycle_began_ = 0;
  std::int64_t ads_taken_at_ = 0;
  std::int64_t usage_stored_at_ = 0;
  bool policy_is_new_ = true;
  bool rules_changed_ = false;  // since the cycle began
  bool figures_moved_ = false;  // since they were last stored
};

// The caller, or the user whom an admin asks to act as. Throws a Refusal if anyone else asks that.
reservations::Actor actor_for(const Caller& caller, const std::string& user);

std::string worker_slot_name(const std::string& worker);

}  // namespace parley::live
