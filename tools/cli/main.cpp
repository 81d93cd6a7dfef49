#include "tools/cli/command.h"

namespace parley::cli {
namespace {

// In the order that --help lists them.
void add_commands([[maybe_unused]] Command& parley) {
  // One line a command.
}

}  // namespace
}  // namespace parley::cli

int main(int argc, char** argv) {
  return parley::cli::run_command_line({argv + 1, argv + argc}, parley::cli::add_commands);
}
