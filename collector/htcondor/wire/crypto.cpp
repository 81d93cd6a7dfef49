#include "collector/htcondor/wire/crypto.h"

#include <algorithm>
#include <array>

#include <fmt/format.h>
#include <openssl/core_names.h>
#include <openssl/ec.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/kdf.h>
#include <openssl/param_build.h>
#include <openssl/rand.h>

#include "classad/support/error.h"

namespace parley::wire {
namespace {

constexpr const char* kCurve = SN_X9_62_prime256v1;
constexpr std::size_t kKeyBytes = 32;
constexpr std::size_t kPointBytes = 1 + 2 * kKeyBytes;

// Failure is a null pointer, or a number below 1.
template <typename Result>
Result succeed(Result result, std::string_view task) {
  if (std::less<Result>()(Result{}, result)) return result;
  const char* reason = ERR_reason_error_string(ERR_peek_last_error());
  ERR_clear_error();
  throw Error(fmt::format("OpenSSL cannot {}: {}", task, reason ? reason : "it gives no reason"));
}

template <typename Object>
auto own(Object* object, void (*release)(Object*)) {
  return std::unique_ptr<Object, void (*)(Object*)>(succeed(object, "start its work"), release);
}

const unsigned char* octets(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}
unsigned char* room(char* text) { return reinterpret_cast<unsigned char*>(text); }
int length(std::string_view text) { return static_cast<int>(text.size()); }

Secret take_secret(char* bytes, std::size_t size) {
  Secret secret({bytes, size});
  OPENSSL_cleanse(bytes, size);
  return secret;
}

// `scalar` is null for another's key.
auto curve_key(std::string_view point, const BIGNUM* scalar) {
  constexpr std::string_view kTask = "use a key of the curve P-256";
  const auto parts = own(OSSL_PARAM_BLD_new(), OSSL_PARAM_BLD_free);
  succeed(OSSL_PARAM_BLD_push_utf8_string(parts.get(), OSSL_PKEY_PARAM_GROUP_NAME, kCurve, 0),
          kTask);
  succeed(OSSL_PARAM_BLD_push_octet_string(parts.get(), OSSL_PKEY_PARAM_PUB_KEY, point.data(),
                                           point.size()),
          kTask);
  if (scalar) succeed(OSSL_PARAM_BLD_push_BN(parts.get(), OSSL_PKEY_PARAM_PRIV_KEY, scalar), kTask);
  const auto parameters = own(OSSL_PARAM_BLD_to_param(parts.get()), OSSL_PARAM_free);
  const auto context = own(EVP_PKEY_CTX_new_from_name(nullptr, "EC", nullptr), EVP_PKEY_CTX_free);
  EVP_PKEY* key = nullptr;
  succeed(EVP_PKEY_fromdata_init(context.get()), kTask);
  succeed(EVP_PKEY_fromdata(context.get(), &key, EVP_PKEY_KEYPAIR, parameters.get()), kTask);
  return own(key, EVP_PKEY_free);
}

}  // namespace

Secret::~Secret() { OPENSSL_cleanse(bytes_.data(), bytes_.size()); }

bool operator==(const Secret& a, const Secret& b) {
  return a.bytes_.size() == b.bytes_.size() &&
         CRYPTO_memcmp(a.bytes_.data(), b.bytes_.data(), a.bytes_.size()) == 0;
}

std::string random_bytes(std::size_t count) {
  std::string bytes(count, '\0');
  succeed(RAND_bytes(room(bytes.data()), length(bytes)), "draw random bytes");
  return bytes;
}

std::string to_base64(std::string_view bytes) {
  std::string text((bytes.size() + 2) / 3 * 4, '\0');
  EVP_EncodeBlock(room(text.data()), octets(bytes), length(bytes));
  return text;
}

std::optional<Secret> from_base64(std::string_view text) {
  constexpr std::string_view kAlphabets =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/-_";
  text = text.substr(0, text.find_last_not_of('=') + 1);
  if (text.size() % 4 == 1 || text.find_first_not_of(kAlphabets) != text.npos) return std::nullopt;
  std::string padded(text);
  std::ranges::replace(padded, '-', '+');
  std::ranges::replace(padded, '_', '/');
  padded.resize((text.size() + 3) / 4 * 4, '=');
  std::string bytes(padded.size(), '\0');
  if (EVP_DecodeBlock(room(bytes.data()), octets(padded), length(padded)) < 0) return std::nullopt;
  return take_secret(bytes.data(), text.size() * 3 / 4);
}

Secret hmac(Hash hash, const Secret& key, std::string_view text) {
  constexpr std::array kNames = {"SHA1", "SHA256", "SHA384", "SHA512"};
  std::array<char, EVP_MAX_MD_SIZE> code{};
  std::size_t size = 0;
  succeed(EVP_Q_mac(nullptr, "HMAC", nullptr, kNames.at(static_cast<std::size_t>(hash)), nullptr,
                    key.reveal().data(), key.reveal().size(), octets(text), text.size(),
                    room(code.data()), code.size(), &size),
          "compute an HMAC");
  return take_secret(code.data(), size);
}

Secret derive_key(const Secret& material, std::string_view salt, std::string_view purpose) {
  constexpr std::string_view kTask = "derive a key";
  const auto owned = own(EVP_PKEY_CTX_new_id(EVP_PKEY_HKDF, nullptr), EVP_PKEY_CTX_free);
  EVP_PKEY_CTX* context = owned.get();
  const std::string_view bytes = material.reveal();
  std::array<char, kKeyBytes> key{};
  std::size_t size = key.size();
  succeed(EVP_PKEY_derive_init(context), kTask);
  succeed(EVP_PKEY_CTX_set_hkdf_md(context, EVP_sha256()), kTask);
  succeed(EVP_PKEY_CTX_set1_hkdf_salt(context, octets(salt), length(salt)), kTask);
  succeed(EVP_PKEY_CTX_set1_hkdf_key(context, octets(bytes), length(bytes)), kTask);
  succeed(EVP_PKEY_CTX_add1_hkdf_info(context, octets(purpose), length(purpose)), kTask);
  succeed(EVP_PKEY_derive(context, room(key.data()), &size), kTask);
  return take_secret(key.data(), size);
}

Sha256::Sha256() : context_(own(EVP_MD_CTX_new(), EVP_MD_CTX_free)) {
  succeed(EVP_DigestInit(static_cast<EVP_MD_CTX*>(context_.get()), EVP_sha256()), "hash");
}

void Sha256::add(std::string_view bytes) {
  succeed(EVP_DigestUpdate(static_cast<EVP_MD_CTX*>(context_.get()), bytes.data(), bytes.size()),
          "hash");
}

std::string Sha256::finish() {
  std::string digest(kBytes, '\0');
  succeed(EVP_DigestFinal(static_cast<EVP_MD_CTX*>(context_.get()), room(digest.data()), nullptr),
          "hash");
  return digest;
}

KeyExchange::KeyExchange(const Random& random) : public_key_(kPointBytes, '\0') {
  constexpr std::string_view kTask = "make a key of the curve P-256";
  const auto curve = own(EC_GROUP_new_by_curve_name(NID_X9_62_prime256v1), EC_GROUP_free);
  const auto scalar = own(BN_secure_new(), BN_clear_free);
  BN_set_flags(scalar.get(), BN_FLG_CONSTTIME);
  while (BN_is_zero(scalar.get()) || BN_cmp(scalar.get(), EC_GROUP_get0_order(curve.get())) >= 0) {
    std::string drawn = random(kKeyBytes);
    succeed(BN_bin2bn(octets(drawn), length(drawn), scalar.get()), kTask);
    OPENSSL_cleanse(drawn.data(), drawn.size());
  }
  const auto point = own(EC_POINT_new(curve.get()), EC_POINT_free);
  succeed(EC_POINT_mul(curve.get(), point.get(), scalar.get(), nullptr, nullptr, nullptr), kTask);
  succeed(EC_POINT_point2oct(curve.get(), point.get(), POINT_CONVERSION_UNCOMPRESSED,
                             room(public_key_.data()), public_key_.size(), nullptr),
          kTask);
  key_ = curve_key(public_key_, scalar.get());
}

Secret KeyExchange::agree(std::string_view their_public_key) const {
  constexpr std::string_view kTask = "agree on a key with the peer";
  const auto theirs = curve_key(their_public_key, nullptr);
  const auto context =
      own(EVP_PKEY_CTX_new(static_cast<EVP_PKEY*>(key_.get()), nullptr), EVP_PKEY_CTX_free);
  std::array<char, kKeyBytes> shared{};
  std::size_t size = shared.size();
  succeed(EVP_PKEY_derive_init(context.get()), kTask);
  succeed(EVP_PKEY_derive_set_peer(context.get(), theirs.get()), kTask);
  succeed(EVP_PKEY_derive(context.get(), room(shared.data()), &size), kTask);
  return take_secret(shared.data(), size);
}

Gcm::Gcm(const Secret& key) : context_(own(EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free)) {
  auto* context = static_cast<EVP_CIPHER_CTX*>(context_.get());
  succeed(key.reveal().size() == kKeyBytes, "use a key of that size");
  succeed(EVP_EncryptInit_ex(context, EVP_aes_256_gcm(), nullptr, nullptr, nullptr), "use AES");
  succeed(EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_GCM_SET_IVLEN, kIvBytes, nullptr), "use AES");
  succeed(EVP_EncryptInit_ex(context, nullptr, nullptr, octets(key.reveal()), nullptr), "use AES");
}

