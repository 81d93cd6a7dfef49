#pragma once

#include <functional>
#include <optional>
#include <span>

#include "collector/server/access.h"
#include "collector/server/cycles.h"
#include "collector/server/figure_source.h"
#include "collector/server/rebalancer.h"
#include "collector/server/side_thread.h"
#include "collector/server/waiters.h"

namespace parley::server {

// One request, from a caller who has its route's role.
struct Call {
  const http::Request& request;
  live::Caller caller;
  std::string_view id;  // what stood for the route's '*'
  std::int64_t now = 0;
  http::Reply reply;

  std::string parameter(std::string_view name) const;
  // These throw Error for text of another kind.
  std::optional<std::int64_t> integer(std::string_view name) const;
  std::int64_t integer_id() const;
  // The first of the words if the parameter is not given.
  std::string_view choice(std::string_view name,
                          std::initializer_list<std::string_view> words) const;
};

// The interface that docs/http.md describes.
class Routes {
 public:
  // `reload` throws Error, or returns the warnings of the new configuration.
  Routes(live::Pool& pool, live::Store& store, http::Server& server, Waiters& waiters,
         Cycles& cycles, Rebalancer& rebalancer, std::function<Warnings()> reload);

  // A refusal that needs no look at the body.
  std::optional<http::Response> screen(const http::Request& request);
  void handle(const http::Request& request, const http::Reply& reply);

 private:
  struct Route {
    std::string_view method;
    std::string_view path;
    std::string_view parameters;
    Role role;
    void (Routes::*answer)(const Call&);
  };
  static std::span<const Route> table();
  static const Route& route_of(const http::Request& request);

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

  // why_routes.cpp
  void explain(const Call& call);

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

  // admin_routes.cpp
  void whoami(const Call& call);
  void report_usage(const Call& call);
  void report_usage_series(const Call& call);
  void set_terms(const Call& call);
  void report_history(const Call& call);
  void reload(const Call& call);
  void create_token(const Call& call);
  void list_tokens(const Call& call);
  void revoke_token(const Call& call);

  // dashboard_routes.cpp
  void show_dashboard(const Call& call);
  void report_summary(const Call& call);
  void report_groups(const Call& call);
  void report_users(const Call& call);
  void report_machines(const Call& call);
  void report_queue(const Call& call);
  void report_metrics(const Call& call);

  // `view` makes the reply's body on the server's thread, once the figures are gathered.
  void answer_from_figures(std::function<std::string(const Figures&)> view, http::Reply reply);
  // `prepare` copies from the pool, and returns what makes the reply's body on the side thread.
  using MakeBody = std::function<std::string()>;
  void answer_aside(std::function<MakeBody()> prepare, http::Reply reply);
  void answer_after_rebalancing(const negotiator::RebalanceOptions& options, bool dry_run,
                                http::Reply reply);

  live::Pool& pool_;
  std::string ledger_;
  Waiters& waiters_;
  Cycles& cycles_;
  Rebalancer& rebalancer_;
  std::function<Warnings()> reload_;
  Tokens tokens_;
  Access access_;
  FigureSource figures_;
  SideThread readers_;
  SideThread fitters_;  // so that no submission's reply waits behind a listing
};

}  // namespace parley::server
