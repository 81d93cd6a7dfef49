#include "tools/worker/offer.h"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "classad/parse.h"
#include "classad/support/text.h"
#include "classad/unparse.h"
#include "collector/placement_protocol.h"
#include "config/knob_reader.h"
#include "config/macro/syntax.h"

namespace parley::worker {
namespace {

using classad::Ad;
using classad::Expr;
using classad::Name;
using classad::Value;

constexpr std::string_view kResourcePrefix = "MACHINE_RESOURCE_";
constexpr std::int64_t kMostGpus = 1024;

void set_text(Ad& ad, std::string_view name, std::string_view text) {
  ad.set(Name(name), Expr(Value::string(text)));
}
void set_integer(Ad& ad, std::string_view name, std::int64_t number) {
  ad.set(Name(name), Expr(Value::integer(number)));
}
Expr parsed(std::string_view text) {
  return classad::parse_expression(text, classad::Syntax::old_style);
}

// Knobs as HTCondor's startd sees them.
class StartdKnobs {
 public:
  explicit StartdKnobs(const config::Configuration& configuration)
      : reader_(configuration.expander()) {}

  config::Setting<std::string> text(std::string_view knob) { return reader_.text(own(knob)); }
  std::optional<Expr> expression(std::string_view knob) {
    return reader_.expression(own(knob)).value;
  }
  std::optional<std::int64_t> amount(std::string_view knob) {
    const auto number = reader_.number(own(knob), config::Range::non_negative).value;
    if (number > 1e15) config::refuse(text(knob), "is more than any host has; check its unit");
    return number ? std::optional(static_cast<std::int64_t>(*number)) : std::nullopt;
  }

 private:
  std::string own(std::string_view knob) const {
    const std::string prefixed = fmt::format("STARTD.{}", knob);
    return reader_.macros().find(prefixed) != nullptr ? prefixed : std::string(knob);
  }

