#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "classad/support/error.h"
#include "classad/value.h"
#include "collector/htcondor/wire/secret.h"

namespace parley::wire {

// What an IDTOKEN says. Without its signature it proves nothing.
struct Claims {
  std::string text;  // HEADER.PAYLOAD, as signed
  std::string algorithm;
  std::string key_name;
  std::string issuer;
  std::string subject;
  std::string id;
  std::string scope;
  std::optional<std::int64_t> issued;
  std::optional<std::int64_t> expires;
  bool is_capability = false;
  std::vector<std::pair<std::string, classad::Value>> all;  // the scalars of the payload
};

struct Token {
  Claims claims;
  Secret signature;
};

// These throw Error, which never quotes the token.
Claims parse_claims(std::string_view text);
// One token a line, as condor_token_create writes them; blank lines and comments are skipped.
// There must be at least one.
std::vector<Token> parse_tokens(std::string_view text, const std::string& file_name);
std::vector<Token> read_tokens(const std::string& path);

}  // namespace parley::wire
