#pragma once

#include "collector/server/cycles.h"
#include "collector/server/rebalancer.h"
#include "collector/server/routes.h"
#include "collector/server/waiters.h"

namespace parley::server {

// The routes of a server that has a queue and machines of its own.
class LiveRoutes {
 public:
  // Adds them to `routes`.
  LiveRoutes(Routes& routes, live::Pool& pool, http::Server& server, Waiters& waiters,
             Cycles& cycles, Rebalancer& rebalancer);

 private:
  // job_routes.cpp
  void reserve_cluster(const Call& call);
  void submit(const Call& call);
  struct Fitting;
  void reply_once_fitted(const std::shared_ptr<Fitting>& fitting);
  void watch_cluster(const Call& call);
  void list_jobs(const Call& call);
  void change_jobs(const Call& call);
  void list_slots(const Call& call);
  void advertise(const Call& call);
  void sync(const Call& call);

  // plan_routes.cpp
  void add_reservation(const Call& call);
  void update_reservation(const Call& call);
  void remove_reservation(const Call& call);
  void list_reservations(const Call& call);
  void report_plans(const Call& call);

  // machine_routes.cpp
  void mark_machine(const Call& call);
  void list_machines(const Call& call);
  void rebalance(const Call& call);
  void answer_after_rebalancing(const negotiator::RebalanceOptions& options, bool dry_run,
                                http::Reply reply);

  Routes& routes_;
  live::Pool& pool_;
  Waiters& waiters_;
  Cycles& cycles_;
  Rebalancer& rebalancer_;
  SideThread fitters_;  // so that no submission's reply waits behind a listing
};

}  // namespace parley::server
