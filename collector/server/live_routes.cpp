#include "collector/server/live_routes.h"

namespace parley::server {

LiveRoutes::LiveRoutes(Routes& routes, live::Pool& pool, http::Server& server, Waiters& waiters,
                       Cycles& cycles, Rebalancer& rebalancer)
    : routes_(routes),
      pool_(pool),
      waiters_(waiters),
      cycles_(cycles),
      rebalancer_(rebalancer),
      fitters_(server) {
  const auto route = [this](std::string_view method, std::string_view path,
                            std::string_view parameters, Role role,
                            void (LiveRoutes::*answer)(const Call&)) {
    routes_.add({method, path, parameters, role, std::bind_front(answer, this)});
  };
  route("POST", "/v1/slots", "changes", Role::worker, &LiveRoutes::advertise);
  route("POST", "/v1/workers/sync", "", Role::worker, &LiveRoutes::sync);
  route("POST", "/v1/clusters", "", Role::user, &LiveRoutes::reserve_cluster);
  route("PUT", "/v1/clusters/*", "", Role::user, &LiveRoutes::submit);
  route("GET", "/v1/clusters/*", "wait, until", Role::any, &LiveRoutes::watch_cluster);
  route("GET", "/v1/jobs", "constraint, attributes, limit, cluster, owner", Role::any,
        &LiveRoutes::list_jobs);
  route("POST", "/v1/jobs/*", "", Role::user, &LiveRoutes::change_jobs);
  route("GET", "/v1/slots", "constraint, attributes, limit", Role::any, &LiveRoutes::list_slots);
  route("POST", "/v1/reservations", "", Role::user, &LiveRoutes::add_reservation);
  route("GET", "/v1/reservations", "group, id, since, until, user", Role::any,
        &LiveRoutes::list_reservations);
  route("PUT", "/v1/reservations/*", "", Role::user, &LiveRoutes::update_reservation);
  route("DELETE", "/v1/reservations/*", "group, user", Role::user, &LiveRoutes::remove_reservation);
  route("GET", "/v1/plans", "since, until, detail", Role::any, &LiveRoutes::report_plans);
  route("GET", "/v1/machines", "name", Role::any, &LiveRoutes::list_machines);
  route("POST", "/v1/machines/*", "", Role::admin, &LiveRoutes::mark_machine);
  route("POST", "/v1/rebalance", "", Role::admin, &LiveRoutes::rebalance);
  routes_.add({"GET", "/v1/shadow", "", Role::any, [](const Call&) {
                 throw live::Refusal(live::Ground::conflict,
                                     "this server runs a pool of its own; only one with --pool and "
                                     "--dry-run has another negotiator to compare with");
               }});
}

}  // namespace parley::server
