#pragma once

#include <array>
#include <string>
#include <vector>

#include "collector/htcondor/wire/settings.h"

namespace parley::seat {

// What name servers know. Addresses are text, as inet_ntop writes them.
class NameService {
 public:
  virtual std::vector<std::string> addresses_of(const std::string& host) const = 0;
  // Empty if there is none. Whoever owns the address chooses it, so it proves nothing alone.
  virtual std::string name_of(const std::string& address) const = 0;
  virtual bool in_netgroup(const std::string& netgroup, const std::string& host,
                           const std::string& user) const = 0;

 protected:
  ~NameService() = default;
};

// Who may do what at the command port, by ALLOW_* and DENY_* as condor_negotiator reads them.
class Authorisation {
 public:
  // Nobody may do anything.
  Authorisation() = default;
  explicit Authorisation(const config::Configuration& configuration);

  // `user` is "name@domain". It asks the name service only if a list names hosts.
  bool allows(wire::Level level, const std::string& user, const std::string& address,
              const NameService& names) const;

 private:
  struct Entry {
    std::string user;  // a pattern
    std::string host;  // a pattern, a network, or "+netgroup"
  };
  struct Lists {
    std::vector<Entry> allowed;
    std::vector<Entry> denied;
  };
  class Caller;

  static std::vector<Entry> entries_of(std::string_view list, bool pool_user_is_condor);
  bool allows(wire::Level level, Caller& caller) const;

  std::array<Lists, wire::kLevels.size()> lists_;
  bool uses_dns_ = true;
  std::string default_domain_;
};

}  // namespace parley::seat
