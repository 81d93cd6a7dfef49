#include "collector/server/hosting.h"

#include <csignal>
#include <filesystem>

#include "accountant/ledger/ownership.h"
#include "collector/server/log.h"

namespace parley::server {

std::string ledger_in(const std::string& folder) {
  std::error_code fault;
  std::filesystem::create_directories(folder, fault);
  if (fault) {
    throw Error({folder},
                "cannot make the pool's folder: " + fault.message() + "; choose another --dir");
  }
  std::string ledger = std::filesystem::path(folder) / "parley.db";
  if (accountant::was_ever_owned(ledger) && !std::filesystem::exists(ledger, fault) && !fault) {
    log_warning(ledger +
                " has gone since a server last ran here, so the queue and the accounts "
                "start empty; if that is not meant, stop and restore a backup");
  }
  return ledger;
}

http::ServerOptions http_options(const Options& options, const live::Settings& settings,
                                 Routes& routes) {
  return {.socket = std::filesystem::path(options.folder) / http::kSocketName,
          .tls = options.tls,
          .limits = {.body_bytes = static_cast<std::size_t>(settings.most_request_megabytes) << 20},
          .screen = [&routes](const http::Request& request) { return routes.screen(request); },
          .log = log_warning};
}

void handle_signals(http::Server& server, const std::function<void()>& stop,
                    const std::function<void()>& reload) {
  // Past a limit on file size, a write should fail as it does on a full disk.
  for (const int signal : {SIGPIPE, SIGXFSZ}) server.on_signal(signal, [] {});
  for (const int signal : {SIGTERM, SIGINT}) server.on_signal(signal, stop);
  server.on_signal(SIGHUP, reload);
}

void attempt(const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    log_warning(error.what());
  }
}

void refuse_reload(const Error& cause) {
  log_info(std::string("a reload was refused: ") + cause.what());
  throw Error(cause.diagnostic().where,
              cause.diagnostic().message + "; the old configuration stays in force");
}

}  // namespace parley::server
