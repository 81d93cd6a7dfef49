#include "collector/server/access.h"

#include <array>
#include <utility>

#include <fmt/core.h>
#include <pwd.h>
#include <unistd.h>

namespace parley::server {

using live::Ground;
using live::Refusal;

live::Caller Access::identify(const http::Request& request, std::int64_t now) {
  if (!request.token.empty()) {
    const Token* token = tokens_->find(request.token);
    if (token != nullptr && !token->revoked) return token->caller;
    throw Refusal(Ground::unidentified,
                  fmt::format("this token is {}; ask an admin for a new one",
                              token != nullptr ? "revoked" : "unknown to the server"));
  }
  if (!request.peer_uid) {
    throw Refusal(Ground::unidentified,
                  "this server needs a token; an admin makes one with 'parley token create'");
  }
  const std::uint32_t uid = *request.peer_uid;
  const std::string& user = user_named_by(uid, now);
  const bool admin = uid == 0 || uid == geteuid() || settings_->admins.includes(user);
  return {user,
          {.user = admin || settings_->users.includes(user),
           .worker = admin || settings_->workers.includes(user),
           .admin = admin}};
}

void Access::require(const live::Caller& caller, Role role) {
  const auto refuse = [&](std::string_view name, std::string_view knob) {
    throw Refusal(Ground::forbidden,
                  fmt::format("this takes the {} role, which {} lacks; an admin can give it with "
                              "{} or a token",
                              name, caller.user, knob));
  };
  const live::Roles& roles = caller.roles;
  if (role == Role::admin && !roles.admin) refuse("admin", "POOL_ADMINS");
  if (role == Role::worker && !roles.worker) refuse("worker", "POOL_WORKERS");
  if (!roles.user && (role == Role::user || !roles.worker)) refuse("user", "POOL_USERS");
}

void Access::limit_rate(const live::Caller& caller, const std::string& peer, std::int64_t now) {
  if (caller.roles.admin) return;
  if (std::exchange(requests_second_, now) != now) requests_.clear();
  if (++requests_[{caller.user, peer}] <= settings_->most_requests_per_second) return;
  throw Refusal(Ground::too_often,
                fmt::format("{} has passed MAX_REQUESTS_PER_SECOND, which is {}; try again in a "
                            "second",
                            caller.user, settings_->most_requests_per_second));
}

// A name service can be slow, so its answers are kept for up to a minute.
const std::string& Access::user_named_by(std::uint32_t uid, std::int64_t now) {
  if (std::exchange(users_minute_, now / 60) != now / 60) users_.clear();
  const auto [known, added] = users_.try_emplace(uid);
  if (added) {
    passwd entry{};
    passwd* found = nullptr;
    std::array<char, 16384> buffer{};
    getpwuid_r(uid, &entry, buffer.data(), buffer.size(), &found);
    known->second = found != nullptr ? found->pw_name : std::to_string(uid);
  }
  return known->second;
}

}  // namespace parley::server
