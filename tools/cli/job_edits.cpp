#include "tools/cli/job_edits.h"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "classad/io/scan.h"
#include "classad/parse.h"
#include "classad/support/text.h"
#include "config/check/spelling.h"
#include "config/quantities.h"
#include "tools/cli/command.h"

namespace parley::cli {
namespace {

using config::SizeUnit;

template <SizeUnit unit>
std::optional<std::int64_t> size_in(std::string_view text) {
  return config::parse_size(text, unit);
}

struct UsualEdit {
  std::string_view attribute;
  std::string_view submit_command;
  std::optional<std::int64_t> (*amount_with_unit)(std::string_view) = nullptr;
};

constexpr auto kUsualEdits = std::to_array<UsualEdit>({
    {"RequestCpus", "request_cpus"},
    {"RequestGPUs", "request_gpus"},
    {"RequestMemory", "request_memory", size_in<SizeUnit::megabytes>},
    {"RequestDisk", "request_disk", size_in<SizeUnit::kilobytes>},
    {"MaxRuntime", "max_runtime", config::parse_duration},
    {"JobPrio", "priority"},
    {"Requirements", "requirements"},
    {"ConcurrencyLimits", "concurrency_limits"},
    {"AccountingGroup", "accounting_group"},
    {"PriorityClass", "priority_class"},
    {"GangSize", "gang_size"},
});

UsualEdit edit_named(std::string_view name, Warnings& warnings) {
  for (const UsualEdit& usual : kUsualEdits) {
    if (equal_ignoring_case(name, usual.attribute) ||
        equal_ignoring_case(name, usual.submit_command)) {
      return usual;
    }
    if (config::likeness(name, usual.attribute) != config::Likeness::slip) continue;
    warnings.push_back({{std::string(name)},
                        fmt::format("this is set as an attribute of your own; did you mean {}?",
                                    usual.attribute)});
  }
  return {name};
}

classad::Expr edited_value(const UsualEdit& edit, std::string_view text, Warnings& warnings) {
  if (const auto amount = edit.amount_with_unit ? edit.amount_with_unit(text) : std::nullopt) {
    return classad::Expr(classad::Value::integer(*amount));
  }
  const std::string name(edit.attribute);
  classad::Expr value = classad::parse_expression(text, classad::Syntax::old_style, {name, 1, 1});
  if (value.form() == classad::Form::reference) {
    warnings.push_back(
        {{name}, fmt::format("{0} is an attribute; for text, write '\"{0}\"'", text)});
  }
  return value;
}

bool is_attribute_name(std::string_view name) {
  return !name.empty() && !classad::is_digit(name.front()) &&
         std::ranges::all_of(name, classad::io::is_word_character);
}

}  // namespace

classad::Ad parse_edits(std::span<const std::string> words, Warnings& warnings) {
  if (words.empty()) wrong_usage("say what to set, as in 'parley edit 12 JobPrio=5'");
  classad::Ad edits;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string_view word = words[i];
    const std::size_t equals = word.find('=');
    const std::string_view name = trim(word.substr(0, equals));
    const bool has_value = equals != std::string_view::npos;
    if (!is_attribute_name(name) || (!has_value && i + 1 == words.size())) {
      wrong_usage(fmt::format("'{}' sets nothing; write NAME=VALUE after the jobs", word));
    }
    const std::string_view text = has_value ? word.substr(equals + 1) : words[++i];
    const UsualEdit edit = edit_named(name, warnings);
    edits.set(classad::Name(edit.attribute), edited_value(edit, trim(text), warnings));
  }
  return edits;
}

}  // namespace parley::cli
