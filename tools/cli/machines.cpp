// taint, cordon, uncordon and drain.
#include <cmath>
#include <memory>
#include <thread>

#include <boost/json/serialize.hpp>
#include <boost/json/value_to.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "classad/support/text.h"
#include "collector/fields.h"
#include "config/quantities.h"
#include "tools/cli/output.h"
#include "tools/cli/pool_client.h"
#include "tools/cli/pool_options.h"
#include "tools/cli/table.h"

namespace parley::cli {
namespace {

struct MachineOptions {
  PoolOptions pool;
  std::vector<std::string> machines;
  std::string machine;  // of `taint`
  std::vector<std::string> taints;
  std::string reason;
  std::string deadline;
  std::optional<double> timeout;
  bool finish = false;
  bool wait = false;
  bool json = false;
};

std::string joined_texts(const boost::json::value& texts) {
  return fmt::format("{}", fmt::join(boost::json::value_to<std::vector<std::string>>(texts), ", "));
}

std::string machine_state(const boost::json::value& machine) {
  const bool is_empty = machine.at("jobs") == 0;
  std::string state = machine.at("draining") == true   ? is_empty ? "drained" : "draining"
                      : machine.at("cordoned") == true ? "cordoned"
                                                       : "open";
  if (machine.at("slots") == 0) state += ", absent";
  return state;
}

void print_machines(const boost::json::array& machines, bool as_json) {
  if (as_json) return print_reply(boost::json::serialize(machines));
  if (machines.empty()) return print("No admin has tainted or cordoned a machine.\n");
  Table table({{"MACHINE"},
               {"STATE", Cells::whole_text},
               {"JOBS", Cells::numbers},
               {"TAINTS"},
               {"BY"},
               {"REASON"}});
  for (const boost::json::value& machine : machines) {
    const auto text = [&](const char* name) { return std::string(machine.at(name).as_string()); };
    table.add_row({text("name"), machine_state(machine), boost::json::serialize(machine.at("jobs")),
                   joined_texts(machine.at(machine.at("slots") == 0 ? "taints" : "in_force")),
                   text("set_by"), text("reason")});
  }
  print_table(table);
}

std::string marking_body(const MachineOptions& options, const std::string& machine) {
  Json body;
  protocol::write_text(body.begin_object().key("machine"), machine);
  protocol::write_text(body.key("reason"), options.reason);
  if (!options.taints.empty()) body.field("taints", options.taints);
  if (options.finish) body.field("finish", true);
  if (!options.deadline.empty()) {
    const std::optional<std::int64_t> seconds = config::parse_duration(options.deadline);
    if (!seconds) wrong_usage("--deadline takes a time from now, such as 90s, 30m or 2h");
    body.field("deadline_seconds", *seconds);
  }
  return body.end_object().text();
}

boost::json::value machine_named(PoolClient& pool, const std::string& name) {
  if (trim(name).empty()) wrong_usage("a machine's name is empty");
  return parse_reply(pool.get("/v1/machines", {{"name", name}})).at(0);
}

// Also through a restart of the server. Returns whether all are empty.
bool await_drained(PoolClient& pool, boost::json::array& machines, double timeout) {
  const auto start = std::chrono::steady_clock::now();
  for (boost::json::value& machine : machines) {
    const std::string name(machine.at("name").as_string());
    while (machine.at("jobs") != 0) {
      if (machine.at("draining") == false) throw Error(name + " was uncordoned meanwhile");
      const std::chrono::duration<double> waited = std::chrono::steady_clock::now() - start;
      if (waited.count() >= timeout) return false;
      std::this_thread::sleep_for(std::chrono::milliseconds(250));
      try {
        machine = machine_named(pool, name);
      } catch (const http::Unreachable&) {
        continue;
      }
    }
  }
  return true;
}

void run_marking(const MachineOptions& options, const std::string& verb) {
  if (options.timeout.value_or(0) < 0) wrong_usage("--timeout takes seconds, from 0");
  PoolClient pool(options.pool.endpoint());
  if (options.machines.empty()) {
    return print_machines(parse_reply(pool.get("/v1/machines")).as_array(), options.json);
  }
  // A misspelt name should leave all of them as they were.
  for (const std::string& name : options.machines) machine_named(pool, name);
  boost::json::array machines;
  for (const std::string& name : options.machines) {
    machines.push_back(parse_reply(pool.post("/v1/machines/" + verb, marking_body(options, name))));
  }
  const double timeout = options.timeout.value_or(HUGE_VAL);
  const bool waits = options.wait || options.timeout;
  const bool done = !waits || await_drained(pool, machines, timeout);
  print_machines(machines, options.json);
  if (!done) throw Error(fmt::format("gave up waiting after {:g} s; the drain goes on", timeout));
}

void run_taint(MachineOptions options) {
  if (!options.machine.empty() && options.taints.empty()) {
    wrong_usage(
        "name a taint after the machine, such as repair:NoExecute, or repair- to remove it");
  }
  if (!options.machine.empty()) options.machines = {options.machine};
  run_marking(options, "taint");
}

}  // namespace

void add_machine_commands(Command& parley) {
  const auto options = std::make_shared<MachineOptions>();
  const auto finish = [options](Command command, const std::string& verb) {
    if (verb != "uncordon") command.text("--reason", options->reason, "TEXT", "Why, for others");
    command.flag("--json", options->json, "Print JSON");
    options->pool.add_to(command);
    command.on_run(
        [options, verb] { verb == "taint" ? run_taint(*options) : run_marking(*options, verb); });
  };
  const auto with_machines = [&](const std::string& verb, const std::string& help) {
    Command command = parley.subcommand(verb, help);
    command.texts("MACHINES", options->machines, "", "Hosts or slots", Need::required);
    command.example(fmt::format("parley {} n1 n2", verb));
    return command;
  };

  Command taint = parley.subcommand("taint", "Keep jobs off a machine; alone, list what is set");
  taint.text("MACHINE", options->machine, "", "A host or slot");
  taint.texts("TAINTS", options->taints, "", "KEY[=VALUE]:EFFECT, or KEY- to remove it");
  taint.example("parley taint n1 repair:NoExecute");
  taint.example("parley taint n1 repair-");
  finish(taint, "taint");
  finish(with_machines("cordon", "Start no more jobs on a machine"), "cordon");
  finish(with_machines("uncordon", "End a machine's cordon or drain"), "uncordon");

  Command drain = with_machines("drain", "Cordon a machine and evict its jobs");
  drain.flag("--finish", options->finish, "Let its jobs finish instead");
  drain.text("--deadline", options->deadline, "DURATION",
             "After this long, such as 2h, evict all that is left, whatever the budgets");
  drain.flag("--wait", options->wait, "Return when only daemon jobs are left");
  drain.number("--timeout", options->timeout, "Wait, but give up after this many seconds");
  drain.example("parley drain n7 --reason 'new fan' --deadline 2h --wait");
  finish(drain, "drain");
}

}  // namespace parley::cli
