#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "collector/htcondor/wire/channel.h"
#include "collector/htcondor/wire/token.h"

// The ways in which a client proves who it is. They throw Error when the conversation cannot go on.
namespace parley::wire {

// A client offers a sum of these, and the server picks one or none.
inline constexpr std::int64_t kFolderMethod = 4;
inline constexpr std::int64_t kTokenMethod = 2048;

// A proof that fails leaves both sides free to try another.
struct Proof {
  std::string failure;  // empty if it holds
  std::string user;
  std::optional<Claims> claims;
};

// IDTOKENS. The signature never travels: each side shows that it knows it, and the server can know
// it only from the signing key.
[[nodiscard]] Proof give_token_proof(Channel& channel, const Token& token, const Random& random);
// `signature_of` throws Error for claims that it refuses.
Proof take_token_proof(Channel& channel, const std::function<Secret(const Claims&)>& signature_of,
                       const Random& random);

// FS. The client makes a folder that the server names, and the server sees who owns it. This
// proves nothing about the server.
bool give_folder_proof(Channel& channel);
Proof take_folder_proof(Channel& channel, const std::string& parent, const Random& random);

}  // namespace parley::wire
