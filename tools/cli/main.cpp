#include "tools/cli/command.h"

namespace parley::cli {
namespace {

// In the order that --help lists them.
void add_commands(Command& parley) {
  add_negotiate_command(parley);
  add_submit_command(parley);
  add_usage_command(parley);
  add_quotas_command(parley);
  add_history_command(parley);
  add_eval_command(parley);
  add_config_command(parley);
}

}  // namespace
}  // namespace parley::cli

int main(int argc, char** argv) {
  return parley::cli::run_command_line({argv + 1, argv + argc}, parley::cli::add_commands);
}
