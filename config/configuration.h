#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "config/macro/expander.h"

namespace parley::config {

// A knob as the negotiator sees it.
struct Knob {
  std::string name;
  std::optional<std::string> value;  // expanded; nothing if undefined or empty
  Location where;                    // empty unless a file sets it
};

// HTCondor configuration files as the negotiator sees them, over HTCondor's defaults. Macros are
// expanded only when asked for, so a fault in one does not touch the others.
class Configuration {
 public:
  // Both go on to LOCAL_CONFIG_DIR and LOCAL_CONFIG_FILE, and throw Error for a malformed file.
  // An empty path gives the defaults alone. `host` must outlive the result.
  static Configuration from_file(const std::string& path, Warnings& warnings,
                                 const Host& host = system_host());
  static Configuration from_text(std::string_view text, Warnings& warnings,
                                 const Host& host = system_host());

  // What the files define, in order of name.
  std::vector<std::string> names() const;
  // Throws Error if one of them does not expand.
  std::vector<Knob> get(const std::vector<std::string>& names) const;

  // Valid while this Configuration stays where it is.
  Expander expander() const { return {macros_, *host_}; }
  // To watch what is looked up from now on, or to hide a knob.
  void set_overlay(MacroTable::Overlay overlay) { macros_.set_overlay(std::move(overlay)); }

 private:
  explicit Configuration(const Host& host);

  MacroTable macros_;
  const Host* host_;
};

}  // namespace parley::config
