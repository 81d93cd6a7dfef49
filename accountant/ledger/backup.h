#pragma once

#include <string>

namespace parley::accountant {

// Copies one consistent state of the ledger, which may be in use, to a new file that only this user
// can read. The copy is checked and on disk before it gets its name. Throws Error, and leaves no
// copy, if the ledger is damaged or the name is taken.
void back_up(const std::string& ledger, const std::string& copy);

}  // namespace parley::accountant
