#include "tools/simulator/workload/swf.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include <boost/unordered/unordered_flat_map.hpp>
#include <fmt/core.h>

#include "classad/support/slips.h"
#include "classad/support/text.h"

namespace parley::simulator {
namespace {

constexpr std::size_t kSwfFields = 18;
constexpr std::size_t kLongestSwfLine = 1 << 20;

std::optional<double> swf_number(std::string_view word) {
  double number = 0;
  const auto [stop, fault] = std::from_chars(word.data(), word.data() + word.size(), number);
  const bool sound = fault == std::errc() && stop == word.data() + word.size();
  return sound && std::abs(number) < kLatestTime ? std::optional(number) : std::nullopt;
}

std::string advice_on_swf_field(std::string_view word) {
  if (std::ranges::count(word, ',') > 1) return "separate the fields with spaces, not commas";
  if (const auto found = lookalike_in(word)) return fmt::format("retype {} in plain ASCII", *found);
  return comma_slip_in(word).value_or(
      "in an SWF trace -1 stands for unknown, and a comment begins with ';'");
}

// The job, its processors, its status, its user and its group. Times and sizes may have decimals.
bool must_be_whole(std::size_t swf_field) {
  constexpr std::array<std::size_t, 6> kWholeFields{1, 5, 8, 11, 12, 13};
  return std::ranges::count(kWholeFields, swf_field) > 0;
}

}  // namespace

// The fields that a replay uses. One that is unknown is -1.
struct SwfParser::Line {
  std::array<double, kSwfFields> fields{};

  std::int64_t job() const { return std::llround(fields[0]); }
  double submit_time() const { return fields[1]; }
  double run_time() const { return fields[3]; }
  double allocated_processors() const { return fields[4]; }
  double used_kb_each() const { return fields[6]; }
  double requested_processors() const { return fields[7]; }
  double requested_time() const { return fields[8]; }
  double requested_kb_each() const { return fields[9]; }
  double status() const { return fields[10]; }
  std::int64_t user() const { return std::llround(fields[11]); }
  std::int64_t group() const { return std::llround(fields[12]); }

