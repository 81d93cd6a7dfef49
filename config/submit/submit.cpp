#include "config/submit/submit.h"

#include <algorithm>
#include <tuple>

#include <fmt/format.h>

#include "classad/support/text.h"
#include "config/macro/interpreter.h"
#include "config/macro/syntax.h"
#include "config/submit/cluster.h"

namespace parley::submit {
namespace {

using config::Line;
using config::Separator;
using config::Statement;

std::vector<std::string_view> all_commands() {
  std::vector<std::string_view> names = listed_commands();
  names.emplace_back("requirements");
  for (const std::span<const Rule> rules :
       {booking_rules(), process_rules(), scheduling_rules(), request_rules(), placement_rules()}) {
    for (const Rule& rule : rules) {
      for (const std::string_view name : split_list(rule.commands)) names.push_back(name);
    }
  }
  return names;
}

std::string why_unread(const std::string& name, std::span<const std::string_view> commands) {
  const std::string lower = to_lower(name);
  const std::optional<std::string_view> meant = nearest(lower, commands);
  if (meant == lower) return name + " has no effect, since another command stands in its place";
  // Any short name is close to some command.
  if (meant && name.size() > 2) {
    return fmt::format("{} is not a command, and nothing uses it; did you mean {}?", name, *meant);
  }
  return fmt::format(
      "{0} is not a command, and nothing uses $({0}); for an attribute of the job, "
      "write +{0}",
      name);
}

bool is_directive(const Statement& statement) {
  const std::string word = to_lower(statement.word);
  return statement.separator == Separator::colon &&
         (word == "include" || word == "error" || word == "warning");
}

// A '#' that starts a word outside quotes.
bool has_trailing_comment(std::string_view text) {
  bool quoted = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    quoted = quoted != (text[at] == '"');
    if (!quoted && text[at] == '#' && at > 0 && is_space(text[at - 1])) return true;
  }
  return false;
}

// One submit file, from its first line to its jobs.
class SubmitDialect final : public config::Dialect {
 public:
  SubmitDialect(const File& file, const Context& context)
      : file_(&file),
        host_(context),
        macros_(context, file.path),
        expander_(macros_.table(), host_),
        queues_(expander_, warnings_),
        cluster_(context, host_, macros_, warnings_) {
    for (const std::string& text : context.overrides) add_override(text);
  }

  Submission read() {
    config::Interpreter interpreter(macros_.table(), host_, warnings_, this);
    if (file_->text) {
      interpreter.read_text(*file_->text, file_->path);
    } else if (!interpreter.read_file(file_->path, {})) {
      throw Error({file_->path}, "no such submit file; check the name");
    }
    if (!has_queue_) {
      add_jobs({{file_->path}});
      warnings_.push_back({{file_->path}, "there is no queue statement, so one job is made"});
    }
    std::vector<classad::Ad> jobs = cluster_.take_jobs();
    if (jobs.empty()) {
      warnings_.push_back({{file_->path}, "no jobs are made"});
    } else {
      warn_of_unread();
      if (const Macro* gang = macros_.table().find("gang_size")) check_gang_size(jobs, *gang);
    }
    std::stable_sort(warnings_.begin(), warnings_.end(), [](const auto& a, const auto& b) {
      return std::tie(a.where.file, a.where.line) < std::tie(b.where.file, b.where.line);
    });
    return {std::move(jobs), std::move(warnings_)};
  }

  bool follow(const Line& line, config::LineReader& lines) override {
    if (const auto rest = config::after_keyword(line.text, "queue")) {
      add_jobs(queues_.read(*rest, line.where, lines));
      return true;
    }
    const std::optional<Statement> statement = config::parse_statement(line.text);
    if (statement && is_directive(*statement)) return false;
    Macro macro = assignment(line, statement);
    if (statement->separator == Separator::block) {
      macro.text = lines.block(macro.text, line.where);
    } else if (has_trailing_comment(macro.text)) {
      warnings_.push_back(
          {line.where,
           fmt::format("the # and what follows are part of {}; put a comment on a line of its own",
                       macro.name)});
    }
    macros_.assign(macro);
    since_queue_.insert(to_lower(macro.name));
    return true;
  }

  bool begins_own_statement(std::string_view line) const override {
    return config::after_keyword(line, "queue") ||
           (line.starts_with('+') && config::begins_statement(line.substr(1)));
  }

 private:
  void add_override(const std::string& text) {
    const Line line{std::string(trim(text)), {"command line"}};
    macros_.assign_override(assignment(line, config::parse_statement(line.text)));
  }

  // Refuses a line of any other kind.
  Macro assignment(const Line& line, const std::optional<Statement>& statement) {
    if (statement && equal_ignoring_case(statement->word, "use") &&
        !statement->qualifiers.empty()) {
      throw Error(line.where,
                  "use: Parley has no submit templates; put their commands in a file, "
                  "and write include : FILE");
    }
    if (!statement || statement->separator == Separator::colon || !statement->qualifiers.empty()) {
      throw Error(line.where,
                  fmt::format("{} is not a statement; write NAME = VALUE or queue, start a comment "
                              "with #, or end the line above with \\ to continue it",
                              config::excerpt(line.text)));
    }
    std::string name = expander_.expand(statement->word, line.where);
    if (name.starts_with('+')) name.replace(0, 1, "MY.");
    if (!config::is_macro_name(name)) {
      throw Error(line.where, fmt::format("{} is not a name; use only letters, digits, '_' and '.'",
                                          config::excerpt(statement->word)));
    }
    cluster_.notice(name, line.where);
    return {std::move(name), std::string(statement->text), line.where};
  }

  void add_jobs(const Queue& queue) {
    cluster_.add_jobs(queue);
    has_queue_ = true;
    since_queue_.clear();
  }

  void warn_of_unread() {
    const std::vector<std::string_view> commands = all_commands();
    for (const auto& [key, macro] : macros_.unread()) {
      warnings_.push_back(
          {macro.where, since_queue_.contains(key)
                            ? macro.name + " follows the last queue statement; move it above"
                            : why_unread(macro.name, commands)});
    }
  }

  const File* file_;
  Warnings warnings_;
  SubmitterHost host_;
  Macros macros_;
  config::Expander expander_;
  QueueReader queues_;
  Cluster cluster_;
  bool has_queue_ = false;
  std::set<std::string> since_queue_;  // the names assigned, in lower case
};

}  // namespace

Submission expand(const File& file, const Context& context) {
  return SubmitDialect(file, context).read();
}

}  // namespace parley::submit
