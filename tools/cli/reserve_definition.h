#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "negotiator/reservations/definition.h"
#include "tools/cli/command.h"

namespace parley::cli {

// A definition from a file, or from plain flags that describe one stage.
class DefinitionOptions {
 public:
  void add_to(Command& command);
  reservations::Definition read() const;

 private:
  bool has_plain_flags() const;
  reservations::Definition from_flags() const;
  reservations::Stage stage_from_flags() const;

  std::string file_;
  std::optional<double> cpus_;
  std::optional<double> gpus_;
  std::string memory_;
  std::string disk_;
  unsigned jobs_ = 0;
  unsigned gang_ = 0;
  std::string duration_;
  std::optional<std::int64_t> from_;
  std::optional<std::int64_t> by_;
  std::string every_;
  std::string requirements_;

  // These also override a file's.
  std::string name_;
  std::string agent_;
  std::string direction_;
};

}  // namespace parley::cli
