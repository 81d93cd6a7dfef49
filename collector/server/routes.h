#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "collector/server/access.h"
#include "collector/server/figure_source.h"
#include "collector/server/side_thread.h"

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

struct Route {
  std::string_view method;  // "*" for any
  std::string_view path;
  std::string_view parameters;  // "*" for any
  Role role = Role::admin;
  std::function<void(const Call&)> answer;
};

// For work that ends after its handler has returned, and so has nobody to throw to.
http::Response late_response(const std::exception_ptr& fault,
                             const std::function<std::string()>& make_body);

// The interface that docs/http.md describes: who may ask what, and the routes that every server
// has. Each kind of server adds its own.
class Routes {
 public:
  Routes(ServedPool& pool, live::Store& store, http::Server& server);

  void add(Route route) { table_.push_back(std::move(route)); }

  // A refusal that needs no look at the body.
  std::optional<http::Response> screen(const http::Request& request);
  void handle(const http::Request& request, const http::Reply& reply);

  // `prepare` copies from the pool, and returns what makes the reply's body on the side thread.
  using MakeBody = std::function<std::string()>;
  void answer_aside(std::function<MakeBody()> prepare, http::Reply reply);

 private:
  const Route& route_of(const http::Request& request) const;

  // why_routes.cpp
  void explain(const Call& call);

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

  ServedPool& pool_;
  std::string ledger_;
  std::vector<Route> table_;
  Tokens tokens_;
  Access access_;
  FigureSource figures_;
  SideThread readers_;
};

}  // namespace parley::server
