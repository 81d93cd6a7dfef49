// remove, hold, release and edit.
#include <map>
#include <memory>

#include <fmt/format.h>

#include "classad/support/text.h"
#include "collector/protocol.h"
#include "tools/cli/job_edits.h"
#include "tools/cli/job_id.h"
#include "tools/cli/listing.h"
#include "tools/cli/output.h"
#include "tools/event_log/event_log.h"

namespace parley::cli {
namespace {

using protocol::ActionReport;

struct Verb {
  const char* name;
  const char* done;
  const char* help;
  std::string (*event)(const event_log::Stamp&, std::string_view reason);  // none for an edit
};

struct ActionOptions {
  PoolOptions pool;
  std::vector<std::string> words;
  std::vector<std::string> constraints;
  std::string reason;
  bool all = false;
  bool json = false;
};

std::string held_by_user(const event_log::Stamp& stamp, std::string_view reason) {
  constexpr int kUserRequest = 1;
  return event_log::held(stamp, reason, kUserRequest);
}

protocol::Action action_of(const Verb& verb, const ActionOptions& options, PoolClient& pool) {
  protocol::Action action{.constraint = all_of(options.constraints), .reason = options.reason};
  std::span<const std::string> rest = options.words;
  for (; !rest.empty(); rest = rest.subspan(1)) {
    const std::optional<JobId> id = JobId::parse(rest.front());
    if (!id) break;
    id->check_schedd(pool);
    action.ids.push_back(id->text());
  }
  if (verb.event == nullptr) {
    Warnings warnings;
    action.set = parse_edits(rest, warnings);
    print_warnings(warnings);
  } else if (options.words.size() == 1 && !rest.empty()) {
    action.owner = rest.front();
  } else if (!rest.empty()) {
    wrong_usage(fmt::format("'{}' is not a job id; give ids, or one owner", rest.front()));
  }

  const bool names_jobs = !action.ids.empty() || !action.owner.empty();
  if (options.all && names_jobs) wrong_usage("name jobs or give --all, not both");
  if (!options.all && !names_jobs && action.constraint.empty()) {
    wrong_usage(fmt::format("say which jobs to {}: ids, --constraint or --all", verb.name));
  }
  if (options.all) action.owner = pool.identity().user;
  return action;
}

// A running job's worker writes its event. Another user's log is not ours to open.
void log_events(const Verb& verb, const ActionReport& report, const std::string& reason) {
  const std::string me = local_user();
  const std::string why = reason.empty() ? fmt::format("{} by user {}", verb.done, me) : reason;
  const std::int64_t now = wall_clock();
  std::map<std::string, std::string> events;
  for (const ActionReport::Changed& job : report.changed) {
    if (job.running || job.log.empty() || job.owner != me) continue;
    const JobId id = JobId::parse(job.job).value();
    events[job.log] += verb.event({id.cluster, id.process.value_or(0), now}, why);
  }
  Warnings warnings;
  for (const auto& [path, text] : events) {
    try {
      event_log::LockedLog(path).append(text);
    } catch (const Error& error) {
      warnings.push_back(error.diagnostic());
    }
  }
  print_warnings(warnings);
}

void run_action(const Verb& verb, const ActionOptions& options) {
  PoolClient pool(options.pool.endpoint());
  const std::string reply = pool.post(fmt::format("/v1/jobs/{}", verb.name),
                                      protocol::encode(action_of(verb, options, pool)));
  const ActionReport report = protocol::decode_action_report(reply);
  if (verb.event != nullptr) log_events(verb, report, options.reason);

  if (options.json) {
    print_reply(reply);
  } else if (!report.changed.empty()) {
    print(fmt::format("{} {}.\n", count_of(report.changed.size(), "job"), verb.done));
  }
  Warnings skipped;
  for (const auto& job : report.skipped) skipped.push_back({{job.job}, job.reason});
  if (skipped.size() == 1) throw Error(skipped.front().where, skipped.front().message);
  print_warnings(skipped);
  if (!skipped.empty()) throw Error(fmt::format("{} were not {}", skipped.size(), verb.done));
  if (report.changed.empty()) {
    throw Error(fmt::format("found no job to {}; 'parley queue' lists them", verb.name));
  }
}

void add_action(Command& parley, const Verb& verb, const std::string& example) {
  const auto options = std::make_shared<ActionOptions>();
  Command command = parley.subcommand(verb.name, verb.help);
  if (verb.event == nullptr) {
    command.texts("WORDS", options->words, "", "Job ids, then NAME=VALUE for each attribute");
  } else {
    command.texts("JOBS", options->words, "", "12, 12.0 or schedd#12.0; or one owner");
    command.text("--reason", options->reason, "TEXT", "Why, for the job's ad and log");
  }
  command.texts("--constraint", options->constraints, "EXPR", "Only where this holds");
  command.flag("--all", options->all, "All your own jobs");
  command.flag("--json", options->json, "Print JSON");
  options->pool.add_to(command);
  command.on_run([verb, options] { run_action(verb, *options); });
  command.example(example);
}

}  // namespace

void add_job_action_commands(Command& parley) {
  add_action(parley,
             {"remove", "removed", "End jobs, and drop them from the queue", event_log::aborted},
             "parley remove 12.0 13");
  add_action(parley, {"hold", "held", "End jobs, and keep them until released", held_by_user},
             "parley hold 12 --reason 'wrong input'");
  add_action(parley, {"release", "released", "Let held jobs run", event_log::released},
             "parley release 12");
  add_action(parley, {"edit", "edited", "Set attributes of queued jobs", nullptr},
             "parley edit 12.0 RequestMemory=4096");
}

}  // namespace parley::cli
