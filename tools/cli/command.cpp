#include "tools/cli/command.h"

#include <cmath>
#include <map>
#include <new>

#include <CLI/CLI.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "classad/support/error.h"
#include "classad/support/numbers.h"
#include "classad/support/text.h"
#include "tools/cli/output.h"

namespace parley::cli {
namespace {

enum Status { kSuccess = 0, kFailure = 1, kWrongUsage = 2 };

// CLI11 splits an argument such as "[a, b]" into a list, but here it is an ad. A trailing NUL,
// which no real argument holds, keeps it whole.
std::string shielded(const std::string& argument) {
  return argument.starts_with('[') ? argument + '\0' : argument;
}

std::string unshielded(std::string argument) {
  if (argument.ends_with('\0')) argument.pop_back();
  return argument;
}

CLI::Option* add_value(CLI::App& app, const std::string& name, const std::string& placeholder,
                       const std::string& help, std::function<void(const std::string&)> take) {
  auto take_each = [take = std::move(take)](const CLI::results_t& arguments) {
    for (const std::string& argument : arguments) take(unshielded(argument));
    return true;
  };
  return app.add_option(name, CLI::callback_t(std::move(take_each)), help)->type_name(placeholder);
}

// The command being typed, such as "parley config get".
std::string command_path(const CLI::App& app) {
  const auto chosen = app.get_subcommands();
  return chosen.empty() ? app.get_name() : app.get_name() + " " + command_path(*chosen.front());
}

// Those who come from HTCondor type its tools' names.
std::optional<std::string_view> command_like(std::string_view word,
                                             std::span<const std::string_view> names) {
  static const std::map<std::string_view, std::string_view> kOfHtcondor{{"q", "queue"},
                                                                        {"rm", "remove"},
                                                                        {"qedit", "edit"},
                                                                        {"userprio", "usage"},
                                                                        {"reconfig", "reload"}};
  const auto known = kOfHtcondor.find(word);
  return nearest(known == kOfHtcondor.end() ? word : known->second, names);
}

// CLI11 says only that a subcommand is required, even when one was misspelt.
std::optional<std::string> unknown_command(const CLI::App& app) {
  if (const auto chosen = app.get_subcommands(); !chosen.empty()) {
    return unknown_command(*chosen.front());
  }
  std::vector<std::string_view> names;
  for (const CLI::App* command : app.get_subcommands({})) names.push_back(command->get_name());
  if (names.empty()) return std::nullopt;

  const std::string choices = fmt::format("the commands are {}", fmt::join(names, ", "));
  const std::vector<std::string> words = app.remaining();
  if (words.empty()) return "a command is needed; " + choices;
  const std::string word = unshielded(words.front());
  const auto near = command_like(word, names);
  return fmt::format("'{}' is not a command; {}", word,
                     near ? fmt::format("did you mean '{}'?", *near) : choices);
}

std::string examples_of(const CommandHelp& parley, const std::string& path) {
  std::string text = "Examples:\n";
  for (const CommandHelp* command : parley.family()) {
    if (command->path != path) continue;
    for (const std::string& line : command->examples) text += fmt::format("  {}\n", line);
  }
  return text;
}

void list_options(const CLI::App& app, CommandHelp& command) {
  for (const CLI::Option* option : app.get_options()) {
    const auto list = [&](std::string name, std::string placeholder) {
      command.options.push_back({std::move(name), std::move(placeholder), option->get_description(),
                                 option->get_required(), option->get_expected_max() > 1});
    };
    const std::string positional = option->get_name(true);
    if (option->get_positional()) list(positional, "");
    const std::string value = option->get_positional() ? positional : option->get_type_name();
    for (const std::string& name : option->get_lnames()) {
      list("--" + name, option->get_expected_max() == 0 ? "" : value);
    }
  }
  for (CommandHelp& subcommand : command.subcommands) {
    list_options(*app.get_subcommand(subcommand.name()), subcommand);
  }
}

struct Program {
  CommandHelp help{"parley", "Parley decides which jobs run on which machines, by fair share"};
  CLI::App app{help.summary, help.path};

  explicit Program(const Declare& declare) {
    app.set_version_flag("--version", "parley " PARLEY_VERSION, "Print the version and exit");
    Command parley(app, help);
    declare(parley);
  }

