#include "classad/support/error.h"

namespace parley {

std::string to_string(const Location& where) {
  std::string text = where.file;
  if (where.line == 0) return text;
  text += (text.empty() ? "line " : ":") + std::to_string(where.line);
  if (where.column != 0) text += ":" + std::to_string(where.column);
  return text;
}

std::string to_string(const Diagnostic& diagnostic) {
  const std::string place = to_string(diagnostic.where);
  return place.empty() ? diagnostic.message : place + ": " + diagnostic.message;
}

Error::Error(Location where, std::string message)
    : std::runtime_error(to_string(Diagnostic{where, message})),
      diagnostic_{std::move(where), std::move(message)} {}

}  // namespace parley
