#pragma once

#include <cstdint>
#include <string>

#include "accountant/ledger/migrations.h"
#include "accountant/ledger/sqlite.h"

// What makes a file a ledger, and of which version.
namespace parley::accountant {

// 0 for an empty database. Throws Error for another program's database or a version after `newest`.
// Call it inside a transaction.
std::int64_t format_version(sql::Connection& connection, std::int64_t newest);

// Brings the database to the last version, as part of the transaction.
void migrate(sql::Transaction& transaction, Migrations migrations);

// The version of a file, found without changing it; 0 if there is none. It reads every page, and
// also throws Error for damage, as which an empty file counts if a server has owned it.
std::int64_t inspect_ledger(const std::string& path, bool was_owned);

// Returns `path` if a sound ledger is there. Otherwise throws Error, which says how to make one.
std::string existing_ledger(const std::string& path);

}  // namespace parley::accountant