void Gcm::run(bool sealing, std::string_view iv, std::string_view also, std::string_view text,
              char* out) {
  auto* context = static_cast<EVP_CIPHER_CTX*>(context_.get());
  int size = 0;
  succeed(EVP_CipherInit_ex(context, nullptr, nullptr, nullptr, octets(iv), sealing), "use AES");
  succeed(EVP_CipherUpdate(context, nullptr, &size, octets(also), length(also)), "use AES");
  succeed(EVP_CipherUpdate(context, room(out), &size, octets(text), length(text)), "use AES");
}

void Gcm::seal(std::string_view iv, std::string_view also, std::string_view plain,
               std::string& out) {
  auto* context = static_cast<EVP_CIPHER_CTX*>(context_.get());
  out.resize(out.size() + plain.size() + kTagBytes);
  char* tag = out.data() + out.size() - kTagBytes;
  run(true, iv, also, plain, tag - plain.size());
  int size = 0;
  succeed(EVP_CipherFinal_ex(context, room(tag), &size), "use AES");
  succeed(EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_GCM_GET_TAG, kTagBytes, tag), "use AES");
}

bool Gcm::open(std::string_view iv, std::string_view also, std::string_view sealed,
               std::string& out) {
  if (sealed.size() < kTagBytes) return false;
  auto* context = static_cast<EVP_CIPHER_CTX*>(context_.get());
  const std::string_view text = sealed.substr(0, sealed.size() - kTagBytes);
  std::array<char, kTagBytes> tag{};
  sealed.copy(tag.data(), tag.size(), text.size());
  const std::size_t start = out.size();
  out.resize(start + text.size());
  run(false, iv, also, text, out.data() + start);
  succeed(EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_GCM_SET_TAG, kTagBytes, tag.data()), "use AES");
  int size = 0;
  if (EVP_CipherFinal_ex(context, room(tag.data()), &size) > 0) return true;
  out.resize(start);
  return false;
}

}  // namespace parley::wire
