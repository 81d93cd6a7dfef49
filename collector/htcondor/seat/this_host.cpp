#include "collector/htcondor/seat/this_host.h"

#include <array>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <memory>
#include <mutex>

#include <fmt/core.h>
#include <netdb.h>
#include <pwd.h>
#include <unistd.h>

namespace parley::seat {
namespace {

using AddressList = std::unique_ptr<addrinfo, void (*)(addrinfo*)>;

// Null if there is none.
AddressList look_up(const std::string& host, const char* port = nullptr) {
  const addrinfo hints{.ai_socktype = SOCK_DGRAM};
  addrinfo* found = nullptr;
  return {getaddrinfo(host.c_str(), port, &hints, &found) == 0 ? found : nullptr, freeaddrinfo};
}

std::string host_text(const sockaddr* address, socklen_t size, int flags) {
  std::array<char, NI_MAXHOST> host{};
  const bool found = getnameinfo(address, size, host.data(), host.size(), nullptr, 0, flags) == 0;
  return found ? host.data() : "";
}

class SystemNameService final : public NameService {
 public:
  std::vector<std::string> addresses_of(const std::string& host) const override {
    std::vector<std::string> addresses;
    const AddressList list = look_up(host);
    for (const addrinfo* one = list.get(); one != nullptr; one = one->ai_next) {
      addresses.push_back(host_text(one->ai_addr, one->ai_addrlen, NI_NUMERICHOST));
    }
    return addresses;
  }

  std::string name_of(const std::string& address) const override {
    const AddressList list = look_up(address);
    return list ? host_text(list->ai_addr, list->ai_addrlen, NI_NAMEREQD) : "";
  }

  bool in_netgroup(const std::string& netgroup, const std::string& host,
                   const std::string& user) const override {
    static std::mutex one_at_a_time;
    const std::scoped_lock lock(one_at_a_time);
    const std::size_t at = user.find('@');
    return innetgr(netgroup.c_str(), host.c_str(), user.substr(0, at).c_str(),
                   user.substr(at + 1).c_str()) == 1;
  }
};

}  // namespace

const NameService& system_name_service() {
  static const SystemNameService names;
  return names;
}

// Connecting a datagram socket only chooses its route.
std::string address_towards(const wire::Endpoint& peer) {
  const AddressList list = look_up(peer.host, std::to_string(peer.port).c_str());
  if (!list) throw Error(fmt::format("there is no host {}; check the name", peer.host));
  sockaddr_storage storage{};
  auto* own = reinterpret_cast<sockaddr*>(&storage);
  socklen_t size = sizeof storage;
  for (const addrinfo* one = list.get(); one != nullptr; one = one->ai_next) {
    const int probe = socket(one->ai_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    const bool routed =
        connect(probe, one->ai_addr, one->ai_addrlen) == 0 && getsockname(probe, own, &size) == 0;
    close(probe);
    if (routed) return host_text(own, size, NI_NUMERICHOST);
  }
  throw Error(fmt::format("this host has no route to {}", peer.host));
}

std::string find_pool_config() {
  if (const char* named = std::getenv("CONDOR_CONFIG"); named != nullptr && *named != '\0') {
    return std::strcmp(named, "ONLY_ENV") == 0 ? "" : named;
  }
  std::vector<std::filesystem::path> folders{"/etc/condor", "/usr/local/etc"};
  if (const passwd* condor = getpwnam("condor")) folders.emplace_back(condor->pw_dir);
  for (const std::filesystem::path& folder : folders) {
    std::error_code unknown;
    if (exists(folder / "condor_config", unknown)) return folder / "condor_config";
  }
  return "";
}

}  // namespace parley::seat
