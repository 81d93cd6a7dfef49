#pragma once

#include <optional>
#include <string>
#include <vector>

#include <sys/types.h>

// Whom a job runs as.
namespace parley::worker {

struct Account {
  std::string name;
  uid_t uid = 0;
  gid_t gid = 0;
  std::vector<gid_t> groups;
  std::string home;
};

// Who the worker is.
struct Identity {
  std::string name;
  uid_t uid = 0;
  bool can_switch = false;  // to other users
};

// Throws Error if this process's user has no name.
Identity own_identity();
std::optional<Account> find_account(const std::string& name);

// Why this worker may not run a job as `owner`, if it may not.
std::optional<std::string> objection_to(const Account& owner, const Identity& worker);

// Takes on the account's user and groups for good. Throws Error.
void become(const Account& account);
// Takes on its rights to files for good, but stays out of reach of its signals. Throws Error.
void act_for(const Account& account);

}  // namespace parley::worker
