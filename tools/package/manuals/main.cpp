// The build runs this to write the man pages and the shells' completions into a folder.
#include <filesystem>
#include <fstream>

#include "tools/cli/command.h"
#include "tools/cli/output.h"
#include "tools/package/manuals/manuals.h"

namespace parley::package {
namespace {

namespace fs = std::filesystem;

void write_file(const fs::path& path, const std::string& text) {
  fs::create_directories(path.parent_path());
  std::ofstream file(path);
  if (!(file << text << std::flush)) throw Error({path}, "cannot be written");
}

void write_manuals(const fs::path& folder) {
  const cli::CommandHelp parley = cli::describe_commands(cli::add_commands);
  fs::remove_all(folder / "man1");  // It may have the page of a command that is gone.
  for (const cli::CommandHelp* command : parley.family()) {
    write_file(folder / "man1" / (page_name(*command) + ".1"), man_page(*command));
  }
  write_file(folder / "bash/parley", bash_completion(parley));
  write_file(folder / "zsh/_parley", zsh_completion(parley));
}

}  // namespace
}  // namespace parley::package

int main(int argc, char** argv) {
  try {
    if (argc != 2) throw parley::Error("name the folder to write to");
    parley::package::write_manuals(argv[1]);
    return 0;
  } catch (const std::exception& error) {
    parley::cli::print_message(error.what());
    return 1;
  }
}
