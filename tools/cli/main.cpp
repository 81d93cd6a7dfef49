#include "tools/cli/command.h"
#include "tools/worker/supervisor.h"

int main(int argc, char** argv) {
  // Workers run this for each job. It is no command for people, so --help leaves it out.
  if (argc > 1 && argv[1] == parley::worker::kSuperviseCommand) return parley::worker::supervise();
  return parley::cli::run_command_line({argv + 1, argv + argc}, parley::cli::add_commands);
}
