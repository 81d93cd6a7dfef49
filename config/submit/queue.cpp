#include "config/submit/queue.h"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "classad/literals.h"
#include "classad/support/slips.h"
#include "classad/support/text.h"
#include "config/macro/interpreter.h"
#include "config/macro/syntax.h"
#include "config/submit/limits.h"
#include "config/submit/slice.h"

namespace parley::submit {
namespace {

using config::excerpt;

// "2 a,b", "from" and "rows.txt". Without a keyword, all is head.
struct QueueParts {
  std::string_view head;
  std::string keyword;
  std::string_view tail;
};

QueueParts split_at_keyword(std::string_view text) {
  for (std::size_t begin = 0, end = 0; begin < text.size(); begin = end + 1) {
    end = std::min(text.find_first_of(" \t,([", begin), text.size());
    std::string word = to_lower(text.substr(begin, end - begin));
    if (word == "in" || word == "from" || word == "matching") {
      return {trim(text.substr(0, begin)), std::move(word), trim(text.substr(end))};
    }
  }
  return {text};
}

// Takes the names off the end of `head`, which leaves the count.
std::vector<std::string> take_variables(std::string_view& head) {
  std::vector<std::string> names;
  while (true) {
    head = head.substr(0, head.find_last_not_of(" \t,") + 1);
    const std::string_view word = head.substr(head.find_last_of(" \t,") + 1);
    if (!config::is_macro_name(word) || classad::is_digit(word.front())) break;
    names.emplace_back(word);
    head.remove_suffix(word.size());
  }
  std::reverse(names.begin(), names.end());
  if (names.empty()) names.emplace_back("Item");
  return names;
}

// Takes "files", "dirs" or "any" off the front of `text`; empty if none is there.
std::string_view take_match_kind(std::string_view& text) {
  for (const std::string_view kind : {"files", "file", "dirs", "dir", "any"}) {
    const std::optional<std::string_view> rest = config::after_keyword(text, kind);
    if (!rest || rest->empty()) continue;
    text = *rest;
    return kind;
  }
  return {};
}

bool is_of_kind(std::string_view path, std::string_view kind) {
  const std::string_view name = path.substr(path.substr(0, path.size() - 1).rfind('/') + 1);
  if (name == "./" || name == "../") return false;
  return !kind.starts_with(path.ends_with('/') ? "file" : "dir");
}

// Empty unless the item looks like a title, a comment or a row with other separators.
std::string_view oddity(std::string_view item, std::size_t variables) {
  if (item.starts_with('#')) return "is no comment here, and makes a job";
  if (lookalike_in(item)) return "is kept as it is; retype it in plain ASCII, unless it is meant";
  if (variables == 1) return {};
  if (item.find_first_not_of(", \t") == std::string_view::npos) return "is empty, but makes a job";
  if (item.starts_with('"')) return "is cut at commas and spaces, and keeps its quotes";
  if (split_item(item, variables).size() == variables) return {};
  return "has fewer values than there are variables; separate values with commas or spaces";
}

void warn_of_odd_item(const Queue& queue, Warnings& warnings) {
  for (const Item& item : queue.items) {
    const std::string_view fault = oddity(item.text, queue.variables.size());
    if (fault.empty()) continue;
    warnings.push_back({queue.where, fmt::format("queue: item {}, {}, {}", item.row + 1,
                                                 excerpt(item.text), fault)});
    return;
  }
}

}  // namespace

Queue QueueReader::read(std::string_view text, const Location& where, config::LineReader& lines) {
  where_ = where;
  const std::string expanded = expander_->expand(text, where);
  QueueParts parts = split_at_keyword(trim(expanded));
  if (parts.keyword.empty()) return {where, read_count(parts.head)};

  std::vector<std::string> variables = take_variables(parts.head);
  if (variables.size() > kMostQueueVariables) {
    refuse(
        fmt::format("it has over {} variables; let the last take the rest", kMostQueueVariables));
  }
  std::set<std::string> seen;
  for (const std::string& name : variables) {
    if (!seen.insert(to_lower(name)).second) refuse(name + " is named twice; rename one");
  }
  Queue queue{where, read_count(parts.head), std::move(variables),
              read_items(parts.keyword, parts.tail, lines)};
  warn_of_odd_item(queue, *warnings_);
  return queue;
}

void QueueReader::refuse(std::string_view message) const {
  throw Error(where_, fmt::format("queue: {}", message));
}

std::size_t QueueReader::read_count(std::string_view text) {
  if (text.empty()) return 1;
  const double count = expander_->evaluate(text).value_or(classad::Value()).number().value_or(-1);
  if (!(count >= 0)) {
    if (const auto slip = comma_slip_in(text))
      refuse(fmt::format("{} is not a count; {}", excerpt(text), *slip));
    refuse(
        fmt::format("{} is not a count of 0 or more; write queue [COUNT], and perhaps "
                    "[NAMES] in, from or matching ITEMS",
                    excerpt(text)));
  }
  if (const auto slip = point_slip_in(text)) warnings_->push_back({where_, "queue: " + *slip});
  return static_cast<std::size_t>(std::min(count, 0x1p62));
}

std::vector<Item> QueueReader::read_items(std::string_view keyword, std::string_view text,
                                          config::LineReader& lines) {
  const bool matches = keyword == "matching";
  std::string_view kind = matches ? take_match_kind(text) : "";
  const Slice slice = take_slice(text).value_or(Slice());
  if (matches && kind.empty()) kind = take_match_kind(text);
  if (slice.step < 1 || (!matches && text.starts_with('['))) {
    refuse("write a slice as [START:END:STEP], with whole numbers and a step above 0");
  }
  if (text.empty()) refuse(fmt::format("nothing follows {}; give the items on this line", keyword));

  Texts texts = keyword == "from" ? read_rows(text, lines) : read_words(text, lines);
  if (matches) texts = read_matches(kind, texts);
  std::vector<Item> items;
  for (std::size_t row = 0; row < texts.size(); ++row) {
    if (slice.selects(static_cast<std::int64_t>(row), std::ssize(texts))) {
      items.push_back({row, std::move(texts[row])});
    }
  }
  if (items.empty())
    warnings_->push_back({where_, "queue: there are no items, so it makes no jobs"});
  return items;
}

// The lines within the parentheses that open `text`.
QueueReader::Texts QueueReader::read_list(std::string_view text, config::LineReader& lines) {
  const bool closed = text.ends_with(')');
  const std::string_view first = trim(text.substr(1, text.size() - (closed ? 2 : 1)));
  Texts list;
  if (closed || !first.starts_with('#')) add(list, first);
  if (closed) return list;
  while (const std::optional<config::Line> line = lines.next()) {
    if (!line->text.starts_with(')')) {
      add(list, line->text);
      continue;
    }
    const std::string_view rest = trim(std::string_view(line->text).substr(1));
    if (!rest.empty() && !rest.starts_with('#')) {
      warnings_->push_back({line->where, fmt::format("{} after ) is ignored", excerpt(rest))});
    }
    return list;
  }
  refuse("the list never ends; put ) at the end of this line, or on a line of its own");
}

QueueReader::Texts QueueReader::read_words(std::string_view text, config::LineReader& lines) {
  const Texts list = text.starts_with('(') ? read_list(text, lines) : Texts{std::string(text)};
  Texts words;
  for (const std::string& line : list) {
    for (const std::string_view word : split_list(line)) add(words, word);
  }
  return words;
}

QueueReader::Texts QueueReader::read_rows(std::string_view text, config::LineReader& lines) {
  if (text.starts_with('(')) return read_list(text, lines);
  if (config::is_command(text)) refuse(config::command_refusal(text));
  const std::string path(text);
  const auto file = expander_->host().read_file(path, kMostItemBytes - bytes_read_ + 1);
  if (!file && (text == "-" || config::after_keyword(text, "table"))) {
    refuse(
        "Parley reads items neither from - nor as a table; write queue NAMES from FILE, with "
        "[1:] before FILE to skip a heading");
  }
  if (!file) refuse(fmt::format("there is no file {}; check the name", excerpt(path)));
  if ((bytes_read_ += file->size()) > kMostItemBytes) {
    refuse(fmt::format("the items take over {} MB; submit them in parts",
                       kMostItemBytes / config::kMegabyte));
  }
  require_text(*file, {path});
  Texts rows;
  for (std::string_view rest = *file; !rest.empty();) add(rows, take_line(rest));
  return rows;
}

QueueReader::Texts QueueReader::read_matches(std::string_view kind, const Texts& patterns) {
  Texts matches;
  std::set<std::string> seen;
  for (const std::string& pattern : patterns) {
    Texts paths = expander_->host().match_paths(pattern);
    std::erase_if(paths, [&](const std::string& path) { return !is_of_kind(path, kind); });
    if (paths.empty() && patterns.size() > 1) {
      warnings_->push_back({where_, fmt::format("queue: nothing matches {}", excerpt(pattern))});
    }
    std::sort(paths.begin(), paths.end());
    for (const std::string& path : paths) {
      if (seen.insert(path).second) add(matches, path);
    }
  }
  return matches;
}

void QueueReader::add(Texts& texts, std::string_view text) const {
  if (text.empty()) return;
  if (texts.size() == kMostItems) {
    refuse(fmt::format("there are over {} items; submit them in parts", kMostItems));
  }
  texts.emplace_back(text);
}

std::vector<std::string_view> split_item(std::string_view text, std::size_t count) {
  // A row with the unit separator is cut there alone, so that values may hold commas and spaces.
  const bool has_units = text.find('\x1f') != std::string_view::npos;
  std::vector<std::string_view> values;
  while (values.size() + 1 < count) {
    const std::size_t end = text.find_first_of(has_units ? "\x1f" : ", \t");
    if (end == std::string_view::npos) break;
    values.push_back(trim(text.substr(0, end)));
    text = trim(text.substr(end));
    if (text.starts_with(has_units ? '\x1f' : ',')) text = trim(text.substr(1));
  }
  values.push_back(text);
  return values;
}

}  // namespace parley::submit