  config::KnobReader reader_;
};

std::string worker_name(const Options& options, StartdKnobs& knobs) {
  std::string name = options.name.empty() ? knobs.text("STARTD_NAME").value : options.name;
  if (name.empty()) return knobs.text("FULL_HOSTNAME").value;
  if (std::ranges::any_of(name, is_space)) {
    throw Error(fmt::format("a worker cannot be named {}; give one word", config::excerpt(name)));
  }
  // As in HTCondor, the knob tells apart the workers of one host.
  if (options.name.empty() && name.find('@') == std::string::npos) {
    name += "@" + knobs.text("FULL_HOSTNAME").value;
  }
  return name;
}

// Those beyond what was detected are known only by their position.
std::vector<Gpu> offered_gpus(std::vector<Gpu> gpus, std::optional<std::int64_t> count) {
  if (!count) return gpus;
  if (*count > kMostGpus) throw Error(fmt::format("a worker offers at most {} GPUs", kMostGpus));
  while (std::ssize(gpus) < *count) gpus.push_back({std::to_string(gpus.size())});
  gpus.resize(*count);
  return gpus;
}

Ad describe(const Gpu& gpu) {
  Ad ad;
  set_text(ad, "Id", gpu.id);
  if (!gpu.model.empty()) set_text(ad, "DeviceName", gpu.model);
  if (gpu.memory) set_integer(ad, "GlobalMemoryMb", *gpu.memory);
  if (gpu.capability) ad.set(Name("Capability"), Expr(Value::real(*gpu.capability)));
  if (gpu.runtime) set_integer(ad, "MaxSupportedVersion", *gpu.runtime);
  return ad;
}

using Amounts = std::vector<std::pair<std::string, std::int64_t>>;

Amounts usual_resources(const Options& options, StartdKnobs& knobs, const Hardware& hardware) {
  const auto less = [&](std::int64_t amount, std::string_view knob, std::int64_t unit) {
    return std::max<std::int64_t>(amount - knobs.amount(knob).value_or(0) * unit, 0);
  };
  // HTCondor reads 0 as "detect".
  const std::int64_t cpus = knobs.amount("NUM_CPUS").value_or(0);
  const std::int64_t memory = knobs.amount("MEMORY").value_or(0);
  return {{"Cpus", options.cpus.value_or(cpus > 0 ? cpus : hardware.cpus)},
          {"Memory", options.memory.value_or(
                         less(memory > 0 ? memory : hardware.memory, "RESERVED_MEMORY", 1))},
          {"Disk", less(knobs.amount("DISK").value_or(hardware.disk), "RESERVED_DISK", 1024)}};
}

void add_custom_resources(Amounts& amounts, const config::Configuration& configuration,
                          StartdKnobs& knobs) {
  for (const std::string& knob : configuration.names()) {
    if (!starts_with_ignoring_case(knob, kResourcePrefix)) continue;
    const std::string name = knob.substr(kResourcePrefix.size());
    const bool is_known = std::ranges::any_of(
        amounts, [&](const auto& amount) { return equal_ignoring_case(amount.first, name); });
    if (is_known || equal_ignoring_case(name, "GPUs") || equal_ignoring_case(name, "NAMES") ||
        starts_with_ignoring_case(name, "INVENTORY_")) {
      continue;
    }
    if (const auto amount = knobs.amount(knob)) amounts.emplace_back(name, *amount);
  }
}

void set_resources(Ad& machine, const Amounts& amounts) {
  std::vector<std::string_view> names;
  for (const auto& [name, amount] : amounts) {
    names.push_back(name);
    for (const std::string_view prefix : {"", "Total", "TotalSlot"}) {
      set_integer(machine, fmt::format("{}{}", prefix, name), amount);
    }
  }
  set_text(machine, "MachineResources", fmt::format("{}", fmt::join(names, " ")));
}

void set_knob_attributes(Ad& machine, StartdKnobs& knobs, Warnings& warnings) {
  constexpr std::array<std::array<std::string_view, 2>, 4> kTexts{
      {{"Arch", "ARCH"},
       {"OpSys", "OPSYS"},
       {"UidDomain", "UID_DOMAIN"},
       {"FileSystemDomain", "FILESYSTEM_DOMAIN"}}};
  for (const auto& [attribute, knob] : kTexts) {
    const std::string text = knobs.text(knob).value;
    if (!text.empty()) set_text(machine, attribute, text);
  }
  machine.set(Name("Start"), Expr(Value::boolean(true)));
  machine.set(Name("Rank"), Expr(Value::real(0)));
  for (const std::string_view name :
       {"Start", "Rank", "MaxJobRetirementTime", "MachineMaxVacateTime", "CachedImages"}) {
    if (const auto expr = knobs.expression(name)) machine.set(Name(name), *expr);
  }
  const config::Setting<std::string> listed = knobs.text("STARTD_ATTRS");
  for (const std::string_view name : split_list(listed.value)) {
    if (const auto expr = knobs.expression(name)) {
      machine.set(Name(name), *expr);
    } else {
      warnings.push_back({listed.where, fmt::format("STARTD_ATTRS names {}, which is not set; set "
                                                    "it, or take it off the list",
                                                    config::excerpt(name))});
    }
  }
}

// Either an expression, or a list as `parley taint` takes it.
void set_taints(Ad& machine, StartdKnobs& knobs) {
  const config::Setting<std::string> listed = knobs.text("TAINTS");
  if (listed.value.empty()) return;
  if (listed.value.find_first_of("{[(") != std::string::npos) {
    return machine.set(Name("Taints"), knobs.expression("TAINTS").value());
  }
  const std::vector<std::string_view> words = split_list(listed.value);
  std::vector<negotiator::Taint> taints(words.size());
  try {
    std::ranges::transform(words, taints.begin(), protocol::parse_taint);
  } catch (const Error& error) {
    throw Error(listed.where, "TAINTS: " + error.diagnostic().message);
  }
  const auto [name, value] = protocol::taints_attribute(taints);
  machine.set(name, value);
}

PressureLimits pressure_limits(StartdKnobs& knobs) {
  PressureLimits limits;
  limits.memory = knobs.amount("MEMORY_PRESSURE_THRESHOLD").value_or(limits.memory);
  limits.disk = knobs.amount("DISK_PRESSURE_THRESHOLD").value_or(limits.disk);
  limits.pids = knobs.amount("PID_PRESSURE_THRESHOLD").value_or(limits.pids);
  if (const auto seconds = knobs.amount("PRESSURE_RELIEF_TIME")) {
    limits.relief = std::chrono::seconds(*seconds);
  }
  return limits;
}

void set_given_attribute(Ad& machine, std::string_view given, Warnings& warnings) {
  const std::size_t equals = given.find('=');
  const std::string_view name = trim(given.substr(0, equals));
  try {
    if (equals == std::string_view::npos || !config::is_macro_name(name)) {
      throw Error(R"(write it as in 'Rack = "r7"')");
    }
    const std::string_view text = trim(given.substr(equals + 1));
    const Expr value = parsed(text);
    if (value.form() == classad::Form::reference && text.find('.') == std::string_view::npos) {
      warnings.push_back(
          {{"--attribute"},
           fmt::format("{1} is an attribute; for text, write '{0} = \"{1}\"'", name, text)});
    }
    machine.set(Name(name), value);
  } catch (const Error& error) {
    throw Error(fmt::format("--attribute {} is not NAME = EXPRESSION: {}", config::excerpt(given),
                            error.diagnostic().message));
  }
}

void set_requirements(Ad& machine, const Identity& identity) {
  const Name start("Start");
  if (machine.find(Name("Requirements")) != nullptr) {
    throw Error("a worker makes its own Requirements; set START instead");
  }
  if (!identity.can_switch) {
    const std::string text =
        fmt::format("TARGET.Owner =?= {} && ({})", classad::unparse(Value::string(identity.name)),
                    classad::unparse(*machine.find(start)));
    machine.set(start, classad::parse_expression(text, classad::Syntax::new_style));
  }
  machine.set(Name("Requirements"), parsed("START"));
}

void warn_of_startd_policy(const config::Configuration& configuration, Warnings& warnings) {
  constexpr std::array<std::array<std::string_view, 2>, 3> kIgnored{
      {{"NUM_SLOTS SLOT_TYPE_1", "a worker offers one partitionable slot"},
       {"PREEMPT SUSPEND KILL WANT_HOLD", "only the negotiator or a user interrupts a job"},
       {"USER_JOB_WRAPPER STARTER_JOB_ENVIRONMENT STARTD_CRON_JOBLIST",
        "a worker runs each job as it was submitted, and nothing else"}}};
  for (const auto& [names, instead] : kIgnored) {
    for (const std::string_view name : split_list(names)) {
      const config::Macro* macro = configuration.expander().macros().find(name);
      if (macro == nullptr || equal_ignoring_case(trim(macro->text), "false")) continue;
      warnings.push_back({macro->where, fmt::format("{} is ignored: {}", name, instead)});
    }
  }
}

}  // namespace

std::string scratch_folder(const config::Configuration& configuration) {
  const std::string folder = StartdKnobs(configuration).text("EXECUTE").value;
  return folder.empty() ? "/tmp" : folder;
}

Offer make_offer(const Options& options, const config::Configuration& configuration,
                 const Hardware& hardware, const Identity& identity, Warnings& warnings) {
  StartdKnobs knobs(configuration);
  Offer offer{worker_name(options, knobs)};
  offer.gpus = offered_gpus(hardware.gpus,
                            options.gpus ? options.gpus : knobs.amount("MACHINE_RESOURCE_GPUs"));
  offer.scratch_folder = scratch_folder(configuration);
  offer.pressure_limits = pressure_limits(knobs);
  Ad& machine = offer.machine;
  set_knob_attributes(machine, knobs, warnings);
  set_taints(machine, knobs);
  for (const std::string& given : options.attributes) set_given_attribute(machine, given, warnings);
  set_requirements(machine, identity);

  Amounts amounts = usual_resources(options, knobs, hardware);
  amounts.emplace_back("GPUs", std::ssize(offer.gpus));
  add_custom_resources(amounts, configuration, knobs);
  set_resources(machine, amounts);
  set_available_gpus(machine, offer.gpus);

  set_text(machine, "MyType", "Machine");
  set_text(machine, "SlotType", "Partitionable");
  set_integer(machine, "SlotID", 1);
  machine.set(Name("PartitionableSlot"), Expr(Value::boolean(true)));
  warn_of_startd_policy(configuration, warnings);
  return offer;
}

void join_domain(Ad& machine, const std::string& domain) {
  for (const std::string_view name : {"UidDomain", "FileSystemDomain"}) {
    if (machine.find(Name(name)) == nullptr) set_text(machine, name, domain);
  }
}

void set_available_gpus(Ad& machine, const std::vector<Gpu>& gpus) {
  std::vector<Value> ads;
  ads.reserve(gpus.size());
  for (const Gpu& gpu : gpus) ads.push_back(Value::ad(describe(gpu)));
  machine.set(Name("AvailableGPUs"), Expr(Value::list(std::move(ads))));
}

}  // namespace parley::worker
