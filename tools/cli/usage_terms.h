#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "tools/cli/ledger_options.h"

// `parley usage` as it sets and clears a submitter's factor, floor and ceiling.
namespace parley::cli {

struct TermChanges {
  std::optional<double> factor;
  std::optional<double> floor;
  std::optional<double> ceiling;
  bool clear_factor = false;
  bool clear_floor = false;
  bool clear_ceiling = false;

  bool sets() const { return factor || floor || ceiling; }
  bool any() const { return sets() || clear_factor || clear_floor || clear_ceiling; }
};

// In the live pool, or else in the ledger.
void change_terms(const TermChanges& changes, const std::string& user, const LedgerOptions& ledger);

// "x is not in the ledger", and who may have been meant.
std::string unknown_submitter(std::string_view name, std::span<const std::string_view> known);

}  // namespace parley::cli
