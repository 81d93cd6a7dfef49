#pragma once

#include <functional>
#include <string>

#include "collector/server/routes.h"
#include "collector/server/service.h"

// What every kind of server does with its folder, its socket and its signals.
namespace parley::server {

// Makes the folder if need be.
std::string ledger_in(const std::string& folder);

// `routes` need not be made yet.
http::ServerOptions http_options(const Options& options, const live::Settings& settings,
                                 Routes& routes);

void handle_signals(http::Server& server, const std::function<void()>& stop,
                    const std::function<void()>& reload);

// Logs an Error from work that nobody waits on, and that will be tried again.
void attempt(const std::function<void()>& work);

[[noreturn]] void refuse_reload(const Error& cause);

}  // namespace parley::server
