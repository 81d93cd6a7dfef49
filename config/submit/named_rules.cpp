#include <array>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "classad/literals.h"
#include "classad/support/text.h"
#include "config/macro/syntax.h"
#include "config/submit/rules.h"

namespace parley::submit {
namespace {

using config::is_among;

constexpr std::string_view kNoTransfer =
    "Parley transfers no files; the job uses its folder on the shared file system";
constexpr std::string_view kNoContainers =
    "Parley runs no containers, so the job runs as a plain process";
constexpr std::string_view kNoPolicy = "Parley does not act on this; the job runs once, to its end";
constexpr std::string_view kNoMail = "Parley sends no mail; use parley wait, or a log";
constexpr std::string_view kNoEffect = "this has no effect in Parley";

enum class Kind { text, expression, integer, truth, choice };

// A command that becomes one attribute.
struct PlainCommand {
  std::string_view name;
  std::string_view attribute;  // none, if empty
  Kind kind;
  std::string_view warning;   // none, if Parley honours it
  std::string_view harmless;  // values that ask for what Parley does anyway
  std::string_view choices;   // the other values of a choice
};

constexpr auto kPlainCommands = std::to_array<PlainCommand>({
    {"description", "JobDescription", Kind::text},
    {"batch_id", "JobBatchId", Kind::text},
    {"project_name", "ProjectName", Kind::text},
    {"job_max_vacate_time", "JobMaxVacateTime", Kind::expression},
    {"job_lease_duration", "JobLeaseDuration", Kind::expression},
    // A job reads and writes its files in place, which is all that streaming asks.
    {"stream_input", "StreamIn", Kind::truth},
    {"stream_output", "StreamOut", Kind::truth},
    {"stream_error", "StreamErr", Kind::truth},

    {"should_transfer_files", "ShouldTransferFiles", Kind::choice, kNoTransfer,
     "no false if_needed", "yes true"},
    {"when_to_transfer_output", "WhenToTransferOutput", Kind::choice, kNoTransfer, "",
     "on_exit on_exit_or_evict on_success"},
    {"transfer_executable", "TransferExecutable", Kind::truth, kNoTransfer, "false no"},
    {"transfer_input_files", "TransferInput", Kind::text, kNoTransfer},
    {"transfer_output_files", "TransferOutput", Kind::text, kNoTransfer},
    {"docker_image", "DockerImage", Kind::text, kNoContainers},
    {"container_image", "ContainerImage", Kind::text, kNoContainers},
    {"notification", "", Kind::choice, kNoMail, "never", "always complete start error"},
    {"notify_user", "NotifyUser", Kind::text, kNoMail},
    {"periodic_hold", "PeriodicHold", Kind::expression, kNoPolicy, "false"},
    {"periodic_hold_reason", "PeriodicHoldReason", Kind::expression, kNoPolicy},
    {"periodic_hold_subcode", "PeriodicHoldSubCode", Kind::expression, kNoPolicy},
    {"periodic_release", "PeriodicRelease", Kind::expression, kNoPolicy, "false"},
    {"periodic_remove", "PeriodicRemove", Kind::expression, kNoPolicy, "false"},
    {"periodic_vacate", "PeriodicVacate", Kind::expression, kNoPolicy, "false"},
    {"on_exit_hold", "OnExitHold", Kind::expression, kNoPolicy, "false"},
    {"on_exit_hold_reason", "OnExitHoldReason", Kind::expression, kNoPolicy},
    {"on_exit_hold_subcode", "OnExitHoldSubCode", Kind::expression, kNoPolicy},
    {"on_exit_remove", "OnExitRemove", Kind::expression, kNoPolicy, "true"},
    {"leave_in_queue", "LeaveJobInQueue", Kind::expression, kNoPolicy, "false"},
    {"max_retries", "JobMaxRetries", Kind::integer, kNoPolicy, "0"},
    {"success_exit_code", "JobSuccessExitCode", Kind::integer, kNoPolicy, "0"},
    {"checkpoint_exit_code", "SuccessCheckpointExitCode", Kind::integer, kNoPolicy},
    {"allowed_job_duration", "AllowedJobDuration", Kind::expression, kNoPolicy},
    {"allowed_execute_duration", "AllowedExecuteDuration", Kind::expression, kNoPolicy},
});

// Commands that leave no attribute. With the value false, they pass without a word.
struct UnhonouredCommands {
  bool refused;  // where running the job regardless could do harm
  std::string_view reason;
  std::string_view names;
};

constexpr auto kUnhonouredCommands = std::to_array<UnhonouredCommands>({
    {true, "Parley cannot delay or repeat a job; remove this, and submit when the job is due",
     "deferral_time cron_minute cron_hour cron_day_of_month cron_month cron_day_of_week"},
    {true, "Parley would run the job regardless; remove this, or the job", "noop_job"},
    {true, "Parley cannot encrypt a job's folder; remove this if the job may run without",
     "encrypt_execute_directory"},
    {false, kNoTransfer,
     "transfer_input transfer_output transfer_error transfer_output_remaps transfer_plugins "
     "transfer_checkpoint_files checkpoint_destination output_destination output_directory "
     "preserve_relative_paths public_input_files common_input_files max_transfer_input_mb "
     "max_transfer_output_mb encrypt_input_files encrypt_output_files dont_encrypt_input_files "
     "dont_encrypt_output_files copy_to_spool skip_if_dataflow manifest manifest_dir"},
    {false, kNoContainers,
     "docker_network_type docker_pull_policy docker_override_entrypoint docker_send_credentials "
     "container_service_names container_target_dir container_is_common transfer_container "
     "mount_under_scratch"},
    {false, kNoMail, "email_attributes"},
    {false, kNoPolicy,
     "retry_until retry_request_memory retry_request_memory_max retry_request_memory_increase "
     "on_evict_checks next_job_start_delay"},
    {false, "Parley hands no credentials to a job",
     "x509userproxy use_x509userproxy use_scitokens scitokens_file use_oauth_services "
     "delegate_job_gsi_credentials_lifetime"},
    {false, "Parley queues every job at once; to bound those that run, use concurrency_limits",
     "max_materialize max_idle materialize_max_idle"},
    {false, "Parley ends a job with kill_sig, and then waits for job_max_vacate_time",
     "remove_kill_sig hold_kill_sig kill_sig_timeout want_graceful_removal"},
    {false, kNoEffect,
     "machine_count node_count grid_resource jar_files java_vm_args java_vm_arguments vm_type "
     "vm_memory image_size disk_usage memory_usage core_size coresize stack_size cuda_version "
     "keep_claim_idle job_machine_attrs job_machine_attrs_history_length match_list_length "
     "job_ad_information_attrs log_xml ulog_execute_attrs dagman_log submit_event_notes jobset "
     "remote_initialdir run_as_owner load_profile primary_unix_group want_io_proxy "
     "want_job_networking starter_debug starter_log erase_output_and_error_on_restart "
     "deferral_window deferral_prep_time cron_window cron_prep_time"},
});

classad::Expr plain_value(Draft& draft, const Setting& setting, Kind kind) {
  using classad::Value;
  if (kind == Kind::expression) return draft.expression(setting);
  if (kind == Kind::integer) return classad::Expr(Value::integer(draft.integer(setting)));
  if (kind == Kind::truth) return classad::Expr(Value::boolean(draft.truth(setting)));
  return classad::Expr(Value::string(setting.text));
}

void set_plain(Draft& draft, const PlainCommand& command) {
  const auto setting = draft.command({command.name, command.attribute});
  if (!setting) return;
  const bool harmless = is_among(setting->text, command.harmless);
  if (command.kind == Kind::choice && !harmless && !is_among(setting->text, command.choices)) {
    const std::string all = fmt::format("{} {}", command.harmless, command.choices);
    setting->refuse(fmt::format("give one of {}", fmt::join(split_list(all), ", ")));
  }
  if (!command.attribute.empty()) {
    draft.set(command.attribute, plain_value(draft, *setting, command.kind));
  }
  if (!command.warning.empty() && !harmless) draft.warn(*setting, command.warning);
}

// +Attr reaches the attributes of commands that Parley does not honour.
std::string_view attribute_warning(std::string_view attribute) {
  for (const PlainCommand& command : kPlainCommands) {
    if (equal_ignoring_case(attribute, command.attribute)) return command.warning;
  }
  return is_among(attribute, "SingularityImage") ? kNoContainers : "";
}

std::optional<config::Wanted> type_of_attribute(std::string_view attribute) {
  using enum config::Wanted;
  if (is_among(attribute, "Requirements Rank RequireGPUs")) return expression;
  if (is_among(attribute,
               "RequestCpus RequestMemory RequestDisk RequestGPUs JobPrio MaxJobRetirementTime"))
    return number;
  if (is_among(attribute, "NiceUser")) return truth;
  if (is_among(attribute,
               "AccountingGroup AcctGroup AcctGroupUser ConcurrencyLimits PriorityClass "
               "ProjectName JobBatchName")) {
    return text;
  }
  return std::nullopt;
}

}  // namespace

bool is_identifier(std::string_view text) {
  return config::is_macro_name(text) && !classad::is_digit(text.front()) &&
         text.find_first_of("./") == std::string_view::npos;
}

NamedRule attribute_rule(std::string_view name) {
  constexpr std::string_view kPrefix = "MY.";
  if (!starts_with_ignoring_case(name, kPrefix)) return {};
  const std::string attribute(name.substr(kPrefix.size()));
  const bool is_reserved =
      is_among(attribute, "MyType ClusterId ProcId GlobalJobId Owner User QDate");
  const std::optional<config::Wanted> wanted = type_of_attribute(attribute);
  return [=, macro = std::string(name), warning = attribute_warning(attribute)](Draft& draft) {
    const auto setting = draft.macro(macro);
    if (!setting) return;
    if (!is_identifier(attribute) || attribute.size() > classad::kLongestName) {
      setting->refuse("name an attribute with up to 1,024 letters, digits and '_', a letter first");
    }
    if (is_reserved) return draft.warn(*setting, "Parley sets this itself, so the line is ignored");
    if (!warning.empty()) draft.warn(*setting, warning);
    if (setting->text.empty()) return draft.set(attribute, classad::Expr());
    draft.set(attribute, wanted ? draft.expression(*setting, *wanted) : draft.expression(*setting));
  };
}

NamedRule listed_rule(std::string_view name) {
  for (const PlainCommand& command : kPlainCommands) {
    if (equal_ignoring_case(name, command.name) || equal_ignoring_case(name, command.attribute)) {
      return [&command](Draft& draft) { set_plain(draft, command); };
    }
  }
  for (const UnhonouredCommands& commands : kUnhonouredCommands) {
    if (!is_among(name, commands.names)) continue;
    return [&commands, macro = std::string(name)](Draft& draft) {
      const auto setting = draft.command({macro});
      if (!setting || is_among(setting->text, "false no")) return;
      if (commands.refused) setting->refuse(commands.reason);
      draft.warn(*setting, commands.reason);
    };
  }
  return {};
}

std::vector<std::string_view> listed_commands() {
  std::vector<std::string_view> names;
  names.reserve(kPlainCommands.size());
  for (const PlainCommand& command : kPlainCommands) names.push_back(command.name);
  for (const UnhonouredCommands& commands : kUnhonouredCommands) {
    for (const std::string_view name : split_list(commands.names)) names.push_back(name);
  }
  return names;
}

}  // namespace parley::submit
