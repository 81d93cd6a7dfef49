#include "tools/cli/command.h"
#include "tools/worker/supervisor.h"

namespace parley::cli {
namespace {

// In the order that --help lists them.
void add_commands(Command& parley) {
  add_negotiate_command(parley);
  add_simulate_command(parley);
  add_submit_command(parley);
  add_queue_command(parley);
  add_why_command(parley);
  add_status_command(parley);
  add_wait_command(parley);
  add_job_action_commands(parley);
  add_reserve_command(parley);
  add_serve_command(parley);
  add_dashboard_command(parley);
  add_worker_command(parley);
  add_advertise_command(parley);
  add_machine_commands(parley);
  add_rebalance_command(parley);
  add_admin_commands(parley);
  add_usage_command(parley);
  add_quotas_command(parley);
  add_history_command(parley);
  add_eval_command(parley);
  add_config_command(parley);
}

}  // namespace
}  // namespace parley::cli

int main(int argc, char** argv) {
  // Workers run this for each job. It is no command for people, so --help leaves it out.
  if (argc > 1 && argv[1] == parley::worker::kSuperviseCommand) return parley::worker::supervise();
  return parley::cli::run_command_line({argv + 1, argv + argc}, parley::cli::add_commands);
}
