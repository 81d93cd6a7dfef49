#pragma once

#include <string>

namespace parley::accountant {

// A server's hold on a ledger: a lock on the file "LEDGER.lock", which ends with this object or
// with the process.
class Ownership {
 public:
  // Throws Error if another has it.
  explicit Ownership(const std::string& ledger);
  ~Ownership();
  Ownership(const Ownership&) = delete;
  Ownership& operator=(const Ownership&) = delete;

 private:
  int descriptor_;
};

bool was_ever_owned(const std::string& ledger);

// Throws Error if a server owns the ledger. It creates and locks nothing.
void refuse_if_owned(const std::string& ledger);

}  // namespace parley::accountant
