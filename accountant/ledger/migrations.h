#pragma once

#include <span>
#include <string_view>

namespace parley::accountant {

// Step n takes a ledger from version n to n + 1. Steps are only ever added, never edited, and each
// version has a sample in tests/data/ledgers.
using Migrations = std::span<const std::string_view>;
Migrations ledger_migrations();

}  // namespace parley::accountant
