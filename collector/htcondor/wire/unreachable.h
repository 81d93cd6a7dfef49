#pragma once

#include <string>

#include "classad/support/error.h"

namespace parley::wire {

// A peer cannot be reached, hangs up or is too slow, so trying again may help. A plain Error means
// that it refuses Parley, or breaks the protocol.
class Unreachable : public Error {
 public:
  using Error::Error;
};

// Throws an error of the same kind, with these words.
[[noreturn]] inline void throw_like(const Error& error, const std::string& message) {
  if (dynamic_cast<const Unreachable*>(&error) != nullptr) throw Unreachable(message);
  throw Error(message);
}

}  // namespace parley::wire
