#pragma once

#include <list>
#include <string>
#include <vector>

namespace parley::cli {

struct OptionHelp {
  std::string name;         // "--config", or "FILE" for a positional argument
  std::string placeholder;  // for its value; empty for a flag or a positional argument
  std::string help;
  bool required = false;
  bool repeated = false;

  bool positional() const { return !name.starts_with('-'); }
};

// What a command says of itself. The man pages and the shells' completions are made from it.
struct CommandHelp {
  std::string path;  // "parley config get"
  std::string summary;
  std::vector<OptionHelp> options;
  std::vector<std::string> examples;
  std::list<CommandHelp> subcommands;  // a list, so that one stays put while more are declared

  std::string name() const { return path.substr(path.rfind(' ') + 1); }

  // This command and all below it, in the order of --help.
  std::vector<const CommandHelp*> family() const {
    std::vector<const CommandHelp*> all{this};
    for (const CommandHelp& subcommand : subcommands) {
      for (const CommandHelp* member : subcommand.family()) all.push_back(member);
    }
    return all;
  }
};

}  // namespace parley::cli
