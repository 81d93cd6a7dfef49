#include "collector/pages/dashboard.h"

#include <algorithm>
#include <array>
#include <memory>

#include <fmt/core.h>

#include "collector/http/server.h"
#include "collector/server/tokens.h"
#include "tools/cli/output.h"
#include "tools/cli/pool_client.h"
#include "tools/cli/pool_options.h"

namespace parley::cli {
namespace {

struct DashboardOptions {
  PoolOptions pool;
  unsigned port = 0;
};

// A browser cannot open a Unix socket. This passes on the dashboard's requests, and no others, as
// the user who runs it. Other users and other sites can reach its port too, so it wants a key.
class DashboardRelay {
 public:
  DashboardRelay(http::Endpoint pool, std::string_view key)
      : pool_(std::move(pool)), key_hash_(server::sha256(key)) {}

  http::Response answer(const http::Request& request) {
    if (request.method != "GET") return http::refusal(405, "the dashboard only reads");
    if (request.path == "/") return pages::dashboard_page();
    if (auto asset = pages::dashboard_asset(request)) return std::move(*asset);
    if (server::sha256(request.token) != key_hash_) {
      return http::refusal(401, "open the whole address that 'parley dashboard' printed");
    }
    if (!is_for_dashboard(request.path)) return http::refusal(404, "only the dashboard is here");
    try {
      return pool_.send({.path = request.path, .query = request.query}, std::chrono::seconds(20));
    } catch (const Error& error) {
      return http::refusal(502, error.what());
    }
  }

 private:
  static bool is_for_dashboard(std::string_view path) {
    return path.starts_with("/v1/dashboard/") || path == "/v1/usage/series" || path == "/v1/plans";
  }

  http::Client pool_;
  std::string key_hash_;
};

void run_dashboard(const DashboardOptions& options) {
  const http::Endpoint endpoint = options.pool.endpoint();
  PoolClient(endpoint).identity();  // fails now, rather than in the browser

  const std::string key = server::new_secret();
  DashboardRelay relay(endpoint, key);
  http::Server server({.loopback = static_cast<std::uint16_t>(options.port),
                       .limits = {.body_bytes = 1 << 10, .connections = 256}},
                      [&](const http::Request& request, const http::Reply& reply) {
                        reply(relay.answer(request));
                      });
  print(fmt::format("http://127.0.0.1:{}/#key={}\n", server.loopback_port().value(), key));
  flush_output();
  print_message("open that address in a browser; it works until you stop this with Ctrl-C");
  server.run();
}

}  // namespace

void add_dashboard_command(Command& parley) {
  const auto options = std::make_shared<DashboardOptions>();
  Command command = parley.subcommand("dashboard", "Show the pool's dashboard to a local browser");
  command.count("--port", options->port, 0, 65535, "On 127.0.0.1, if not any free one");
  options->pool.add_to(command);
  command.on_run([options] { run_dashboard(*options); });
  command.example("parley dashboard --port 9681");
}

}  // namespace parley::cli
