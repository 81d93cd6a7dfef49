#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "tools/package/manuals/manuals.h"

namespace parley::package {
namespace {

using cli::CommandHelp;
using cli::OptionHelp;

// What holds for every command, and so is on the first page alone.
constexpr std::string_view kCommonSections = R"(.SH ENVIRONMENT
.TP
.BR PARLEY_DIR ", " PARLEY_SERVER
The pool to use: its folder on this host, or its address elsewhere.
With neither, it is your own pool if that runs, and otherwise the system's.
.TP
.BR PARLEY_TOKEN_FILE ", " PARLEY_TOKEN
The file that holds your token, or the token itself.
.TP
.B PARLEY_CA_FILE
The PEM certificates to trust, in place of the system's.
.SH FILES
.TP
.I /etc/parley
The configuration of the systemd units parley\-server and parley\-worker.
.TP
.I /var/lib/parley
The socket and the ledger of the system's pool.
.TP
.I \(ti/.local/state/parley
Those of your own pool.
.SH EXIT STATUS
0 for success, 1 for refused input or a failed request, and 2 for wrong usage.
)";

// Roff prints the result as it was given, so that it can be pasted into a shell.
std::string roff(std::string_view text) {
  static const std::map<char, std::string_view> escapes{
      {'\\', "\\e"},  {'-', "\\-"},   {'\'', "\\(aq"}, {'"', "\\(dq"},
      {'`', "\\(ga"}, {'^', "\\(ha"}, {'~', "\\(ti"}};
  std::string result = text.starts_with('.') ? "\\&" : "";
  for (const char letter : text) {
    const auto escape = escapes.find(letter);
    result += escape == escapes.end() ? std::string_view(&letter, 1) : escape->second;
  }
  return result;
}

std::string as_typed(const OptionHelp& option) {
  if (option.positional()) {
    return fmt::format("\\fI{}\\fR{}", roff(option.name), option.repeated ? "..." : "");
  }
  if (option.placeholder.empty()) return fmt::format("\\fB{}\\fR", roff(option.name));
  return fmt::format("\\fB{}\\fR \\fI{}\\fR", roff(option.name), roff(option.placeholder));
}

std::string synopsis(const CommandHelp& command) {
  std::string text = fmt::format(".SH SYNOPSIS\n.B {}\n[\\fIOPTION\\fR]...\n", roff(command.path));
  for (const OptionHelp& option : command.options) {
    if (option.required) {
      text += as_typed(option) + "\n";
    } else if (option.positional()) {
      text += fmt::format("[{}]\n", as_typed(option));
    }
  }
  return command.subcommands.empty() ? text : text + "\\fICOMMAND\\fR\n";
}

std::string commands_section(const CommandHelp& command) {
  std::string text = command.subcommands.empty() ? "" : ".SH COMMANDS\n";
  for (const CommandHelp& subcommand : command.subcommands) {
    text += fmt::format(".TP\n.BR {} (1)\n{}.\n", roff(page_name(subcommand)),
                        roff(subcommand.summary));
  }
  return text;
}

std::string options_section(const CommandHelp& command) {
  std::string text = ".SH OPTIONS\n";
  for (const OptionHelp& option : command.options) {
    text += fmt::format(".TP\n{}\n{}.\n", as_typed(option), roff(option.help));
  }
  return text;
}

std::string examples_section(const CommandHelp& command) {
  std::string text = ".SH EXAMPLES\n";
  for (const std::string& line : command.examples) text += fmt::format(".HP\n.B {}\n", roff(line));
  return text;
}

}  // namespace

std::string page_name(const CommandHelp& command) {
  std::string name = command.path;
  std::ranges::replace(name, ' ', '-');
  return name;
}

std::string man_page(const CommandHelp& command) {
  const bool is_first = command.path == command.name();
  // Neither hyphenated nor justified, since either would spoil a command line.
  return fmt::format(
      ".TH {0} 1 \"\" \"Parley {1}\" \"Parley Manual\"\n.nh\n.ad l\n.SH NAME\n{0} \\- {2}\n"
      "{3}{4}{5}{6}{7}.SH SEE ALSO\n{8}"
      "The manual starts at \\fIshare/doc/parley/README.md\\fR, under /usr or wherever Parley is "
      "installed.\n",
      roff(page_name(command)), PARLEY_VERSION, roff(command.summary), synopsis(command),
      commands_section(command), options_section(command), examples_section(command),
      is_first ? kCommonSections : "", is_first ? "" : ".BR parley (1).\n");
}

}  // namespace parley::package
