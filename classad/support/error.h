#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>
#include <vector>

namespace parley {

// A place in a user's file. Lines and columns count from 1; an empty or zero part is unknown.
struct Location {
  std::string file;
  std::size_t line = 0;
  std::size_t column = 0;

  bool operator==(const Location&) const = default;
};

// What is wrong and what to do about it, in words for the user.
struct Diagnostic {
  Location where;
  std::string message;

  bool operator==(const Diagnostic&) const = default;
};

// Faults that do not stop the work are collected and returned beside its result.
using Warnings = std::vector<Diagnostic>;

// "file:line:column", leaving out what is unknown.
std::string to_string(const Location& where);
std::string to_string(const Diagnostic& diagnostic);

// The one way Parley refuses input or fails a request. Other libraries' errors become this at the
// boundary. The ClassAd values `undefined` and `error` are results, and never throw.
class Error : public std::runtime_error {
 public:
  explicit Error(std::string message) : Error({}, std::move(message)) {}
  Error(Location where, std::string message);

  const Diagnostic& diagnostic() const { return diagnostic_; }

 private:
  Diagnostic diagnostic_;
};

}  // namespace parley
