#include "tools/cli/command.h"

namespace parley::cli {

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
  add_shadow_command(parley);
  add_dashboard_command(parley);
  add_worker_command(parley);
  add_advertise_command(parley);
  add_machine_commands(parley);
  add_rebalance_command(parley);
  add_admin_commands(parley);
  add_backup_command(parley);
  add_usage_command(parley);
  add_quotas_command(parley);
  add_history_command(parley);
  add_eval_command(parley);
  add_config_command(parley);

  parley.example("parley negotiate --config pool.conf --machines machines.ads --jobs jobs.ads");
  parley.example("parley serve --local");
  parley.example("parley submit job.sub");
}

}  // namespace parley::cli
