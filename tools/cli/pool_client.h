#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include <boost/json/value.hpp>

#include "collector/http/client.h"

namespace parley::cli {

struct Identity {
  std::string user;
  std::string domain;
  std::string schedd;
  std::size_t most_jobs = 0;  // in one submission
};

// A command's line to a live pool. Each call returns the body of a successful response. It throws
// http::Unreachable if it is worth trying again later, and a plain Error for any other refusal.
class PoolClient {
 public:
  explicit PoolClient(http::Endpoint endpoint) : client_(std::move(endpoint)) {}

  std::string send(const http::Request& request,
                   std::chrono::milliseconds timeout = std::chrono::minutes(10));
  std::string get(std::string path, http::Query query = {});
  std::string post(std::string path, std::string body = {});

  const Identity& identity();
  const http::Endpoint& endpoint() const { return client_.endpoint(); }

 private:
  http::Client client_;
  std::optional<Identity> identity_;
};

// Throws Error if the body is not JSON.
boost::json::value parse_reply(std::string_view body);
// A string of a reply without its quotes, or any other value as JSON.
std::string reply_text(const boost::json::value& value);

// Prints a body that is JSON already.
void print_reply(std::string_view body);

// The Unix user running this command.
std::string local_user();

}  // namespace parley::cli
