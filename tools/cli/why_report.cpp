#include "tools/cli/why_report.h"

#include <fmt/format.h>

#include "classad/support/unicode.h"
#include "tools/cli/output.h"
#include "tools/cli/pool_client.h"
#include "tools/cli/table.h"

namespace parley::cli {
namespace {

using Record = boost::json::object;

constexpr std::size_t kMostOthersClauses = 12;

// What an answer lacks is empty.
std::string text_at(const Record& record, std::string_view key) {
  const boost::json::value* value = record.if_contains(key);
  if (value != nullptr && value->is_number())
    return std::to_string(value->to_number<std::int64_t>());
  return value != nullptr && value->is_string() ? std::string(value->get_string()) : "";
}

std::span<const boost::json::value> list_at(const Record& record, std::string_view key) {
  const boost::json::value* value = record.if_contains(key);
  if (value == nullptr || !value->is_array()) return {};
  return {value->get_array().data(), value->get_array().size()};
}

void print_sentence(std::string_view sentence) { print(printable(sentence) + "\n"); }

Table backlog_table(const Record& answer) {
  Table table({{"WAITING", Cells::numbers}, {"FIRST", Cells::whole_text}, {"REASON"}});
  for (const auto& each : list_at(answer, "waiting")) {
    const Record& backlog = each.as_object();
    const std::string subject = text_at(backlog, "subject");
    table.add_row({text_at(backlog, "jobs"), text_at(backlog, "job"),
                   fmt::format("{}{}", text_at(backlog, "reason"),
                               subject.empty() ? "" : fmt::format(" ({})", subject))});
  }
  return table;
}

Table objection_table(const Record& answer) {
  Table table({{"JOB", Cells::whole_text},
               {"RULE", Cells::whole_text},
               {"MACHINES", Cells::numbers},
               {"OBJECTION", Cells::whole_text}});
  const auto add = [&](const Record& job) {
    for (const auto& each : list_at(job, "objections")) {
      const Record& objection = each.as_object();
      const std::string machines = text_at(objection, "machines");
      table.add_row({text_at(job, "job"), text_at(objection, "rule"),
                     machines == "0" ? "" : machines, text_at(objection, "text")});
    }
  };
  add(answer);
  for (const auto& backlog : list_at(answer, "waiting")) add(backlog.as_object());
  return table;
}

void print_clauses(const Record& answer) {
  const bool of_job = answer.contains("job");
  std::vector<Column> columns{{"REMOVES", Cells::numbers}, {"ALONE", Cells::numbers}};
  if (of_job) columns.push_back({"NOW", Cells::numbers});
  columns.insert(columns.end(), {{"OF", Cells::whole_text}, {"CLAUSE"}});
  Table table(std::move(columns));

  std::size_t others = 0;
  for (const auto& each : list_at(answer, "clauses")) {
    const Record& clause = each.as_object();
    const bool is_own = of_job && text_at(clause, "of") == "job";
    if (!is_own && ++others > kMostOthersClauses) continue;
    std::vector<std::string> cells{text_at(clause, "removes"), text_at(clause, "alone")};
    if (of_job) cells.push_back(text_at(clause, "removes_now"));
    cells.insert(cells.end(), {text_at(clause, "of"), text_at(clause, "clause")});
    table.add_row(std::move(cells));
  }
  if (table.empty()) return;

  const auto count = [&](std::string_view key) { return answer.at(key).to_number<std::size_t>(); };
  print(of_job ? fmt::format("\nWhat each clause removes of {} when empty, and of {} now:\n",
                             count_of(count("candidates"), "machine"),
                             count_of(count("slots"), "slot"))
               : fmt::format("\nWhat each clause removes of {}:\n",
                             count_of(count("candidates"), "waiting job")));
  print_table(table);
  const std::size_t unshown = count("more_clauses") + others - std::min(others, kMostOthersClauses);
  if (unshown > 0) print(fmt::format("and {}\n", count_of(unshown, "lesser clause")));
}

}  // namespace

void print_answer(std::string_view json) {
  const boost::json::value parsed = parse_reply(json);
  const Record& answer = parsed.as_object();
  print_sentence(text_at(answer, "text"));
  const auto suggestions = list_at(answer, "suggestions");
  const auto notes = list_at(answer, "notes");
  if (!suggestions.empty() || !notes.empty()) print("\n");
  for (const auto& suggestion : suggestions)
    print_sentence(text_at(suggestion.as_object(), "text"));
  for (const auto& note : notes) print_sentence(std::string(note.as_string()));
  print_tables({backlog_table(answer), objection_table(answer)});

  const bool has_a_slot_or_wants_none = answer.contains("job") && !answer.contains("suggestions");
  if (!has_a_slot_or_wants_none) print_clauses(answer);
}

}  // namespace parley::cli
