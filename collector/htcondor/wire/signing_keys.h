#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "collector/htcondor/wire/settings.h"
#include "collector/htcondor/wire/token.h"
#include "config/macro/host.h"

namespace parley::wire {

// By the name that a token gives.
using SigningKeys = std::map<std::string, Secret>;

// The pool's key and those of its key folder. One that cannot be read is a warning.
SigningKeys read_signing_keys(const Settings& settings, const config::Host& host,
                              Warnings& warnings);

// The signature that a true token with these claims has. Throws Error if no key would give one.
Secret sign(const Claims& claims, const SigningKeys& keys);

// Throws Error if the token has expired, is too old or is revoked.
void check_validity(const Claims& claims, const Settings& settings, std::int64_t now);

// Whether the token's scope lets it be used at this level.
bool scope_allows(std::string_view scope, Level level);

}  // namespace parley::wire
