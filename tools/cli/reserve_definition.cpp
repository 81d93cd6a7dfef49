#include "tools/cli/reserve_definition.h"

#include <cmath>

#include <fmt/core.h>

#include "classad/io/json_value.h"
#include "classad/io/source.h"
#include "classad/support/slips.h"
#include "classad/support/text.h"
#include "collector/plan_requests.h"
#include "config/quantities.h"

namespace parley::cli {
namespace {

using reservations::Definition;

constexpr std::size_t kLargestDefinition = 1 << 20;

std::string text_of_definition(const std::string& path) {
  std::string text(kLargestDefinition + 1, '\0');
  text.resize(classad::io::Source::open(path).read(text));
  if (text.size() > kLargestDefinition) throw Error("a definition may have 1 MB; check the path");
  require_text(text, {});
  text = std::string(without_byte_order_mark(text));
  if (trim(text).empty()) throw Error("is empty; docs/reservations.md shows a definition");
  return text;
}

Definition definition_in(const std::string& path) {
  try {
    classad::io::ExpressionCache expressions;
    const std::string text = text_of_definition(path);
    return protocol::read_definition(
        protocol::Fields(classad::io::parse_json_value(text, expressions), "a definition"));
  } catch (const Error& error) {
    const Diagnostic& fault = error.diagnostic();
    throw Error({path, fault.where.line, fault.where.column}, fault.message);
  }
}

std::int64_t seconds_flag(std::string_view flag, const std::string& text) {
  if (const auto seconds = config::parse_duration(text)) return *seconds;
  wrong_usage(
      fmt::format("{} takes a length of time such as 90s, 2h, 1h30m or 1d, not '{}'", flag, text));
}

double size_flag(std::string_view flag, const std::string& text, config::SizeUnit unit) {
  if (text.empty()) return 0;
  if (const auto size = config::parse_size(trim(text), unit)) return static_cast<double>(*size);
  wrong_usage(fmt::format("{} takes a size such as 512M or 1.5G, not '{}'", flag, text));
}

template <typename Choice>
void override_choice(std::string_view flag, const std::string& word,
                     Choice (*named)(std::string_view), std::optional<Choice>& choice) {
  try {
    if (!word.empty()) choice = named(word);
  } catch (const Error& error) {
    wrong_usage(fmt::format("{}: {}", flag, error.diagnostic().message));
  }
}

}  // namespace

void DefinitionOptions::add_to(Command& command) {
  const auto most = static_cast<unsigned>(reservations::kMostContainers);
  command.number("--cpus", cpus_, "Cores in all");
  command.text("--for", duration_, "LENGTH", "How long, such as 2h");
  command.time("--by", by_, "The latest end");
  command.time("--from", from_, "The earliest start, and without --by the start; by default now");
  command.text("--memory", memory_, "SIZE", "Memory in all, such as 128G");
  command.text("--disk", disk_, "SIZE", "Disk in all");
  command.number("--gpus", gpus_, "GPUs in all");
  command.count("--jobs", jobs_, 1, most,
                "How many equal jobs share all that; by default one a GPU, or else one a core");
  command.count("--gang", gang_, 1, most, "How many of them must run together; by default all");
  command.text("--every", every_, "LENGTH", "Repeat it with this period, such as 1d");
  command.text("--requirements", requirements_, "EXPR", "Which machines will do");
  command.text("--file", file_, "FILE", "A definition in JSON, in place of the flags above");
  command.text("--name", name_, "TEXT", "A label for lists");
  command.text("--agent", agent_, "AGENT", "try-many, aligned or greedy");
  command.text("--direction", direction_, "WAY", "early or late");
}

Definition DefinitionOptions::read() const {
  if (!file_.empty() && has_plain_flags()) wrong_usage("give --file or plain flags, not both");
  Definition definition = file_.empty() ? from_flags() : definition_in(file_);
  if (!name_.empty()) definition.name = name_;
  override_choice("--agent", agent_, config::agent_named, definition.agent);
  override_choice("--direction", direction_, config::direction_named, definition.direction);
  return definition;
}

bool DefinitionOptions::has_plain_flags() const {
  return cpus_ || gpus_ || from_ || by_ || jobs_ != 0 || gang_ != 0 ||
         !(memory_ + disk_ + duration_ + every_ + requirements_).empty();
}

Definition DefinitionOptions::from_flags() const {
  if (!(cpus_ || gpus_) || duration_.empty()) {
    wrong_usage(
        "say what to book, as in --cpus 64 --for 2h --by \"2027-01-08 09:00\", or give --file");
  }
  if (!by_ && !from_)
    wrong_usage("say when: by what time with --by, or from what time with --from");
  const reservations::Stage stage = stage_from_flags();
  return {.arrival = from_,
          .deadline = by_ ? *by_ : *from_ + std::min(stage.duration, config::kLongestPlan),
          .period = every_.empty() ? 0 : seconds_flag("--every", every_),
          .requirements = requirements_,
          .stages = {stage}};
}

reservations::Stage DefinitionOptions::stage_from_flags() const {
  const double gpus = gpus_.value_or(0);
  if (cpus_.value_or(gpus) <= 0 || gpus < 0) wrong_usage("--cpus and --gpus take numbers above 0");
  const double usual_jobs = std::clamp(std::floor(gpus > 0 ? gpus : *cpus_), 1.0, 1e15);
  const double jobs = jobs_ != 0 ? jobs_ : usual_jobs;
  const auto each = [&](std::string_view flag, double all) {
    if (jobs == 1 || std::fmod(all, jobs) == 0) return all / jobs;
    wrong_usage(fmt::format("{} {} does not divide evenly among {} jobs; change it or --jobs", flag,
                            all, jobs));
  };
  const auto count = static_cast<std::int64_t>(jobs);
  return {
      count, gang_ != 0 ? gang_ : count, seconds_flag("--for", duration_),
      reservations::Resources::at_least(
          {each("--cpus", cpus_.value_or(jobs)),
           size_flag("--memory", memory_, config::SizeUnit::megabytes) / jobs,
           size_flag("--disk", disk_, config::SizeUnit::kilobytes) / jobs, each("--gpus", gpus)})};
}

}  // namespace parley::cli
