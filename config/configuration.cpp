#include "config/configuration.h"

#include <filesystem>

#include "config/defaults.h"
#include "config/local_files.h"
#include "config/macro/interpreter.h"

namespace parley::config {
namespace {

// Ads in the long form are valid as macros, and would leave every knob at its default.
bool holds_ads(const MacroTable& macros) {
  const auto has = [&](std::string_view name) { return macros.find(name) != nullptr; };
  return has("MyType") || (has("ClusterId") && has("ProcId")) ||
         (has("Name1") && has("Priority1")) || (has("Name") && (has("Priority") || has("State")));
}

}  // namespace

Configuration::Configuration(const Host& host) : macros_("NEGOTIATOR"), host_(&host) {
  set_defaults(macros_);
  for (const auto& [name, text] : host.facts()) macros_.set_default(name, text);
}

Configuration Configuration::from_file(const std::string& path, Warnings& warnings,
                                       const Host& host) {
  Configuration configuration(host);
  if (path.empty()) return configuration;
  const std::string folder = std::filesystem::path(path).parent_path();
  configuration.macros_.set_default("CONFIG_ROOT", folder.empty() ? "." : folder);

  Interpreter interpreter(configuration.macros_, host, warnings);
  if (!interpreter.read_file(path, {})) {
    throw Error({path}, "no such configuration file; check the name");
  }
  if (holds_ads(configuration.macros_)) {
    throw Error({path}, "this holds ads, not configuration; check the name");
  }
  read_local_files(interpreter, configuration.expander(), warnings);
  return configuration;
}

Configuration Configuration::from_text(std::string_view text, Warnings& warnings,
                                       const Host& host) {
  Configuration configuration(host);
  Interpreter interpreter(configuration.macros_, host, warnings);
  interpreter.read_text(text, "");
  read_local_files(interpreter, configuration.expander(), warnings);
  return configuration;
}

std::vector<std::string> Configuration::names() const {
  std::vector<std::string> defined;
  for (const Macro* macro : macros_.assigned()) defined.push_back(macro->name);
  return defined;
}

std::vector<Knob> Configuration::get(const std::vector<std::string>& names) const {
  Expander values = expander();
  std::vector<Knob> knobs;
  for (const std::string& name : names) {
    Knob& knob = knobs.emplace_back(Knob{name});
    const Macro* macro = macros_.find(name);
    if (macro == nullptr) continue;
    knob.where = macro->where;
    if (std::string value = values.expand(*macro); !value.empty()) knob.value = std::move(value);
  }
  return knobs;
}

}  // namespace parley::config
