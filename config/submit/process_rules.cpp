#include <algorithm>
#include <array>
#include <csignal>

#include <fmt/format.h>
#include <fnmatch.h>

#include "classad/forms.h"
#include "classad/support/text.h"
#include "config/macro/syntax.h"
#include "config/submit/environment.h"
#include "config/submit/rules.h"
#include "config/submit/words.h"

namespace parley::submit {
namespace {

using config::PathKind;

constexpr std::string_view kNoFile = "/dev/null";

void set_universe(Draft& draft) {
  constexpr std::int64_t kVanilla = 5;
  draft.set_integer("JobUniverse", kVanilla);
  const auto universe = draft.command({"universe"});
  const std::string name = universe ? to_lower(universe->text) : "vanilla";
  if (name == "docker" || name == "container") {
    draft.warn(*universe, "Parley runs no containers, so the job runs as a plain process");
  } else if (name == "local" || name == "scheduler") {
    draft.warn(*universe, "Parley has only vanilla, so the job waits for a worker like any other");
  } else if (name != "vanilla" && name != "5") {
    universe->refuse("Parley cannot run such jobs; write vanilla, or leave the line out");
  }
}

void set_executable(Draft& draft) {
  if (draft.command({"shell"})) return draft.set_text("Cmd", "/bin/sh");
  const auto executable = draft.command({"executable"});
  if (!executable) {
    throw Error(draft.queued_at(),
                "the job has no executable; write executable = PATH above queue");
  }
  // As in HTCondor, initialdir has no bearing on this.
  const std::string path = path_from(draft.context().working_folder, executable->text);
  if (draft.kind_of(path) != PathKind::file) {
    draft.warn(*executable, fmt::format("there is no file {}; the job cannot start without it",
                                        config::excerpt(path)));
  }
  draft.set_text("Cmd", path);
}

// The text of +Arguments or +Args, which HTCondor would run the job with.
std::optional<Setting> forced_arguments(Draft& draft, std::string_view name) {
  std::optional<Setting> setting = draft.command({name});
  if (!setting) return std::nullopt;
  const classad::Expr expr = draft.expression(*setting);
  if (expr.literal() == nullptr || !expr.literal()->is(classad::Type::string)) {
    setting->refuse("give a string in double quotes, or use the arguments command");
  }
  setting->text = expr.literal()->as_string();
  return setting;
}

Words job_arguments(Draft& draft) {
  if (const auto shell = draft.command({"shell"})) return {"-c", shell->text};
  if (const auto text = forced_arguments(draft, "MY.Arguments"))
    return text->read_with(quoted_words);
  if (const auto text = forced_arguments(draft, "MY.Args")) {
    const std::vector<std::string_view> words = split_list(text->text, " \t");
    return {words.begin(), words.end()};
  }
  const auto arguments = draft.command({"arguments", "args", "arguments2"});
  return arguments ? arguments->read_with(split_arguments) : Words();
}

void set_arguments(Draft& draft) {
  const Words words = job_arguments(draft);
  draft.spend(words.size() * sizeof(classad::Expr));
  classad::List list;
  list.elements.reserve(words.size());
  for (const std::string& word : words) list.elements.emplace_back(classad::Value::string(word));
  draft.set("Argv", classad::Expr(std::move(list)));
}

// A name must match one of the patterns, if there are any, and none that starts with '!'.
bool is_imported(const std::string& name, const Words& patterns) {
  bool has_wanted = false;
  bool is_wanted = false;
  for (const std::string& pattern : patterns) {
    const bool excludes = pattern.starts_with('!');
    const bool matches = fnmatch(&pattern[excludes ? 1 : 0], name.c_str(), FNM_CASEFOLD) == 0;
    if (excludes && matches) return false;
    has_wanted = has_wanted || !excludes;
    is_wanted = is_wanted || matches;
  }
  return is_wanted || !has_wanted;
}

void import_variables(Draft& draft, const Setting& getenv, Variables& variables) {
  const std::string word = to_lower(getenv.text);
  if (word == "false" || word == "no" || word == "0") return;
  constexpr std::array<std::string_view, 2> kTruths{"true", "false"};
  if (const auto meant = nearest(word, kTruths); meant && meant != word) {
    draft.warn(getenv, fmt::format("this is read as a variable's name; did you mean {}?", *meant));
  }
  Words patterns;
  if (word != "true" && word != "yes" && word != "1") {
    for (const std::string_view part : split_list(getenv.text, ",; \t"))
      patterns.emplace_back(part);
  }
  for (const auto& [name, value] : draft.host().whole_environment()) {
    if (!is_imported(name, patterns) || variables.contains(name)) continue;
    if (value.find_first_of("\r\n") == std::string::npos) {
      draft.spend(name.size() + value.size());
      variables.emplace(name, value);
    } else {
      draft.warn(getenv, "variables that hold a line break are left out");
    }
  }
}

void set_environment(Draft& draft) {
  const auto given = draft.command({"environment", "env", "environment2"});
  Variables variables = given ? given->read_with(parse_environment_command) : Variables();
  if (const auto getenv = draft.command({"getenv", "get_env"})) {
    import_variables(draft, *getenv, variables);
  }
  draft.set_text("Environment", format_environment(variables));
}

std::string initial_folder(Draft& draft) {
  const auto given = draft.command({"initialdir", "initial_dir", "iwd", "job_iwd"});
  if (!given) return draft.context().working_folder;
  std::string folder = path_from(draft.context().working_folder, given->text);
  if (draft.kind_of(folder) != PathKind::folder) given->refuse("no such folder; create it first");
  return folder;
}

void set_initial_folder(Draft& draft) { draft.set_text("Iwd", initial_folder(draft)); }

void set_input(Draft& draft) {
  const auto input = draft.command({"input", "stdin"});
  if (input && draft.kind_of(path_from(initial_folder(draft), input->text)) != PathKind::file) {
    draft.warn(*input, "no such file; the job cannot start without it");
  }
  draft.set_text("In", input ? input->text : kNoFile);
}

void check_written_path(Draft& draft, const Setting& file) {
  if (file.unquoted() != file.text)
    draft.warn(file, "the quotes are part of the name; remove them");
  const std::size_t slash = file.text.rfind('/');
  if (slash == std::string::npos) return;
  const std::string folder = path_from(initial_folder(draft), file.text.substr(0, slash + 1));
  if (draft.kind_of(folder) != PathKind::folder) {
    draft.warn(file, "its folder does not exist; create it before the job starts");
  }
}

void set_written_file(Draft& draft, std::string_view name, const std::optional<Setting>& file) {
  if (file) check_written_path(draft, *file);
  draft.set_text(name, file ? file->text : kNoFile);
}

void set_output(Draft& draft) {
  set_written_file(draft, "Out", draft.command({"output", "stdout"}));
}
void set_error(Draft& draft) { set_written_file(draft, "Err", draft.command({"error", "stderr"})); }

void set_log(Draft& draft) {
  const auto log = draft.command({"log", "UserLog"});
  if (!log) return;
  check_written_path(draft, *log);
  draft.set_text("UserLog", path_from(initial_folder(draft), log->text));
}

void set_kill_signal(Draft& draft) {
  static constexpr auto kSignals = std::to_array<std::pair<std::string_view, int>>({
      {"SIGHUP", SIGHUP},   {"SIGINT", SIGINT},   {"SIGQUIT", SIGQUIT},   {"SIGILL", SIGILL},
      {"SIGTRAP", SIGTRAP}, {"SIGABRT", SIGABRT}, {"SIGBUS", SIGBUS},     {"SIGFPE", SIGFPE},
      {"SIGKILL", SIGKILL}, {"SIGUSR1", SIGUSR1}, {"SIGSEGV", SIGSEGV},   {"SIGUSR2", SIGUSR2},
      {"SIGPIPE", SIGPIPE}, {"SIGALRM", SIGALRM}, {"SIGTERM", SIGTERM},   {"SIGCHLD", SIGCHLD},
      {"SIGCONT", SIGCONT}, {"SIGSTOP", SIGSTOP}, {"SIGTSTP", SIGTSTP},   {"SIGTTIN", SIGTTIN},
      {"SIGTTOU", SIGTTOU}, {"SIGXCPU", SIGXCPU}, {"SIGWINCH", SIGWINCH},
  });
  const auto signal = draft.command({"kill_sig", "KillSig"});
  if (!signal) return;
  for (const auto& [name, number] : kSignals) {
    if (equal_ignoring_case(signal->text, name) ||
        equal_ignoring_case(signal->text, name.substr(3)) ||
        signal->text == std::to_string(number)) {
      return draft.set_text("KillSig", name);
    }
  }
  signal->refuse("give a signal's name or number, such as SIGTERM");
}

}  // namespace

std::span<const Rule> process_rules() {
  static constexpr auto kRules = std::to_array<Rule>({
      {"universe", set_universe},
      {"executable shell", set_executable},
      {"arguments args", set_arguments},
      {"environment env getenv", set_environment},
      {"initialdir initial_dir", set_initial_folder},
      {"input stdin", set_input},
      {"output stdout", set_output},
      {"error stderr", set_error},
      {"log", set_log},
      {"kill_sig", set_kill_signal},
  });
  return kRules;
}

}  // namespace parley::submit
