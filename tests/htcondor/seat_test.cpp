#include <future>
#include <map>

#include <catch2/catch.hpp>
#include <fmt/core.h>

#include "collector/htcondor/seat/pacer.h"
#include "collector/htcondor/seat/settings.h"

// Who may command a seat, and when its cycles run.
namespace parley::seat {
namespace {

using namespace std::chrono_literals;
using wire::Level;

Settings seat_settings(const std::string& text) {
  Warnings warnings;
  return read_settings(config::Configuration::from_text(text, warnings), warnings);
}

// The owner of 10.6.6.6 claims a name that is not theirs.
class FewNames final : public NameService {
 public:
  std::vector<std::string> addresses_of(const std::string& host) const override {
    if (host == "cm.example.org" || host == "alias.example.org") return {"10.0.0.1", "2001:db8::1"};
    return {};
  }
  std::string name_of(const std::string& address) const override {
    return address == "10.0.0.1" || address == "10.6.6.6" ? "cm.example.org" : "";
  }
  bool in_netgroup(const std::string& netgroup, const std::string& host,
                   const std::string& user) const override {
    return netgroup == "staff" && host == "cm.example.org" && user == "ana@x";
  }
};

TEST_CASE("ALLOW and DENY lists admit whom condor_negotiator would") {
  struct Case {
    std::string config;
    std::string user;
    std::string address;
    bool allowed;
    Level level = Level::administrator;
  };
  const std::string admins = "ALLOW_ADMINISTRATOR = ";
  const std::string no_dns = "\nNO_DNS = true\nDEFAULT_DOMAIN_NAME = lab";
  const Case one = GENERATE_REF(values<Case>({
      {"", "ana@x", "10.0.0.1", false},
      {"", "ana@x", "10.0.0.1", false, Level::read},
      {"ALLOW_WRITE = *", "ana@x", "10.0.0.1", false},
      {admins + "bo@x, ANA@x", "ana@x", "10.0.0.9", true},
      {admins + "ana@x", "ana@xy", "10.0.0.9", false},
      {admins + "an?@x", "ana@x", "10.0.0.9", false},
      {admins + "*@x/10.0.*", "ana@x", "10.0.7.9", true},
      {admins + "*@x/10.0.*", "ana@x", "10.1.0.9", false},
      {admins + "*@y/10.0.*", "ana@x", "10.0.7.9", false},
      {admins + "*/10.0.0.1", "ana@x", "::ffff:10.0.0.1", true},
      {admins + "10.0.0.1", "ana@x", "10.0.0.11", false},
      {admins + "10.0.0.0/23", "ana@x", "10.0.1.255", true},
      {admins + "10.0.0.0/23", "ana@x", "10.0.2.0", false},
      {admins + "10.0.0.0/33", "ana@x", "10.0.0.0", false},
      {admins + "0.0.0.0/0", "ana@x", "2001:db8::1", false},
      {admins + "ana@x/10.0.0.0/255.255.0.0", "ana@x", "10.0.200.1", true},
      {admins + "ana@x/10.0.0.0/255.255.0.0", "bo@x", "10.0.200.1", false},
      {admins + "2001:db8::/32", "ana@x", "2001:db8:1::5", true},
      {admins + "2001:db8:*", "ana@x", "2001:db9::5", false},
      {admins + "[2001:db8::1]", "ana@x", "2001:db8::1", true},
      {admins + "alias.example.org", "ana@x", "2001:db8::1", true},
      {admins + "*.Example.org", "ana@x", "10.0.0.1", true},
      {admins + "*.example.org", "ana@x", "10.6.6.6", false},
      {admins + "cm.example.org", "ana@x", "10.6.6.6", false},
      {admins + "cm.example.org\nNO_DNS = true", "ana@x", "10.0.0.1", false},
      {admins + "10-0-0-1.Lab" + no_dns, "ana@x", "10.0.0.1", true},
      {admins + "10-0-0-1.other" + no_dns, "ana@x", "10.0.0.1", false},
      {admins + "*.lab" + no_dns, "ana@x", "::1", true},
      {admins + "*\nDENY_ADMINISTRATOR = */10-0-*.lab" + no_dns, "ana@x", "::ffff:10.0.0.1", false},
      {admins + "+staff", "ana@x", "10.0.0.1", true},
      {admins + "+staff", "bo@x", "10.0.0.1", false},
      {admins + "condor@x", "condor_pool@x", "10.0.0.1", true},
      {admins + "*\nDENY_ADMINISTRATOR = ana@*", "ana@x", "10.0.0.1", false},
      {admins + "*\nALLOW_ADMINISTRATOR_NEGOTIATOR = bo@x", "ana@x", "10.0.0.1", false},
      {admins + "*\nNEGOTIATOR.ALLOW_ADMINISTRATOR = bo@x", "ana@x", "10.0.0.1", false},
      {admins + "ana@x", "ana@x", "10.0.0.1", true, Level::read},
      {admins + "ana@x\nDENY_READ = *", "ana@x", "10.0.0.1", false, Level::read},
      {"ALLOW_DAEMON = ana@x", "ana@x", "10.0.0.1", true, Level::advertise_schedd},
      {"ALLOW_WRITE = *", "ana@x", "10.0.0.1", false, Level::daemon},
      {"ALLOW_WRITE = *\nLEGACY_ALLOW_SEMANTICS = true", "ana@x", "10.0.0.1", true, Level::daemon},
      {"use SECURITY : recommended", "root@x", "10.0.0.9", true},
      {"use SECURITY : recommended", "ana@x", "10.0.0.9", false},
  }));
  CAPTURE(one.config, one.user, one.address, to_string(one.level));
  const Authorisation lists = seat_settings(one.config).authorisation;
  CHECK(lists.allows(one.level, one.user, one.address, FewNames()) == one.allowed);
}

TEST_CASE("a request brings a cycle forward as far as the knobs allow") {
  const Cadence::Time start;
  const Cadence usual = seat_settings("").cadence;
  CHECK(usual.next_start(start, start + 2s, false) == start + 60s);
  CHECK(usual.next_start(start, start + 2s, true) == start + 22s);
  CHECK(usual.next_start(start, start + 50s, false) == start + 70s);
  CHECK(usual.next_try(start) == start + 5s);
  CHECK(usual.next_round(start, start + 1s) == start + 3s);
  CHECK(usual.next_round(start, start + 8s) == start + 16s);
  CHECK(usual.next_round(start, start + 50s) == start + 70s);
  const Cadence brisk = seat_settings("NEGOTIATOR_CYCLE_DELAY = 0").cadence;
  CHECK(brisk.next_start(start, start + 2s, true) == start + 5s);
  CHECK_THROWS_WITH(seat_settings("NEGOTIATOR_CYCLE_DELAY = soon"),
                    Catch::Contains("NEGOTIATOR_CYCLE_DELAY"));
}

TEST_CASE("a request made during a cycle, or work left over, earns one more") {
  Pacer pacer({.interval = 24h, .least_interval = 0s, .rest = 0s});
  std::promise<void> third;
  int cycles = 0;
  pacer.start([&] {
    if (++cycles == 1) {
      pacer.ask();
      pacer.ask();
    }
    if (cycles == 3) third.set_value();
    return cycles == 2 ? CycleEnd::more_to_do : CycleEnd::done;
  });
  CHECK(third.get_future().wait_for(1min) == std::future_status::ready);
  pacer.stop();
  CHECK(cycles == 3);
}

TEST_CASE("condor_negotiator's files are where the configuration puts them") {
  CHECK(seat_settings("").accountant_log.empty());
  CHECK(seat_settings("LOCAL_DIR = /c").accountant_log == "/c/spool/Accountantnew.log");
  CHECK(seat_settings("SPOOL = /s\nACCOUNTANT_DATABASE_FILE = /a").accountant_log == "/a");
  CHECK(seat_settings("LOCK = /l\nDAEMON_SOCKET_DIR = auto").socket_folder == "/l/daemon_sock");
  CHECK(seat_settings("NETWORK_INTERFACE = 10.0.0.1").own_address == "10.0.0.1");
  CHECK(seat_settings("NETWORK_INTERFACE = 10.0.*").own_address.empty());
}

}  // namespace
}  // namespace parley::seat
