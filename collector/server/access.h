#pragma once

#include <map>
#include <string>

#include "collector/http/message.h"
#include "collector/live/settings.h"
#include "collector/server/tokens.h"

namespace parley::server {

enum class Role { any, user, worker, admin };

// Who a request is from, and whether they may make it. Each check throws a Refusal.
class Access {
 public:
  // Both must outlive this.
  Access(const Tokens& tokens, const live::Settings& settings)
      : tokens_(&tokens), settings_(&settings) {}

  live::Caller identify(const http::Request& request, std::int64_t now);
  static void require(const live::Caller& caller, Role role);
  // Counts a request. Each user at each address has an allowance; admins need none.
  void limit_rate(const live::Caller& caller, const std::string& peer, std::int64_t now);

 private:
  const std::string& user_named_by(std::uint32_t uid, std::int64_t now);

  const Tokens* tokens_;
  const live::Settings* settings_;
  std::map<std::uint32_t, std::string> users_;
  std::int64_t users_minute_ = 0;
  std::map<std::pair<std::string, std::string>, std::int64_t> requests_;
  std::int64_t requests_second_ = 0;
};

}  // namespace parley::server
