// A configuration, and the files that it includes.

#include <algorithm>
#include <array>

#include "collector/live/settings.h"
#include "config/check/check.h"
#include "tests/fuzz/input_host.h"
#include "tools/worker/offer.h"

namespace parley::fuzz {
namespace {

using config::Configuration;

void read_as_server(const Configuration& configuration, Warnings& warnings) {
  live::read_settings(configuration, warnings);
}

void read_as_worker(const Configuration& configuration, Warnings& warnings) {
  worker::make_offer({}, configuration, {}, {.can_switch = true}, warnings);
}

void check_groups(const config::Policy& policy) {
  for (config::GroupId id = 1; id < policy.groups.size(); ++id) {
    const config::Group& group = policy.groups[id];
    require(group.parent < id, "a parent comes before its children", group.name);
    require(group.quota.value >= 0, "a quota is a number, 0 or more", group.name);
    require(policy.group_of(group.name + ".@example.org") == id, "a group can be joined",
            group.name);
  }
}

void fuzz_config(std::string_view input) {
  const InputHost host(input);
  Warnings warnings;
  const auto configuration =
      accepted([&] { return Configuration::from_file(InputHost::kMainFile, warnings, host); });
  if (!configuration) return;
  for (const std::string& name : configuration->names()) {
    accepted([&] { return configuration->get({name}); });
  }
  const auto settings = accepted([&] { return live::read_settings(*configuration, warnings); });
  if (settings) check_groups(settings->policy);

  const std::array<config::KnobConsumer, 2> consumers{
      {{read_as_server}, {read_as_worker, "a worker"}}};
  const auto findings = accepted([&] {
    return check_configuration(*configuration, consumers,
                               [](const auto&, auto&) { return std::nullopt; });
  });
  // A random value may differ from one reading to the next.
  if (settings || !findings || input.find('$') != std::string_view::npos) return;
  require(std::ranges::count(*findings, config::Severity::error, &config::Finding::severity) > 0,
          "the check finds an error in what a server refuses");
}

const Target kConfigTarget("config", fuzz_config);

}  // namespace
}  // namespace parley::fuzz
