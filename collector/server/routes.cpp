#include "collector/server/routes.h"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "classad/name_budget.h"
#include "classad/support/numbers.h"
#include "classad/support/text.h"
#include "collector/pages/dashboard.h"
#include "collector/server/log.h"
#include "collector/server/waiters.h"

namespace parley::server {
namespace {

using live::Ground;
using live::Refusal;

http::Response refusal_for(const std::exception_ptr& fault) {
  try {
    std::rethrow_exception(fault);
  } catch (const Refusal& refusal) {
    if (refusal.ground() == Ground::not_stored) log_warning(refusal.what());
    return http::refusal(static_cast<int>(refusal.ground()), refusal.what());
  } catch (const accountant::sql::Damage& damage) {
    log_warning(damage.what());
    return http::refusal(500, damage.what());
  } catch (const Error& error) {
    return http::refusal(400, error.what());
  }
}

// A browser sends no token until it has the page that asks for one.
http::Response with_sign_in_page(const http::Request& request, http::Response refusal) {
  if (request.path != "/" || (refusal.status != 401 && refusal.status != 403)) return refusal;
  http::Response page = pages::dashboard_page();
  page.status = refusal.status;
  return page;
}

void check_parameters(const http::Request& request, std::string_view allowed) {
  if (allowed == "*") return;
  const std::vector<std::string_view> names = split_list(allowed);
  for (const auto& [name, value] : request.query) {
    if (std::ranges::count(names, name) > 0) continue;
    throw Error(fmt::format("there is no parameter \"{}\"; this route takes {}", name,
                            names.empty() ? "none" : allowed));
  }
}

}  // namespace

http::Response late_response(const std::exception_ptr& fault,
                             const std::function<std::string()>& make_body) {
  try {
    if (fault) std::rethrow_exception(fault);
    return {.body = make_body()};
  } catch (const Error&) {
    return refusal_for(std::current_exception());
  } catch (const std::exception& failure) {
    log_warning(fmt::format("a request failed: {}", failure.what()));
    return http::refusal(500, "the server failed; its log says why");
  }
}

std::string Call::parameter(std::string_view name) const {
  const auto found = request.query.find(name);
  return found == request.query.end() ? "" : found->second;
}

std::optional<std::int64_t> Call::integer(std::string_view name) const {
  if (!request.query.contains(name)) return std::nullopt;
  if (const auto number = parse_number<std::int64_t>(parameter(name))) return number;
  throw Error(fmt::format("the parameter \"{}\" must be a whole number", name));
}

std::int64_t Call::integer_id() const {
  if (const auto number = parse_number<std::int64_t>(id)) return *number;
  throw Error(fmt::format("\"{}\" is no id; give a whole number", id));
}

std::string_view Call::choice(std::string_view name,
                              std::initializer_list<std::string_view> words) const {
  if (!request.query.contains(name)) return *words.begin();
  const auto* word = std::ranges::find(words, parameter(name));
  if (word != words.end()) return *word;
  throw Error(fmt::format("the parameter \"{}\" must be one of: {}", name, fmt::join(words, ", ")));
}

Routes::Routes(ServedPool& pool, live::Store& store, http::Server& server)
    : pool_(pool),
      ledger_(store.path()),
      tokens_(store),
      access_(tokens_, pool.settings()),
      figures_(pool, server),
      readers_(server) {
  const auto route = [this](std::string_view method, std::string_view path,
                            std::string_view parameters, Role role,
                            void (Routes::*answer)(const Call&)) {
    add({method, path, parameters, role, std::bind_front(answer, this)});
  };
  route("GET", "/v1/whoami", "", Role::any, &Routes::whoami);
  route("GET", "/v1/why", "schedd, cluster, proc, group, machine", Role::any, &Routes::explain);
  route("GET", "/v1/usage", "", Role::any, &Routes::report_usage);
  route("GET", "/v1/usage/series", "since, until, step, by, name", Role::any,
        &Routes::report_usage_series);
  route("GET", "/v1/quotas", "", Role::any, &Routes::report_usage);
  route("GET", "/v1/history", "kind, since, until, limit, before", Role::any,
        &Routes::report_history);
  route("POST", "/v1/usage", "", Role::admin, &Routes::set_terms);
  route("POST", "/v1/reload", "", Role::admin, &Routes::reload);
  route("POST", "/v1/tokens", "", Role::admin, &Routes::create_token);
  route("GET", "/v1/tokens", "", Role::admin, &Routes::list_tokens);
  route("DELETE", "/v1/tokens/*", "", Role::admin, &Routes::revoke_token);
  route("GET", "/", "", Role::any, &Routes::show_dashboard);
  route("GET", "/metrics", "", Role::any, &Routes::report_metrics);
  route("GET", "/v1/dashboard/summary", "", Role::any, &Routes::report_summary);
  route("GET", "/v1/dashboard/groups", "search, offset, limit", Role::any, &Routes::report_groups);
  route("GET", "/v1/dashboard/users", "search, offset, limit", Role::any, &Routes::report_users);
  route("GET", "/v1/dashboard/machines", "search, state, offset, limit", Role::any,
        &Routes::report_machines);
  route("GET", "/v1/dashboard/jobs", "search, state, offset, limit", Role::any,
        &Routes::report_queue);
}

const Route& Routes::route_of(const http::Request& request) const {
  const std::string with_star = request.path.substr(0, request.path.rfind('/') + 1) + "*";
  std::vector<std::string_view> methods;
  for (const Route& route : table_) {
    if (route.path != request.path && route.path != with_star) continue;
    if (route.method == request.method || route.method == "*") return route;
    methods.push_back(route.method);
  }
  if (methods.empty()) {
    throw Refusal(Ground::not_found,
                  fmt::format("there is no route {}; docs/http.md lists them", request.path));
  }
  throw Refusal(Ground::wrong_method,
                fmt::format("{} takes only {}", request.path, fmt::join(methods, " or ")));
}

std::optional<http::Response> Routes::screen(const http::Request& request) {
  try {
    const live::Caller caller = access_.identify(request, unix_now());
    Access::require(caller, route_of(request).role);
    return std::nullopt;
  } catch (const Refusal& refusal) {
    log_debug(fmt::format("refused {}: {}", request.peer, refusal.what()));
    return refusal_for(std::current_exception());
  }
}

void Routes::handle(const http::Request& request, const http::Reply& reply) {
  if (auto asset = pages::dashboard_asset(request)) return reply(std::move(*asset));
  try {
    const std::int64_t now = unix_now();
    const std::string_view id = std::string_view(request.path).substr(request.path.rfind('/') + 1);
    const Call call{request, access_.identify(request, now), id, now, reply};
    access_.limit_rate(call.caller, request.peer, now);
    const Route& route = route_of(request);
    Access::require(call.caller, route.role);
    check_parameters(request, route.parameters);
    const bool trusted = call.caller.roles.admin || call.caller.roles.worker;
    const classad::NameBudget names(trusted ? "" : "the user " + call.caller.user);
    route.answer(call);
  } catch (const Error& error) {
    log_debug(fmt::format("refused {} {} to {}: {}", request.method, request.path, request.peer,
                          error.what()));
    reply(with_sign_in_page(request, refusal_for(std::current_exception())));
  }
}

void Routes::answer_aside(std::function<MakeBody()> prepare, http::Reply reply) {
  const auto body = std::make_shared<std::string>();
  const auto prepare_work = [body, prepare = std::move(prepare),
                             party = classad::NameBudget::current_party()] {
    return [body, party, make = prepare()] {
      const classad::NameBudget names(party);
      *body = make();
    };
  };
  readers_.add(prepare_work, [body, reply = std::move(reply)](const std::exception_ptr& fault) {
    reply(late_response(fault, [&] { return std::move(*body); }));
  });
}

void Routes::answer_from_figures(std::function<std::string(const Figures&)> view,
                                 http::Reply reply) {
  figures_.get([view = std::move(view), reply = std::move(reply)](const Figures* figures,
                                                                  const std::exception_ptr& fault) {
    reply(late_response(fault, [&] { return view(*figures); }));
  });
}

}  // namespace parley::server