  // A checkpointed job has a line for each stretch that it ran, besides one for the whole.
  bool is_part() const { return status() >= 2 && status() <= 4; }
  double processors() const {
    return requested_processors() > 0 ? requested_processors() : allocated_processors();
  }
  double memory_kb() const {
    return processors() *
           std::max(0.0, requested_kb_each() > 0 ? requested_kb_each() : used_kb_each());
  }
};

bool looks_like_swf(std::string_view start) {
  start = trim(without_byte_order_mark(start));
  if (!start.empty() && start.front() >= '0' && start.front() <= '9') return true;
  // A title may stand before the first comment or job. No ad or ledger is without these signs.
  constexpr std::string_view kSignsOfOthers("=[{<\0", 5);
  for (const std::string_view line :
       split_list(start.substr(0, start.find_first_of(kSignsOfOthers)), "\r\n")) {
    const std::vector<std::string_view> words = split_list(line, " \t");
    if (trim(line).starts_with(';')) return true;
    if (words.size() == kSwfFields && swf_number(words.front())) return true;
  }
  return false;
}

SwfParser::SwfParser(std::string_view file, SwfGroups groups, std::size_t most_records)
    : groups_(std::move(groups)), here_{workload_.keep(file)}, most_records_(most_records) {}

void SwfParser::add(std::string_view piece) {
  for (std::size_t end = 0; (end = piece.find('\n')) != std::string_view::npos;) {
    add_line(unfinished_line_.append(piece.substr(0, end)));
    unfinished_line_.clear();
    piece.remove_prefix(end + 1);
  }
  if (unfinished_line_.append(piece).size() > kLongestSwfLine) {
    throw Error({std::string(here_.file), here_.line + 1},
                "this line is longer than 1 MB; is the file an SWF trace?");
  }
}

void SwfParser::add_line(std::string_view text) {
  ++here_.line;
  text = without_byte_order_mark(text);
  if (trim(text).find('\r') != std::string_view::npos) {
    throw Error(here_.location(), "lines end in a bare carriage return; save the file with LF");
  }
  const std::size_t comment = text.find(';');
  if (comment != std::string_view::npos) add_comment(text.substr(comment + 1));
  if (trim(text.substr(0, comment)).empty()) return;
  if (++records_ > most_records_) {
    throw Error(here_.location(),
                fmt::format("the file has over {} entries; split it", most_records_));
  }
  add_job(parse_line(text));
}

void SwfParser::add_comment(std::string_view comment) {
  const std::size_t colon = comment.find(':');
  if (colon == std::string_view::npos) return;
  const std::string label = to_lower(trim(comment.substr(0, colon)));
  const std::vector<std::string_view> words = split_list(comment.substr(colon + 1), " \t\r");
  if (words.empty()) return;
  const std::optional<double> number = swf_number(words.front());
  if (label == "unixstarttime") {
    // Where traces are joined, each counts from its own start.
    if (!number) throw Error(here_.location(), "UnixStartTime must be a number of seconds");
    start_time_ = std::llround(std::max(0.0, *number));
  } else if (label == "maxjobs" || label == "maxrecords") {
    declared_records_ = std::max(declared_records_, number.value_or(0));
  } else if (label == "allowoveruse") {
    allows_overuse_ =
        equal_ignoring_case(words.front(), "yes") || equal_ignoring_case(words.front(), "true");
  }
}

SwfParser::Line SwfParser::parse_line(std::string_view text) const {
  const bool cut_at_semicolons = std::ranges::count(text, ';') >= std::ptrdiff_t{kSwfFields - 1};
  text = text.substr(0, text.find(';'));
  Line line;
  std::size_t count = 0;
  for (auto word = std::ranges::find_if_not(text, is_space); word != text.end(); ++count) {
    const auto end = std::find_if(word, text.end(), is_space);
    const std::optional<double> number = swf_number({word, end});
    const auto refuse = [&](std::string_view fault) {
      throw Error({std::string(here_.file), here_.line, std::size_t(word - text.begin()) + 1},
                  fmt::format("field {} {}", count + 1, fault));
    };
    if (!number) refuse("is no number, or too large; " + advice_on_swf_field({word, end}));
    if (*number != std::floor(*number) && must_be_whole(count + 1)) {
      refuse("must be a whole number; write thousands with no separator");
    }
    if (count < kSwfFields) line.fields[count] = *number;
    word = std::find_if_not(end, text.end(), is_space);
  }
  if (count != kSwfFields) {
    throw Error(
        here_.location(),
        fmt::format("a line of an SWF trace has {} fields, and this has {}; {}", kSwfFields, count,
                    cut_at_semicolons
                        ? "separate them with spaces, not semicolons"
                        : "write -1 for what is unknown, unless the file is cut short"));
  }
  if (line.job() < 0) throw Error(here_.location(), "the job number must not be negative");
  return line;
}

void SwfParser::add_job(const Line& line) {
  if (line.is_part()) {
    parts_.emplace_back(line.job(), here_);
  } else if (line.submit_time() < 0 || line.run_time() < 0) {
    untimed_.add(here_);
  } else if (line.processors() <= 0) {
    sizeless_.add(here_);
  } else {
    const negotiator::JobId id{line.job()};
    const std::int64_t arrival = start_time_ + std::llround(line.submit_time());
    workload_.jobs.push_back({{id, maker_.make(record_of(line), id, arrival), here_},
                              arrival,
                              std::llround(line.run_time())});
  }
}

JobRecord SwfParser::record_of(const Line& line) const {
  JobRecord record{.owner = line.user() < 0 ? "unknown" : fmt::format("user{}", line.user()),
                   .cpus = line.processors(),
                   .memory_mb = line.memory_kb() / 1024};
  if (const auto group = groups_.find(line.group()); group != groups_.end()) {
    record.submitter = fmt::format("{}.{}", group->second, record.owner);
  } else if (line.group() >= 0) {
    record.submitter = fmt::format("group{}.{}", line.group(), record.owner);
  }
  if (line.requested_time() > 0) {
    const double granted = std::max(line.requested_time(), allows_overuse_ ? line.run_time() : 0);
    record.max_runtime = std::llround(std::ceil(granted));
  }
  return record;
}

Workload SwfParser::finish(Warnings& warnings) && {
  add_line(unfinished_line_);
  if (static_cast<double>(records_) < declared_records_) {
    warnings.push_back({{std::string(here_.file)},
                        fmt::format("the header promises {} records and there are {}, so the file "
                                    "may be cut short",
                                    declared_records_, records_)});
  }
  boost::unordered_flat_map<std::int64_t, std::size_t> lines(workload_.jobs.size());
  for (const WorkloadJob& one : workload_.jobs) {
    const auto [first, added] = lines.emplace(one.job.id.cluster, one.job.origin.line);
    if (added) continue;
    throw Error(one.job.origin.location(),
                fmt::format("job {} is on line {} too; give each job its own number", first->first,
                            first->second));
  }
  Omissions partial("there are partial runs, of status 2 to 4, but no line for the whole job");
  for (const auto& [job, origin] : parts_) {
    if (lines.emplace(job, origin.line).second) partial.add(origin);
  }
  for (const Omissions* kind : {&untimed_, &sizeless_, &partial}) kind->report(workload_, warnings);
  workload_.sort_by_arrival();
  return std::move(workload_);
}

}  // namespace parley::simulator
