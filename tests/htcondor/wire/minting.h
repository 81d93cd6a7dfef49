#pragma once

#include <string>

#include <fmt/format.h>

#include "collector/htcondor/wire/crypto.h"
#include "collector/htcondor/wire/signing_keys.h"

namespace parley::wire {

// A token of example.org, by the first key. `more` is JSON that begins with a comma.
inline std::string mint(const SigningKeys& keys, const std::string& subject,
                        const std::string& more = {}) {
  const auto encoded = [](std::string_view bytes) {
    const std::string text = to_base64(bytes);
    return text.substr(0, text.find('='));
  };
  const std::string claims =
      encoded(fmt::format(R"({{"alg":"HS256","kid":"{}"}})", keys.begin()->first)) + "." +
      encoded(fmt::format(R"({{"iss":"example.org","jti":"7","sub":"{}"{}}})", subject, more));
  return claims + "." + encoded(sign(parse_claims(claims), keys).reveal());
}

}  // namespace parley::wire
