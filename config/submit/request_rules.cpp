#include <algorithm>
#include <array>
#include <charconv>

#include <fmt/format.h>

#include "classad/forms.h"
#include "classad/literals.h"
#include "classad/support/text.h"
#include "config/quantities.h"
#include "config/submit/rules.h"

namespace parley::submit {
namespace {

using classad::Expr;
using config::parse_size;
using config::SizeUnit;

Expr amount(Draft& draft, const Setting& setting, std::string_view advice) {
  Expr expr;
  try {
    expr = draft.parsed(setting.text);
  } catch (const Error& error) {
    setting.refuse(fmt::format("{}, or an expression ({})", advice, error.diagnostic().message));
  }
  // Such as a range: 2-4 is a subtraction.
  if (constant_value(expr).number().value_or(0) < 0) {
    draft.warn(setting, "this comes to less than nothing, which no machine can give");
  }
  const bool is_plain_word =
      std::ranges::all_of(setting.text, [](char c) { return c >= 'a' && c <= 'z'; });
  if (is_plain_word && expr.form() == classad::Form::reference) {
    draft.warn(setting, fmt::format("this word is taken for an attribute's name; {}", advice));
  }
  return expr;
}

// `undefined` asks for nothing, not even the default.
void set_request(Draft& draft, std::string_view name, const Setting& setting, const Expr& expr) {
  if (expr.literal() != nullptr && expr.literal()->is(classad::Type::string)) {
    draft.warn(setting, "a string is no amount, so no machine fits; remove the quotes");
  }
  if (expr != Expr()) draft.set(name, expr);
}

void set_count(Draft& draft, std::string_view name, const Setting& setting) {
  draft.check_separators(setting);
  set_request(draft, name, setting, amount(draft, setting, "give a number without units"));
}

void set_size(Draft& draft, std::string_view name, const Setting& setting, SizeUnit unit) {
  draft.check_separators(setting);
  if (const auto size = parse_size(setting.text, unit)) return draft.set_integer(name, *size);
  set_request(draft, name, setting, amount(draft, setting, "give a size such as 512M or 1.5GB"));
}

void set_cpus(Draft& draft) {
  const auto cpus = draft.command({"request_cpus", "RequestCpus"});
  cpus ? set_count(draft, "RequestCpus", *cpus) : draft.set_integer("RequestCpus", 1);
}

void set_memory(Draft& draft) {
  constexpr std::int64_t kUsualMegabytes = 128;
  const auto memory = draft.command({"request_memory", "RequestMemory"});
  if (!memory) return draft.set_integer("RequestMemory", kUsualMegabytes);
  // "1G, 4G" asks HTCondor to try again with more.
  const std::string_view text = memory->text;
  const std::size_t comma = text.find(',');
  const auto first = parse_size(text.substr(0, comma), SizeUnit::megabytes);
  if (comma == std::string_view::npos || !first) {
    return set_size(draft, "RequestMemory", *memory, SizeUnit::megabytes);
  }
  if (comma + 1 < text.size() && classad::is_digit(text[comma - 1]) &&
      classad::is_digit(text[comma + 1])) {
    memory->refuse("the comma is ambiguous; write one size, as in 1024 or 1.5G");
  }
  draft.warn(*memory, "Parley does not retry with more memory, so only the first size counts");
  draft.set_integer("RequestMemory", *first);
}

void set_disk(Draft& draft) {
  constexpr std::int64_t kUsualKilobytes = 1024;
  const auto disk = draft.command({"request_disk", "RequestDisk"});
  if (!disk) return draft.set_integer("RequestDisk", kUsualKilobytes);
  set_size(draft, "RequestDisk", *disk, SizeUnit::kilobytes);
}

void set_gpu_capability(Draft& draft, std::string_view name, const Setting& setting) {
  draft.set(name, amount(draft, setting, "give a number such as 7.5"));
}

void set_gpu_memory(Draft& draft, std::string_view name, const Setting& setting) {
  set_size(draft, name, setting, SizeUnit::megabytes);
}

// CUDA numbers version 11.2 as 11020.
void set_gpu_runtime(Draft& draft, std::string_view name, const Setting& setting) {
  const char* end = setting.text.data() + setting.text.size();
  std::uint16_t major = 0;
  std::uint16_t minor = 0;
  auto read = std::from_chars(setting.text.data(), end, major);
  if (read.ec == std::errc() && *read.ptr == '.') read = std::from_chars(read.ptr + 1, end, minor);
  if (read.ec != std::errc() || read.ptr != end || major > 1000) {
    return draft.set(name, amount(draft, setting, "give a version such as 11.2"));
  }
  draft.set_integer(name, major * 1000 + minor * 10);
}

struct GpuBound {
  std::string_view command;
  std::string_view attribute;
  std::string_view test;  // of a GPU's property, against the attribute
  void (*set)(Draft&, std::string_view, const Setting&);
};

constexpr auto kGpuBounds = std::to_array<GpuBound>({
    {"gpus_minimum_capability", "GPUsMinCapability", "Capability >=", set_gpu_capability},
    {"gpus_maximum_capability", "GPUsMaxCapability", "Capability <=", set_gpu_capability},
    {"gpus_minimum_memory", "GPUsMinMemory", "GlobalMemoryMb >=", set_gpu_memory},
    {"gpus_minimum_runtime", "GPUsMinRuntime", "MaxSupportedVersion >=", set_gpu_runtime},
});

void set_gpus(Draft& draft) {
  const auto gpus = draft.command({"request_gpus", "RequestGPUs"});
  if (gpus) set_count(draft, "RequestGPUs", *gpus);
  const auto applies = [&](const std::optional<Setting>& setting) {
    if (!setting) return false;
    if (gpus || draft.command({"MY.RequestGPUs"})) return true;
    draft.warn(*setting, "this has no effect without request_gpus");
    return false;
  };

  std::vector<Expr> tests;
  if (const auto test = draft.command({"require_gpus", "RequireGPUs"}); applies(test)) {
    tests.emplace_back(classad::Unary{classad::UnaryOperator::parentheses,
                                      draft.expression(*test, config::Wanted::expression)});
  }
  for (const GpuBound& bound : kGpuBounds) {
    const auto setting = draft.command({bound.command, bound.attribute});
    if (!applies(setting)) continue;
    bound.set(draft, bound.attribute, *setting);
    tests.push_back(draft.parsed(fmt::format("{} {}", bound.test, bound.attribute)));
  }
  if (!tests.empty()) draft.set("RequireGPUs", chain(classad::BinaryOperator::logical_and, tests));
}

constexpr std::array<std::string_view, 4> kUsualResources = {"cpus", "memory", "disk", "gpus"};

std::optional<std::string_view> resource_meant(const std::string& resource) {
  for (const std::string_view usual : kUsualResources) {
    if (usual.starts_with(resource)) return usual;
  }
  return nearest(resource, kUsualResources);
}

void set_custom_request(Draft& draft, const Setting& setting, const std::string& resource) {
  const std::string lower = to_lower(resource);
  if (lower == "cpu" || lower == "gpu") {
    return draft.warn(setting, fmt::format("this is ignored; did you mean request_{}s?", lower));
  }
  if (lower == "gpu_memory" || lower == "gpus_memory") {
    return draft.warn(setting, "this is ignored; did you mean gpus_minimum_memory?");
  }
  draft.check_separators(setting);
  std::string advice = "give a number without units";
  if (const auto meant = resource_meant(lower)) {
    advice = fmt::format("did you mean request_{}? If not, {}", *meant, advice);
    draft.warn(setting, fmt::format("only a machine with a resource named {} fits; did you mean "
                                    "request_{}?",
                                    resource, *meant));
  }
  draft.set("Request" + resource, amount(draft, setting, advice));
}

}  // namespace

std::span<const Rule> request_rules() {
  static constexpr auto kRules = std::to_array<Rule>({
      {"request_cpus", set_cpus},
      {"request_memory", set_memory},
      {"request_disk", set_disk},
      {"request_gpus require_gpus gpus_minimum_capability gpus_maximum_capability "
       "gpus_minimum_memory gpus_minimum_runtime",
       set_gpus},
  });
  return kRules;
}

NamedRule resource_rule(std::string_view name) {
  const bool requests = starts_with_ignoring_case(name, "request_");
  if (!requests && !starts_with_ignoring_case(name, "require_")) return {};
  const std::string resource(name.substr(name.find('_') + 1));
  const bool is_usual = std::ranges::count(kUsualResources, to_lower(resource)) != 0;
  if (is_usual || resource.size() < 2 || resource[0] == '_' || !is_identifier(name)) return {};
  if (requests) {
    return [resource](Draft& draft) {
      const auto request = draft.command({"request_" + resource});
      if (request) set_custom_request(draft, *request, resource);
    };
  }
  return [resource](Draft& draft) {
    // Without a request it stays unread, and is reported as such.
    if (!draft.command({"request_" + resource})) return;
    const auto test = draft.command({"require_" + resource});
    if (!test) return;
    draft.set("Require" + resource, draft.expression(*test, config::Wanted::expression));
  };
}

}  // namespace parley::submit
