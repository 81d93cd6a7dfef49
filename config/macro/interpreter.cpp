#include "config/macro/interpreter.h"

#include <fmt/format.h>

#include "classad/support/slips.h"
#include "classad/support/text.h"
#include "config/macro/conditionals.h"
#include "config/macro/limits.h"
#include "config/macro/syntax.h"
#include "config/macro/templates.h"

namespace parley::config {
namespace {

// The words in "include [ifexist] [command [into CACHE]] :".
struct IncludeOptions {
  bool optional = false;
  bool command = false;
  std::string_view cache;
};

IncludeOptions parse_include_options(std::string_view words, const Location& where) {
  const auto take = [&words](std::string_view keyword) {
    const std::optional<std::string_view> rest = after_keyword(words, keyword);
    words = rest.value_or(words);
    return rest.has_value();
  };
  IncludeOptions options;
  options.optional = take("ifexist") || take("ifexists");
  options.command = take("command") || take("output");
  if (options.command && take("into")) {
    options.cache = words;
  } else if (!words.empty()) {
    throw Error(where, fmt::format("include has no option {}; write include [ifexist] : FILE",
                                   excerpt(words)));
  }
  return options;
}

bool is_section_title(std::string_view line) {
  return line.starts_with('[') && line.find_first_of(" \t=:") == std::string_view::npos;
}

// A block is passed over whole, since its lines are not statements.
void skip_statement(const Line& line, LineReader& lines) {
  const std::optional<Statement> statement = parse_statement(line.text);
  if (statement && statement->separator == Separator::block) {
    lines.block(statement->text, line.where);
  }
}

void warn_of_slips(const Line& line, Warnings& warnings) {
  if (const auto found = lookalike_in(line.text)) {
    warnings.push_back(
        {line.where, fmt::format("this line holds {}, which is kept as it is; retype "
                                 "it in plain ASCII, unless it is meant",
                                 *found)});
  }
  if (line.swallowed != 0) {
    warnings.push_back({line.where, fmt::format("a backslash joins line {} to this one; remove it, "
                                                "or indent that line if it does belong here",
                                                line.swallowed)});
  }
}

}  // namespace

std::string command_refusal(std::string_view command) {
  return fmt::format("Parley never runs a command; save the output of {} in a file, and name that",
                     excerpt(command));
}

bool Interpreter::read_file(const std::string& path, const Location& asked) {
  if (open_files_.size() == kMostIncludeDepth) {
    throw Error(asked,
                fmt::format("includes nest over {} deep, from {} to {}; look for a file that "
                            "includes itself",
                            kMostIncludeDepth, open_files_.front(), excerpt(path)));
  }
  if (++files_read_ > kMostFiles) {
    throw Error(asked, fmt::format("over {} files are included; look for files that include each "
                                   "other many times",
                                   kMostFiles));
  }
  // One byte too many is enough for read_text to refuse it.
  const auto text = expander_.host().read_file(path, kMostInputBytes - bytes_read_ + 1);
  if (text) read_text(*text, path);
  return text.has_value();
}

void Interpreter::read_text(std::string_view text, const std::string& file) {
  if (bytes_read_ == 0) {
    const std::string_view first_line = text.substr(0, text.find('\n'));
    began_with_dump_ = first_line.find("# Configuration from ") != std::string_view::npos;
  }
  if ((bytes_read_ += text.size()) > kMostInputBytes) {
    throw Error({file}, fmt::format("the files hold over {} MB; check that this is the right one",
                                    kMostInputBytes / kMegabyte));
  }
  open_files_.push_back(file);
  LineReader lines(text, file, [this](std::string_view line) {
    return begins_statement(line) || (dialect_ != nullptr && dialect_->begins_own_statement(line));
  });
  Conditionals conditionals(expander_, *warnings_);
  while (std::optional<Line> line = lines.next()) {
    // ":if" and "@use" once hid new statements from old releases.
    if (line->text.starts_with(':') || line->text.starts_with('@')) {
      if (begins_statement(std::string_view(line->text).substr(1))) line->text.erase(0, 1);
    }
    if (conditionals.follow(*line)) continue;
    if (conditionals.active()) {
      follow(*line, lines);
    } else {
      skip_statement(*line, lines);
    }
  }
  conditionals.end_of_file();
  open_files_.pop_back();
}

void Interpreter::follow(const Line& line, LineReader& lines) {
  warn_of_slips(line, *warnings_);
  if (dialect_ != nullptr && dialect_->follow(line, lines)) return;
  if (is_section_title(line.text)) return;
  const std::optional<Statement> statement = parse_statement(line.text);
  if (!statement) {
    throw Error(line.where,
                fmt::format("{} is not a statement; write NAME = VALUE, start a comment "
                            "with #, or end the line above with \\ to continue it",
                            excerpt(line.text)));
  }
  if (statement->separator == Separator::colon && follow_directive(*statement, line.where)) return;
  assign(*statement, line.where, lines);
}

bool Interpreter::follow_directive(const Statement& statement, const Location& where) {
  const std::string keyword = to_lower(statement.word);
  if (keyword == "include") {
    include(statement, where);
  } else if (keyword == "use") {
    use_templates(expander_.expand(statement.qualifiers, where), statement.text, where, *macros_);
  } else if (keyword == "warning") {
    warnings_->push_back({where, expander_.expand(statement.text, where)});
  } else if (keyword == "error") {
    throw Error(where, "stopped by an error statement: " + expander_.expand(statement.text, where));
  } else {
    return false;
  }
  return true;
}

void Interpreter::assign(const Statement& statement, const Location& where, LineReader& lines) {
  const std::string name = expander_.expand(statement.word, where);
  if (!is_macro_name(name)) {
    throw Error(where, fmt::format("{} is not a name; use only letters, digits, '_' and '.'",
                                   excerpt(name)));
  }
  if (!statement.qualifiers.empty()) {
    warnings_->push_back({where, fmt::format("this sets {} and ignores {}; write NAME = VALUE",
                                             name, excerpt(statement.qualifiers))});
  } else if (statement.separator == Separator::colon) {
    warnings_->push_back({where, fmt::format("{} is set with the obsolete ':'; write '='", name)});
  }
  const bool is_block = statement.separator == Separator::block;
  macros_->assign_and_remember(
      name, is_block ? lines.block(statement.text, where) : std::string(statement.text), where);
}

void Interpreter::include(const Statement& statement, const Location& where) {
  const IncludeOptions options = parse_include_options(statement.qualifiers, where);
  const std::string source(trim(expander_.expand(statement.text, where)));
  if (options.command || is_command(source)) {
    // HTCondor too reads the saved output in place of running the command again.
    if (!options.cache.empty() && read_file(expander_.expand(options.cache, where), where)) return;
    if (!options.optional) throw Error(where, command_refusal(source));
    warnings_->push_back({where, command_refusal(source)});
  } else if (!read_file(source, where) && !options.optional) {
    throw Error(where, fmt::format("cannot include {}: no such file{}; correct the name, or write "
                                   "include ifexist",
                                   excerpt(source),
                                   source.starts_with('/') ? "" : " in the working folder"));
  }
}

}  // namespace parley::config
