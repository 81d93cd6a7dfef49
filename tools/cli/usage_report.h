#pragma once

#include "accountant/ledger/reader.h"

// `parley usage` as of the last cycle.
namespace parley::cli {

void print_usage_tables(const accountant::Accounts& accounts);
void print_usage_json(const accountant::Accounts& accounts);

}  // namespace parley::cli
