#include "tools/worker/account.h"

#include <array>

#include <fmt/format.h>
#include <grp.h>
#include <linux/capability.h>
#include <pwd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "classad/support/error.h"
#include "tools/worker/system.h"

namespace parley::worker {
namespace {

constexpr std::size_t kLongestUserEntry = 1 << 16;

// Root in a container may lack these. Without the last it could start jobs but never end them.
bool has_capabilities_to_switch() {
  constexpr unsigned kNeeded = 1U << CAP_SETUID | 1U << CAP_SETGID | 1U << CAP_KILL;
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> sets{};
  return syscall(SYS_capget, &header, sets.data()) == 0 && (sets[0].effective & kNeeded) == kNeeded;
}

std::vector<gid_t> groups_of(const passwd& user) {
  std::vector<gid_t> groups(1);
  int count = 1;
  while (getgrouplist(user.pw_name, user.pw_gid, groups.data(), &count) < 0) groups.resize(count);
  groups.resize(count);
  return groups;
}

void take_groups(const Account& account) {
  checked(setgroups(account.groups.size(), account.groups.data()),
          "join the groups of " + account.name);
  checked(setgid(account.gid), "join the group of " + account.name);
}

}  // namespace

Identity own_identity() {
  const uid_t uid = geteuid();
  std::vector<char> buffer(kLongestUserEntry);
  passwd entry{};
  passwd* found = nullptr;
  getpwuid_r(uid, &entry, buffer.data(), buffer.size(), &found);
  if (found == nullptr) {
    throw Error(fmt::format("user id {} has no name; run the worker as a user of this host", uid));
  }
  return {entry.pw_name, uid, uid == 0 && has_capabilities_to_switch()};
}

std::optional<Account> find_account(const std::string& name) {
  std::vector<char> buffer(kLongestUserEntry);
  passwd entry{};
  passwd* found = nullptr;
  getpwnam_r(name.c_str(), &entry, buffer.data(), buffer.size(), &found);
  if (found == nullptr) return std::nullopt;
  return Account{name, entry.pw_uid, entry.pw_gid, groups_of(entry), entry.pw_dir};
}

std::optional<std::string> objection_to(const Account& owner, const Identity& worker) {
  if (owner.name == worker.name) return std::nullopt;
  if (!worker.can_switch) {
    return fmt::format("the worker cannot switch users, so it runs only the jobs of {}",
                       worker.name);
  }
  if (owner.uid == 0) {
    return fmt::format("{} has user id 0 on this host, and only root's jobs run as root",
                       owner.name);
  }
  return std::nullopt;
}

void become(const Account& account) {
  if (account.uid == geteuid()) return;
  take_groups(account);
  checked(setuid(account.uid), "become " + account.name);
}

void act_for(const Account& account) {
  if (account.uid == geteuid()) return;
  take_groups(account);
  checked(seteuid(account.uid), "act for " + account.name);
}

}  // namespace parley::worker
