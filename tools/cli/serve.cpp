#include <cstdlib>
#include <memory>
#include <thread>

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

void run_serve(const ServeOptions& options) {
  server::start_log(options.verbose);
  server::Service service({folder_to_serve(options.dir), options.config, tls_listener(options)});
  if (options.local) return serve_with_worker(service, options.config);
  service.run([&] { service.stop(); });
}

}  // namespace

void add_serve_command(Command& parley) {
  const auto options = std::make_shared<ServeOptions>();
  Command command = parley.subcommand("serve", "Run a pool: its collector, queue and negotiator");
  command.text("--dir", options->dir, "FOLDER",
               "For the socket and the ledger, if not $PARLEY_DIR or your state folder");
  command.text("--config", options->config, "FILE", "HTCondor configuration");
  command.flag("--local", options->local, "Also run a worker for this host");
  command.text("--listen", options->listen, "HOST:PORT", "Also serve on TCP, with TLS");
  command.text("--certificate", options->certificate, "FILE", "The PEM chain for --listen");
  command.text("--key", options->key, "FILE", "Its private key");
  command.flag("--verbose", options->verbose, "Log every cycle and refusal");
  command.on_run([options] { run_serve(*options); });
  command.example("parley serve --local");
  command.example(
      "parley serve --config pool.conf --listen 0.0.0.0:9680 --certificate pool.pem --key "
      "pool.key");
}

}  // namespace parley::cli
