#include <charconv>
#include <cstdlib>
#include <memory>
#include <thread>

#include "collector/htcondor/seat/daemon.h"
#include "collector/htcondor/seat/this_host.h"
#include "collector/server/log.h"
#include "collector/server/service.h"
#include "tools/cli/pool_options.h"
#include "tools/worker/worker.h"

namespace parley::cli {
namespace {

struct ServeOptions {
  std::string dir;
  std::string config;
  std::string listen;
  std::string certificate;
  std::string key;
  std::string pool;
  std::string token;
  std::string command_port;
  bool dry_run = false;
  bool force = false;
  bool local = false;
  bool verbose = false;
};

std::string folder_to_serve(const std::string& dir) {
  if (!dir.empty()) return dir;
  if (const char* named = std::getenv("PARLEY_DIR"); named != nullptr && *named != '\0') {
    return named;
  }
  const std::filesystem::path own = own_pool_folder();
  if (own.empty()) throw Error("there is no home folder to keep the pool in; name one with --dir");
  return own;
}

std::optional<http::TlsListener> tls_listener(const ServeOptions& options) {
  if (options.listen.empty() && options.certificate.empty() && options.key.empty()) return {};
  if (options.listen.empty() || options.certificate.empty() || options.key.empty()) {
    wrong_usage("--listen, --certificate and --key go together");
  }
  return {{http::parse_host_port(options.listen), options.certificate, options.key}};
}

// The worker stops first, since it gives its jobs back through the server.
void serve_with_worker(server::Service& service, const std::string& config) {
  Warnings warnings;
  const http::Endpoint endpoint{.socket = service.socket()};
  worker::Worker worker(
      {.config = config}, [&] { return std::make_unique<http::Client>(endpoint); },
      [](std::string_view line) { server::log_info("worker: " + std::string(line)); }, warnings);
  server::log_warnings(warnings);

  std::exception_ptr fault;
  std::jthread thread([&](const std::stop_token& token) {
    const std::stop_callback on_stop(token, [&] { worker.stop(); });
    try {
      worker.run();
    } catch (...) {
      fault = std::current_exception();
    }
    service.stop();
  });
  service.run([&] { worker.stop(); });
  thread.join();
  if (fault) std::rethrow_exception(fault);
}

void read_command_port(std::string_view text, seat::Options& seat) {
  seat.shared_port = text == "shared";
  if (text.empty() || seat.shared_port) return;
  const char* end = text.data() + text.size();
  const auto [stop, fault] = std::from_chars(text.data(), end, seat.command_port);
  if (fault != std::errc() || stop != end) wrong_usage("--command-port takes a port, or 'shared'");
}

void serve_htcondor_pool(const ServeOptions& options) {
  if (options.token.empty()) wrong_usage("--pool needs --token, a file that holds an IDTOKEN");
  if (options.local) wrong_usage("--local cannot go with --pool, whose startds run the jobs");
  if (options.dry_run && (options.force || !options.command_port.empty())) {
    wrong_usage("--force and --command-port are for acting; they cannot go with --dry-run");
  }
  seat::Options seat{
      {folder_to_serve(options.dir),
       options.config.empty() ? seat::find_pool_config() : options.config, tls_listener(options)},
      options.pool,
      options.token,
      options.dry_run,
      options.force};
  read_command_port(options.command_port, seat);
  seat::Daemon(seat).run();
}

void run_serve(const ServeOptions& options) {
  server::start_log(options.verbose);
  if (!options.pool.empty()) return serve_htcondor_pool(options);
  if (!options.token.empty() || !options.command_port.empty() || options.dry_run || options.force) {
    wrong_usage("--token, --dry-run, --force and --command-port go with --pool");
  }
  server::Service service({folder_to_serve(options.dir), options.config, tls_listener(options)});
  if (options.local) return serve_with_worker(service, options.config);
  service.run([&] { service.stop(); });
}

}  // namespace

void add_serve_command(Command& parley) {
  const auto options = std::make_shared<ServeOptions>();
  Command command =
      parley.subcommand("serve", "Run a pool of its own, or negotiate for an HTCondor pool");
  command.text("--dir", options->dir, "FOLDER",
               "For the socket and the ledger, if not $PARLEY_DIR or your state folder");
  command.text("--config", options->config, "FILE",
               "HTCondor configuration; with --pool, by default this host's");
  command.flag("--local", options->local, "Also run a worker for this host");
  command.text("--pool", options->pool, "HOST:PORT", "Be the negotiator of this collector's pool");
  command.text("--token", options->token, "FILE", "An IDTOKEN for that pool");
  command.flag("--dry-run", options->dry_run, "Hand out nothing there; see 'parley shadow'");
  command.flag("--force", options->force, "Act even while another negotiator advertises");
  command.text("--command-port", options->command_port, "PORT|shared",
               "For HTCondor's daemons and tools; by default a free one");
  command.text("--listen", options->listen, "HOST:PORT", "Also serve on TCP, with TLS");
  command.text("--certificate", options->certificate, "FILE", "The PEM chain for --listen");
  command.text("--key", options->key, "FILE", "Its private key");
  command.flag("--verbose", options->verbose, "Log every cycle and refusal");
  command.on_run([options] { run_serve(*options); });
  command.example("parley serve --local");
  command.example("parley serve --pool cm.example.org:9618 --token parley.token --dry-run");
  command.example(
      "parley serve --pool cm.example.org:9618 --token parley.token --dir /var/lib/parley");
  command.example(
      "parley serve --config pool.conf --listen 0.0.0.0:9680 --certificate pool.pem --key "
      "pool.key");
}

}  // namespace parley::cli