  void parse(std::vector<std::string> arguments) {
    if (!arguments.empty() && arguments.front() == "help") {
      arguments.erase(arguments.begin());
      arguments.emplace_back("--help");
    }
    std::vector<std::string> last_first;
    std::transform(arguments.rbegin(), arguments.rend(), std::back_inserter(last_first), shielded);
    app.parse(last_first);
  }
};

Status parse_and_run(Program& program, const std::vector<std::string>& arguments) {
  const CLI::App& app = program.app;
  try {
    program.parse(arguments);
  } catch (const CLI::CallForHelp&) {
    print(fmt::format("{}\n\n{}", trim(app.help()), examples_of(program.help, command_path(app))));
  } catch (const CLI::CallForVersion& version) {
    print(fmt::format("{}\n", version.what()));
  } catch (const CLI::ParseError& error) {
    print_message(unknown_command(app).value_or(error.what()));
    print_message(fmt::format("see '{} --help'", command_path(app)));
    return kWrongUsage;
  }
  flush_output();
  return kSuccess;
}

std::int64_t time_given(const std::string& option, const std::string& given) {
  const std::optional<std::int64_t> time = parse_time(given);
  if (!time) {
    wrong_usage(fmt::format(
        "{} takes Unix seconds or a time such as 2027-01-08T09:00:00Z, from 1970 to 9999, "
        "not '{}'",
        option, given));
  }
  return *time;
}

// The date that a bare year such as 2027, or digits such as 20270116, may be meant for.
std::optional<std::string> date_resembling(std::string_view digits) {
  if (digits.size() != 4 && digits.size() != 8) return std::nullopt;
  if (!parse_number<unsigned>(digits)) return std::nullopt;
  const std::string_view year = digits.substr(0, 4);
  if (year <= "2000" || year >= "2100") return std::nullopt;
  if (digits == year) return fmt::format("{}-01-01", year);
  std::string date = fmt::format("{}-{}-{}", year, digits.substr(4, 2), digits.substr(6));
  if (!parse_time(date)) return std::nullopt;
  return date;
}

}  // namespace

Command Command::subcommand(const std::string& name, const std::string& help) {
  app_->require_subcommand(1);
  help_->subcommands.push_back({help_->path + " " + name, help});
  return {*app_->add_subcommand(name, help)->require_subcommand(0, 0), help_->subcommands.back()};
}

void Command::flag(const std::string& name, bool& value, const std::string& help) {
  app_->add_flag(name, value, help);
}

void Command::text(const std::string& name, std::string& value, const std::string& placeholder,
                   const std::string& help, Need need) {
  add_value(*app_, name, placeholder, help, [&value](const std::string& given) {
    value = given;
  })->required(need == Need::required);
}

void Command::texts(const std::string& name, std::vector<std::string>& values,
                    const std::string& placeholder, const std::string& help, Need need) {
  add_value(*app_, name, placeholder, help,
            [&values](const std::string& given) { values.push_back(given); })
      ->expected(1, -1)
      ->allow_extra_args(!name.starts_with('-'))
      ->take_all()
      ->required(need == Need::required);
}

void Command::words(const std::string& name, std::vector<std::string>& values,
                    const std::string& placeholder, const std::string& help) {
  texts(name, values, placeholder, help);
  app_->get_option(name)->allow_extra_args();
}

void Command::number(const std::string& name, std::optional<double>& value,
                     const std::string& help) {
  add_value(*app_, name, "NUMBER", help, [name, &value](const std::string& given) {
    value = parse_number<double>(trim(given));
    if (!value || !std::isfinite(*value)) {
      wrong_usage(fmt::format("{} takes a number, not '{}'", name, given));
    }
  });
}

void Command::count(const std::string& name, unsigned& value, unsigned least, unsigned most,
                    const std::string& help) {
  add_value(*app_, name, "N", help, [name, &value, least, most](const std::string& given) {
    const auto number = parse_number<unsigned>(trim(given));
    if (!number || *number < least || *number > most) {
      wrong_usage(
          fmt::format("{} takes a whole number from {} to {}, not '{}'", name, least, most, given));
    }
    value = *number;
  });
}

void Command::time(const std::string& name, std::optional<std::int64_t>& value,
                   const std::string& help) {
  add_value(*app_, name, "TIME", help,
            [name, &value](const std::string& given) { value = time_given(name, given); });
}

void Command::period_bound(const std::string& name, std::optional<std::int64_t>& value,
                           const std::string& help) {
  add_value(*app_, name, "TIME", help, [name, &value](const std::string& given) {
    value = time_given(name, given);
    if (const auto date = date_resembling(trim(given))) {
      wrong_usage(
          fmt::format("{} {} could be a date or Unix seconds; write {} for the date, or "
                      "0{} for the seconds",
                      name, *value, *date, *value));
    }
  });
}

void Command::example(std::string line) { help_->examples.push_back(std::move(line)); }

void Command::on_run(std::function<void()> action) { app_->callback(std::move(action)); }

void wrong_usage(const std::string& message) { throw CLI::ValidationError(message); }

int run_command_line(const std::vector<std::string>& arguments, const Declare& declare) {
  try {
    Program program(declare);
    return parse_and_run(program, arguments);
  } catch (const Error& error) {
    print_message(to_string(error.diagnostic()));
  } catch (const std::bad_alloc&) {
    print_message("out of memory");
  } catch (const std::exception& error) {
    print_message(error.what());
  }
  return kFailure;
}

std::string check_command_line(const std::vector<std::string>& arguments, const Declare& declare) {
  struct Parsed {};
  Program program(declare);
  // CLI11 calls this before any command's action.
  program.app.parse_complete_callback([] { throw Parsed(); });
  try {
    program.parse(arguments);
  } catch (const Parsed&) {
  } catch (const CLI::ParseError& error) {
    throw Error(error.what());
  }
  return command_path(program.app);
}

CommandHelp describe_commands(const Declare& declare) {
  Program program(declare);
  list_options(program.app, program.help);
  return std::move(program.help);
}

}  // namespace parley::cli
