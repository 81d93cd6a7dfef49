#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "collector/htcondor/wire/secret.h"

// The library's only use of OpenSSL. Strings hold bytes, and failures throw Error.
namespace parley::wire {

// Passed to the handshakes, so that a recorded one can be played again.
using Random = std::function<std::string(std::size_t count)>;
std::string random_bytes(std::size_t count);

std::string to_base64(std::string_view bytes);
// Of either alphabet, padded or not. Nothing if it is neither.
std::optional<Secret> from_base64(std::string_view text);

enum class Hash { sha1, sha256, sha384, sha512 };
Secret hmac(Hash hash, const Secret& key, std::string_view text);
// 32 bytes, by HKDF with SHA-256.
Secret derive_key(const Secret& material, std::string_view salt, std::string_view purpose);

class Sha256 {
 public:
  static constexpr std::size_t kBytes = 32;

  Sha256();
  void add(std::string_view bytes);
  std::string finish();

 private:
  std::shared_ptr<void> context_;
};

// One side of a Diffie-Hellman exchange on the curve P-256.
class KeyExchange {
 public:
  explicit KeyExchange(const Random& random);

  const std::string& public_key() const { return public_key_; }
  // Throws unless the other side's key is a point of the curve.
  Secret agree(std::string_view their_public_key) const;

 private:
  std::shared_ptr<void> key_;
  std::string public_key_;
};

// AES-256-GCM with the long IV that HTCondor uses.
class Gcm {
 public:
  static constexpr std::size_t kIvBytes = 16;
  static constexpr std::size_t kTagBytes = 16;

  explicit Gcm(const Secret& key);

  // Both append to `out`. The tag, which follows the text, covers `also` too.
  void seal(std::string_view iv, std::string_view also, std::string_view plain, std::string& out);
  // False, with nothing appended, if the tag is wrong.
  bool open(std::string_view iv, std::string_view also, std::string_view sealed, std::string& out);

 private:
  void run(bool sealing, std::string_view iv, std::string_view also, std::string_view text,
           char* out);

  std::shared_ptr<void> context_;
};

}  // namespace parley::wire
