#include "tools/cli/pool_client.h"

#include <filesystem>
#include <thread>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <fmt/format.h>
#include <pwd.h>
#include <unistd.h>

#include "classad/support/text.h"
#include "tools/cli/output.h"
#include "tools/cli/pool_options.h"

namespace parley::cli {
namespace {

std::string how_to_start(const http::Endpoint& endpoint) {
  if (endpoint.remote) {
    return "check the address, and that 'parley serve' runs there with --listen";
  }
  const std::filesystem::path folder = std::filesystem::path(endpoint.socket).parent_path();
  if (folder == kSystemPoolFolder) {
    return "start the system's pool with 'systemctl start parley-server' or your own with 'parley "
           "serve --local', or name another with --dir or --server";
  }
  return fmt::format(
      "start a pool with 'parley serve --local{}', or name another with --dir or --server",
      folder == own_pool_folder() ? "" : " --dir " + folder.string());
}

}  // namespace

std::string PoolClient::send(const http::Request& request, std::chrono::milliseconds timeout) {
  // A script that loops over commands is slowed to the server's rate, rather than broken.
  constexpr int kMostTries = 4;
  for (int tries = 1;; ++tries) {
    http::Response response;
    try {
      response = client_.send(request, timeout);
    } catch (const http::Unreachable& error) {
      // In a script, the line before may have started the server.
      if (!error.connected() && !endpoint().remote && tries < kMostTries) {
        std::this_thread::sleep_for(std::chrono::milliseconds(50 << tries));
        continue;
      }
      const std::string advice =
          error.connected() ? "see the server's log" : how_to_start(endpoint());
      throw http::Unreachable(error.diagnostic().message + "; " + advice, error.connected());
    }
    if (response.ok()) return std::move(response.body);
    const std::string message = http::refusal_message(response);
    if (response.status != 429 && response.status != 503) throw Error(message);
    if (tries == kMostTries) throw http::Unreachable(message, false);
    std::this_thread::sleep_for(std::chrono::milliseconds(200 << tries));
  }
}

std::string PoolClient::get(std::string path, http::Query query) {
  return send({.path = std::move(path), .query = std::move(query)});
}

std::string PoolClient::post(std::string path, std::string body) {
  return send({.method = "POST", .path = std::move(path), .body = std::move(body)});
}

const Identity& PoolClient::identity() {
  if (!identity_) {
    const boost::json::value me = parse_reply(get("/v1/whoami"));
    identity_ = {.user = std::string(me.at("user").as_string()),
                 .domain = std::string(me.at("domain").as_string()),
                 .schedd = std::string(me.at("schedd").as_string()),
                 .most_jobs = me.at("most_jobs").to_number<std::size_t>()};
  }
  return *identity_;
}

boost::json::value parse_reply(std::string_view body) {
  boost::system::error_code fault;
  boost::json::value reply = boost::json::parse(body, fault);
  if (fault) throw Error("the answer is not JSON; check that this is a Parley server");
  return reply;
}

std::string reply_text(const boost::json::value& value) {
  return value.is_string() ? std::string(value.get_string()) : boost::json::serialize(value);
}

void print_reply(std::string_view body) {
  print(trim(body));
  print("\n");
}

std::string local_user() {
  const passwd* user = getpwuid(geteuid());
  return user != nullptr ? user->pw_name : std::to_string(geteuid());
}

}  // namespace parley::cli
