#include "collector/htcondor/seat/authorisation.h"

#include <algorithm>

#include <fmt/format.h>
#include <fnmatch.h>

#include "classad/support/text.h"
#include "collector/htcondor/seat/network.h"
#include "config/configuration.h"
#include "config/knob_reader.h"

namespace parley::seat {
namespace {

using wire::Level;

// Only '*' is special.
bool fits_pattern(std::string_view pattern, const std::string& text) {
  std::string escaped;
  for (const char c : pattern) escaped.append(c == '?' || c == '[' || c == '\\' ? "\\" : "") += c;
  return fnmatch(escaped.c_str(), text.c_str(), FNM_CASEFOLD) == 0;
}

// A level with no list of its own takes that of the next.
std::string list_for(config::KnobReader& knobs, std::string_view verb, Level level) {
  std::vector<std::string_view> levels{to_string(level)};
  if (level == Level::advertise_schedd) levels.emplace_back("DAEMON");
  const bool legacy = knobs.boolean("LEGACY_ALLOW_SEMANTICS").value.value_or(false);
  if (legacy && levels.back() == "DAEMON") levels.emplace_back("WRITE");
  levels.emplace_back("DEFAULT");
  for (const std::string_view name : levels) {
    for (const std::string_view suffix : {"_NEGOTIATOR", ""}) {
      std::string list = knobs.text(fmt::format("{}_{}{}", verb, name, suffix)).value;
      if (!list.empty()) return list;
    }
  }
  return "";
}

// With NO_DNS, HTCondor names 10.0.0.1 "10-0-0-1.DOMAIN", and asks nobody.
class NamesWithoutDns final : public NameService {
 public:
  NamesWithoutDns(const std::string& domain, const NameService& system)
      : suffix_("." + domain), system_(system) {}

  std::vector<std::string> addresses_of(const std::string& host) const override {
    std::string ipv4 = to_lower(host);
    if (ipv4.ends_with(suffix_)) ipv4.resize(ipv4.size() - suffix_.size());
    std::string ipv6 = ipv4;
    std::ranges::replace(ipv4, '-', '.');
    std::ranges::replace(ipv6, '-', ':');
    return {ipv4, ipv6};
  }
  std::string name_of(const std::string& address) const override {
    const bool is_ipv4 = address.find('.') != std::string::npos;
    std::string name = is_ipv4 ? address.substr(address.rfind(':') + 1) : address;
    std::ranges::replace(name, is_ipv4 ? '.' : ':', '-');
    return (name.starts_with('-') ? "0" : "") + name + suffix_;
  }
  bool in_netgroup(const std::string& netgroup, const std::string& host,
                   const std::string& user) const override {
    return system_.in_netgroup(netgroup, host, user);
  }

 private:
  std::string suffix_;
  const NameService& system_;
};

}  // namespace

class Authorisation::Caller {
 public:
  Caller(const std::string& user, const std::string& address, const NameService& names)
      : user_(user), address_(address), names_(names) {}

  bool is_among(const std::vector<Entry>& entries) {
    return std::ranges::any_of(entries, [this](const Entry& entry) {
      return fits_pattern(entry.user, user_) && is_at(entry.host);
    });
  }

 private:
  bool is_at(const std::string& host) {
    if (host == "*") return true;
    if (const auto network = Network::parse(host)) return network->contains(address_);
    if (host.starts_with('+')) {
      return names_.in_netgroup(host.substr(1), name().empty() ? address_ : name(), user_);
    }
    if (host.find('*') == std::string::npos) return has_name(host);
    return !name().empty() && fits_pattern(host, name());
  }

  bool has_name(const std::string& host) const {
    return std::ranges::any_of(names_.addresses_of(host), [this](const std::string& address) {
      const auto one_host = Network::parse(address);
      return one_host && one_host->contains(address_);
    });
  }

  // Empty unless it leads back to the address.
  const std::string& name() {
    if (!name_) {
      name_ = names_.name_of(address_);
      if (!name_->empty() && !has_name(*name_)) name_->clear();
    }
    return *name_;
  }

  const std::string& user_;
  const std::string& address_;
  const NameService& names_;
  std::optional<std::string> name_;
};

Authorisation::Authorisation(const config::Configuration& configuration) {
  config::KnobReader knobs(configuration.expander());
  uses_dns_ = !knobs.boolean("NO_DNS").value.value_or(false);
  default_domain_ = to_lower(knobs.text("DEFAULT_DOMAIN_NAME").value);
  const bool alike = knobs.boolean("USE_POOL_USERNAME_EQUIVALENT").value.value_or(true);
  for (const Level level : wire::kLevels) {
    lists_.at(static_cast<std::size_t>(level)) = {
        entries_of(list_for(knobs, "ALLOW", level), alike),
        entries_of(list_for(knobs, "DENY", level), alike)};
  }
}

// An entry is USER/HOST, or either alone. A network has a slash too.
std::vector<Authorisation::Entry> Authorisation::entries_of(std::string_view list,
                                                            bool pool_user_is_condor) {
  std::vector<Entry> entries;
  for (const std::string_view word : split_list(list)) {
    const std::size_t slash = word.find('/');
    Entry entry{"*", std::string(word)};
    if (slash != std::string_view::npos && !Network::parse(word)) {
      entry = {std::string(word.substr(0, slash)), std::string(word.substr(slash + 1))};
    } else if (word.find('@') != std::string_view::npos) {
      std::swap(entry.user, entry.host);
    }
    const std::size_t at = std::min(entry.user.find('@'), entry.user.size());
    const std::string name = to_lower(entry.user.substr(0, at));
    if (pool_user_is_condor && (name == "condor" || name == "condor_pool")) {
      entries.push_back(
          {(name == "condor" ? "condor_pool" : "condor") + entry.user.substr(at), entry.host});
    }
    entries.push_back(std::move(entry));
  }
  return entries;
}

bool Authorisation::allows(Level level, const std::string& user, const std::string& address,
                           const NameService& names) const {
  const NamesWithoutDns made_up(default_domain_, names);
  Caller caller(user, address, uses_dns_ ? names : made_up);
  return allows(level, caller);
}

bool Authorisation::allows(Level level, Caller& caller) const {
  const Lists& lists = lists_.at(static_cast<std::size_t>(level));
  if (caller.is_among(lists.denied)) return false;
  if (caller.is_among(lists.allowed)) return true;
  const auto has_any = [&](std::initializer_list<Level> levels) {
    return std::ranges::any_of(levels, [&](Level higher) { return allows(higher, caller); });
  };
  if (level == Level::write) return has_any({Level::administrator, Level::daemon});
  return level == Level::read &&
         has_any({Level::write, Level::negotiator, Level::advertise_schedd});
}

}  // namespace parley::seat
