#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "tools/cli/command_help.h"

namespace CLI {
class App;
}

namespace parley::cli {

enum class Need { optional, required };

// A command or subcommand being declared. It keeps CLI11's header in one file. Names are "--flag"
// or, for a positional argument, "WORD"; the variables must outlive the run.
class Command {
 public:
  Command(CLI::App& app, CommandHelp& help) : app_(&app), help_(&help) {}

  Command subcommand(const std::string& name, const std::string& help);

  void flag(const std::string& name, bool& value, const std::string& help);
  void text(const std::string& name, std::string& value, const std::string& placeholder,
            const std::string& help, Need need = Need::optional);
  void texts(const std::string& name, std::vector<std::string>& values,
             const std::string& placeholder, const std::string& help, Need need = Need::optional);
  // An option that takes all the words up to the next option.
  void words(const std::string& name, std::vector<std::string>& values,
             const std::string& placeholder, const std::string& help);
  // Any finite number.
  void number(const std::string& name, std::optional<double>& value, const std::string& help);
  void count(const std::string& name, unsigned& value, unsigned least, unsigned most,
             const std::string& help);
  // Unix seconds or ISO 8601.
  void time(const std::string& name, std::optional<std::int64_t>& value, const std::string& help);
  // The same, but it refuses digits that could be a date or a year.
  void period_bound(const std::string& name, std::optional<std::int64_t>& value,
                    const std::string& help);

  // A whole command line, for --help and the man page. Every command needs at least one.
  void example(std::string line);

  // An Error from the action ends the program with status 1.
  void on_run(std::function<void()> action);

 private:
  CLI::App* app_;
  CommandHelp* help_;
};

// Ends the program with status 2.
[[noreturn]] void wrong_usage(const std::string& message);

using Declare = std::function<void(Command& parley)>;

// Runs the program whose commands `declare` adds, reports any failure, and returns the exit status.
int run_command_line(const std::vector<std::string>& arguments, const Declare& declare);
// Parses the arguments and runs nothing. Returns the command that they name, such as "parley config
// get", and throws Error if they are wrong.
std::string check_command_line(const std::vector<std::string>& arguments, const Declare& declare);
CommandHelp describe_commands(const Declare& declare);

// All those below.
void add_commands(Command& parley);

// One file each.
void add_admin_commands(Command& parley);
void add_advertise_command(Command& parley);
void add_backup_command(Command& parley);
void add_config_command(Command& parley);
void add_dashboard_command(Command& parley);
void add_eval_command(Command& parley);
void add_history_command(Command& parley);
void add_job_action_commands(Command& parley);
void add_machine_commands(Command& parley);
void add_negotiate_command(Command& parley);
void add_queue_command(Command& parley);
void add_quotas_command(Command& parley);
void add_rebalance_command(Command& parley);
void add_reserve_command(Command& parley);
void add_serve_command(Command& parley);
void add_shadow_command(Command& parley);
void add_simulate_command(Command& parley);
void add_status_command(Command& parley);
void add_submit_command(Command& parley);
void add_usage_command(Command& parley);
void add_wait_command(Command& parley);
void add_why_command(Command& parley);
void add_worker_command(Command& parley);

}  // namespace parley::cli
