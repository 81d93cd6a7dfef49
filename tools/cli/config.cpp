#include <memory>
#include <string>
#include <unordered_set>
#include <vector>

#include "classad/support/text.h"
#include "classad/support/unicode.h"
#include "config/configuration.h"
#include "tools/cli/command.h"
#include "tools/cli/config_check.h"
#include "tools/cli/output.h"

namespace parley::cli {
namespace {

struct ConfigGetOptions {
  std::string config;
  std::vector<std::string> knobs;
  bool json = false;
};

void print_knobs_as_json(const std::vector<config::Knob>& knobs) {
  std::unordered_set<std::string_view> seen;
  Json json;
  json.begin_object();
  for (const config::Knob& knob : knobs) {
    if (seen.insert(knob.name).second) json.field(knob.name, knob.value);
  }
  print_json(json.end_object());
}

std::string origin_of(const config::Knob& knob) {
  if (knob.where.line != 0) return to_string(knob.where);
  return knob.value ? "default" : "not defined";
}

// In the language's own form, and never shortened, so that it can be pasted into a file.
void print_knob(const config::Knob& knob) {
  const std::string value = knob.value.value_or("");
  std::string text = printable(knob.name);
  if (value.find('\n') == std::string::npos) {
    text += value.empty() ? " =" : " = " + printable(value);
  } else {
    text += " @=end\n";
    for (const std::string_view line : split_list(value, "\n")) text += printable(line) + "\n";
    text += "@end";
  }
  print(text + "\n  # " + printable(origin_of(knob)) + "\n");
}

void run_config_get(const ConfigGetOptions& options) {
  if (options.config.empty() && options.knobs.empty()) {
    wrong_usage("name a file with --config, or a knob to see its default");
  }
  Warnings warnings;
  const auto configuration = config::Configuration::from_file(options.config, warnings);
  print_warnings(warnings);
  const auto knobs =
      configuration.get(options.knobs.empty() ? configuration.names() : options.knobs);
  if (options.json) return print_knobs_as_json(knobs);
  for (const config::Knob& knob : knobs) print_knob(knob);
}

}  // namespace

void add_config_command(Command& parley) {
  const auto options = std::make_shared<ConfigGetOptions>();
  Command config = parley.subcommand("config", "Inspect an HTCondor configuration");
  config.example("parley config check --config pool.conf");
  Command get =
      config.subcommand("get", "Show knobs as the negotiator sees them, and where they are set");
  get.text("--config", options->config, "FILE", "The configuration; without it, the defaults");
  get.flag("--json", options->json, "Print JSON");
  get.texts("KNOB", options->knobs, "", "The knobs to show; with none, all that the files define");
  get.on_run([options] { run_config_get(*options); });
  get.example("parley config get --config pool.conf GROUP_NAMES PRIORITY_HALFLIFE");
  add_config_check_command(config);
}

}  // namespace parley::cli
