#pragma once

#include <stdexcept>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <fmt/format.h>

#include "tests/tools/live_pool.h"

namespace parley::testing {

inline const std::string kMarkupUser = R"(<img/src=x/onerror=alert(1)>"\'&amp;é)";
inline const std::string kMarkupHost = "</td><script>alert(2)</script>";

// A live pool with two groups, filled through its HTTP interface.
class WatchedPool : public LivePool {
 public:
  explicit WatchedPool(const std::string& more_config = {})
      : LivePool({.config = "UID_DOMAIN = site\n"
                            "MATCH_TIMEOUT = 900\n"
                            "GROUP_NAMES = physics, physics.higgs, biology\n"
                            "GROUP_QUOTA_physics = 4\n"
                            "GROUP_QUOTA_physics.higgs = 4\n"
                            "GROUP_QUOTA_biology = 2\n" +
                            more_config,
                  .tls = true}) {}

  // The body of a successful reply.
  std::string send(const http::Request& request) const {
    const http::Response response = http::Client(endpoint()).send(request);
    if (!response.ok()) throw std::runtime_error(response.body);
    return response.body;
  }
  boost::json::value view(const std::string& name, const http::Query& query = {}) const {
    return boost::json::parse(send({.path = "/v1/dashboard/" + name, .query = query}));
  }

  void advertise(const boost::json::array& ads) const {
    send({"POST", "/v1/slots", {}, serialize(ads)});
  }

  void add_jobs(const std::string& owner, const std::string& group, int count,
                boost::json::object job = {}) const {
    job.insert({{"Cmd", "/bin/true"},
                {"Requirements", "/Expr(TARGET.Cpus >= RequestCpus)/"},
                {"Owner", owner},
                {"AccountingGroup", group + "." + owner},
                {"RequestCpus", 1},
                {"RequestMemory", 1024},
                {"RequestDisk", 1024}});
    const auto cluster = boost::json::parse(send({"POST", "/v1/clusters"})).at("cluster");
    const boost::json::object body{{"base", job},
                                   {"jobs", boost::json::array(count, boost::json::object())}};
    send({"PUT", "/v1/clusters/" + serialize(cluster), {}, serialize(body)});
  }

  // For ana, in physics.higgs, with 1 MB for each core.
  void book(const std::string& name, int cores, std::int64_t start, std::int64_t end) const {
    const boost::json::object stage{
        {"count", cores}, {"gang", cores}, {"duration", end - start}, {"cpus", 1}, {"memory", 1}};
    const boost::json::object definition{{"name", name},
                                         {"arrival", start},
                                         {"deadline", end},
                                         {"stages", boost::json::array(1, stage)}};
    const boost::json::object body{
        {"group", "physics.higgs"}, {"user", "ana"}, {"definition", definition}};
    send({"POST", "/v1/reservations", {}, serialize(body)});
  }

  static boost::json::object machine(const std::string& host, boost::json::object ad) {
    ad.insert({{"Name", "slot1@" + host},
               {"Machine", host},
               {"PartitionableSlot", true},
               {"Requirements", true},
               {"Memory", 16384},
               {"Disk", 1048576}});
    return ad;
  }

  // Of 17 cores, physics gets 4 and biology 2, and an outsider holds 1. Four jobs wait for quota,
  // one fits nowhere, and one is held.
  void fill() const {
    advertise({machine("a", {{"Cpus", 16},
                             {"GPUs", 5},
                             {"FPGAs", 2},
                             {"MachineResources", "Cpus Memory Disk Swap GPUs FPGAs"}}),
               machine(kMarkupHost, {{"Cpus", 1},
                                     {"PartitionableSlot", false},
                                     {"State", "Claimed"},
                                     {"RemoteUser", "eve@site"},
                                     {"AccountingGroup", "<b>team</b>\n\"x\".eve@site"}})});
    add_jobs(kMarkupUser, "physics.higgs", 8);
    add_jobs("ana", "biology", 2, {{"RequestGPUs", 2}});
    add_jobs("ben", "biology", 1, {{"RequestCpus", 64}});
    add_jobs("ben", "biology", 1, {{"JobStatus", 5}, {"HoldReason", "<i>on purpose</i>"}});
    const bool settled = eventually([this] {
      const auto summary = view("summary");
      return summary.at("jobs").at("starting") == 6 && summary.at("reasons").at("pending") == 0;
    });
    if (!settled) throw std::runtime_error(serialize(view("summary")));
  }
};

}  // namespace parley::testing
