#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

#include "tools/package/manuals/manuals.h"

namespace parley::package {
namespace {

using cli::CommandHelp;
using cli::OptionHelp;

// All but the first function, which says what each command has.
constexpr std::string_view kBashDriver = R"(
_parley() {
  local typed=$2 previous=$3 path=parley word commands options
  local -A values
  _parley_describe "$path"
  for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    [[ " $commands " == *" $word "* ]] || continue
    path+=" $word"
    _parley_describe "$path"
  done
  [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}

  local offer=${commands:-${values[positional]-}}
  [[ $typed != -* ]] || offer=$options
  [[ $previous != --* ]] || offer=${values[$previous]-$offer}
  COMPREPLY=()
  case $offer in
    FILE) compopt -o default ;;
    FOLDER) compopt -o dirnames ;;
    *) mapfile -t COMPREPLY < <(compgen -W "$offer" -- "$typed") ;;
  esac
}

complete -F _parley parley
)";

// "FILE", "FOLDER", the choices with spaces between, or nothing for a value that cannot be guessed.
std::string values_of(const OptionHelp& option) {
  const std::string& kind = option.positional() ? option.name : option.placeholder;
  if (kind == "FILE" || kind == "FOLDER") return kind;
  return kind.find('|') == std::string::npos ? "" : boost::replace_all_copy(kind, "|", " ");
}

std::string shell_word(const std::string& text) {
  return fmt::format("'{}'", boost::replace_all_copy(text, "'", "'\\''"));
}

std::string bash_case(const CommandHelp& command) {
  std::string commands;
  for (const CommandHelp& subcommand : command.subcommands) commands += " " + subcommand.name();
  std::string options;
  std::string values;
  for (const OptionHelp& option : command.options) {
    const std::string offer = shell_word(values_of(option));
    if (option.positional()) {
      values += fmt::format(" [positional]={}", offer);
      continue;
    }
    options += " " + option.name;
    if (!option.placeholder.empty()) values += fmt::format(" [{}]={}", option.name, offer);
  }
  return fmt::format("    '{}')\n      commands='{}'\n      options='{}'\n      values=({} ) ;;\n",
                     command.path, commands, options, values);
}

// These have meanings in what zsh's _arguments reads.
std::string zsh_text(std::string text) {
  for (const std::string mark : {"\\", "[", "]", ":"}) boost::replace_all(text, mark, "\\" + mark);
  return text;
}

std::string zsh_action(const OptionHelp& option) {
  const std::string values = values_of(option);
  if (values == "FILE") return "_files";
  if (values == "FOLDER") return "_files -/";
  return values.empty() ? " " : fmt::format("({})", values);
}

std::string zsh_specification(const OptionHelp& option) {
  const std::string repeated = option.repeated ? "*" : "";
  const std::string help = zsh_text(option.help);
  if (option.positional()) return fmt::format("{}:{}:{}", repeated, help, zsh_action(option));
  if (option.placeholder.empty()) return fmt::format("{}[{}]", option.name, help);
  return fmt::format("{}{}=[{}]:{}:{}", repeated, option.name, help, zsh_text(option.placeholder),
                     zsh_action(option));
}

std::string zsh_function(const CommandHelp& command) {
  std::string arguments = "_arguments";
  for (const OptionHelp& option : command.options) {
    arguments += " \\\n    " + shell_word(zsh_specification(option));
  }
  const std::string name = command.path == command.name() ? "parley_main" : page_name(command);
  if (command.subcommands.empty()) return fmt::format("_{}() {{\n  {}\n}}\n\n", name, arguments);

  std::string commands;
  for (const CommandHelp& subcommand : command.subcommands) {
    commands += fmt::format("    {}\n", shell_word(subcommand.name() + ":" + subcommand.summary));
  }
  return fmt::format(R"(_{0}() {{
  local context state state_descr line
  local -A opt_args
  local -a subcommands=(
{1}  )
  {2} \
    ':command:->command' '*::argument:->argument' && return
  case $state in
    command) _describe command subcommands ;;
    argument) (($+functions[_{3}-$line[1]])) && _{3}-$line[1] ;;
  esac
}}

)",
                     name, commands, arguments, page_name(command));
}

}  // namespace

std::string bash_completion(const CommandHelp& parley) {
  std::string cases;
  for (const CommandHelp* command : parley.family()) cases += bash_case(*command);
  return fmt::format(
      "# shellcheck shell=bash\n_parley_describe() {{\n  case $1 in\n{}  esac\n}}\n{}", cases,
      kBashDriver);
}

std::string zsh_completion(const CommandHelp& parley) {
  std::string text = "#compdef parley\n\n";
  for (const CommandHelp* command : parley.family()) text += zsh_function(*command);
  return text + "_parley_main \"$@\"\n";
}

}  // namespace parley::package
