#include <boost/algorithm/hex.hpp>

#include "collector/htcondor/wire/proofs.h"

namespace parley::wire {
namespace {

// A constant of the protocol, with no meaning of its own.
constexpr std::string_view kProofSalt =
    "3e4a502047d5f4e5dc7c69bb5210cbb6167add8084f7dd9ef3ad2cca71d283dd"
    "114a4fbb7b1ee90adfa862c44304de5473a3172f735c2cbb6e775b5d40d39fac"
    "e873182523f9252b623be0d4b167a3a8040cacfee9ee3da02c0abbf4d9d8b11f"
    "89004c943923ce5d9508bb3f04bc66a3fa20a13a416c5e6f4e0d3187d45fc783"
    "35c5e485db2c5a3717970cc26e7b6b9d1965b47a67df77a31f22f08a6c0ba570"
    "97a21a9ca7c60424f72739ab5cb915a4185bd109828e35e42108ab851c08a3df"
    "fde0e3b06f3d3938cdad6df6ef9a6f6dc2cb74f0228512eb7a3d6823010684b0"
    "15c12ac3014c4f9f938e384dad1e3bd745ff8c141fd70b465ba8af5d1b98b4b1";

constexpr std::size_t kChallengeBytes = 256;
constexpr std::string_view kServerName = "condor@password";
constexpr std::int64_t kGoOn = 0;
constexpr std::int64_t kGiveUp = -1;

// What the two sides have told each other, and their answers to it.
struct Exchange {
  std::string client;
  std::string server;
  std::string client_challenge;
  std::string server_challenge;

  Secret server_answer(const Secret& key) const {
    return hmac(Hash::sha1, key,
                client + ' ' + server + '\0' + client_challenge + server_challenge);
  }
  Secret client_answer(const Secret& key) const {
    return hmac(Hash::sha1, key, client + '\0' + server_challenge);
  }
};

Secret proof_key(const Claims& claims, const Secret& signature) {
  return derive_key(signature, boost::algorithm::unhex(std::string(kProofSalt)) + claims.text,
                    "master ka");
}

void put_name(Channel& channel, std::string_view name) {
  channel.put_integer(std::ssize(name)).put_text(name);
}

void put_counted(Channel& channel, std::string_view bytes) {
  channel.put_integer(std::ssize(bytes)).put_bytes(bytes);
}

std::string read_name(Channel& channel) {
  channel.read_integer();
  return channel.read_text();
}

std::string read_counted(Channel& channel) {
  const auto size = static_cast<std::uint64_t>(channel.read_integer());
  if (size > kChallengeBytes) throw Error("it sent a part of its proof that is too long");
  return std::string(channel.read_bytes(size));
}

// The second of the three messages.
struct ServerTurn {
  std::int64_t status = kGiveUp;
  Exchange exchange;
  Secret answer;

  static ServerTurn read(Channel& channel) {
    ServerTurn turn{
        channel.read_integer(),
        {read_name(channel), read_name(channel), read_counted(channel), read_counted(channel)},
        Secret(read_counted(channel))};
    channel.read_end();
    return turn;
  }

  void send(Channel& channel) const {
    channel.put_integer(status);
    put_name(channel, exchange.client);
    put_name(channel, exchange.server);
    put_counted(channel, exchange.client_challenge);
    put_counted(channel, exchange.server_challenge);
    put_counted(channel, answer.reveal());
    channel.end_message();
  }
};

}  // namespace

Proof give_token_proof(Channel& channel, const Token& token, const Random& random) {
  const Claims& claims = token.claims;
  Exchange exchange{.client = claims.subject.empty() ? claims.id : claims.subject,
                    .client_challenge = random(kChallengeBytes)};
  put_name(channel.put_integer(kGoOn), exchange.client);
  put_counted(channel.put_text(claims.text), exchange.client_challenge);
  channel.end_message();

  const ServerTurn turn = ServerTurn::read(channel);
  exchange.server = turn.exchange.server;
  exchange.server_challenge = turn.exchange.server_challenge;
  const Secret key = proof_key(claims, token.signature);
  const bool is_proved = turn.status == kGoOn &&
                         exchange.server_challenge.size() == kChallengeBytes &&
                         turn.answer == exchange.server_answer(key);

  // A server that has not proved itself gets no answer to work on.
  put_name(channel.put_integer(is_proved ? kGoOn : kGiveUp), exchange.client);
  put_counted(channel, exchange.server_challenge);
  put_counted(channel, (is_proved ? exchange.client_answer(key) : Secret()).reveal());
  channel.end_message();
  if (is_proved) return {};
  if (turn.status != kGoOn) {
    return {"it refuses the token, which may be revoked or too old; its log says why"};
  }
  return {
      "it does not have the key that signed the token: either the token is not this pool's, or "
      "the daemon is not"};
}

Proof take_token_proof(Channel& channel, const std::function<Secret(const Claims&)>& signature_of,
                       const Random& random) {
  const bool has_token = channel.read_integer() == kGoOn;
  Exchange exchange{read_name(channel), std::string(kServerName)};
  const std::string claims_text = channel.read_text();
  exchange.client_challenge = read_counted(channel);
  channel.read_end();

  Proof proof;
  ServerTurn turn;
  Secret key;
  try {
    if (!has_token) throw Error("it has no token for this pool");
    const Claims& claims = proof.claims.emplace(parse_claims(claims_text));
    key = proof_key(claims, signature_of(claims));
    if (exchange.client != claims.subject || exchange.client_challenge.size() != kChallengeBytes) {
      throw Error("its proof does not fit its token");
    }
    exchange.server_challenge = random(kChallengeBytes);
    turn = {kGoOn, exchange, exchange.server_answer(key)};
  } catch (const Error& error) {
    proof.failure = error.what();
  }
  turn.send(channel);

  const bool goes_on = channel.read_integer() == kGoOn;
  read_name(channel);
  read_counted(channel);
  const Secret answer(read_counted(channel));
  channel.read_end();
  if (!proof.failure.empty()) return {proof.failure};
  if (!goes_on) return {"its token was signed with another key"};
  // The client believes that it has succeeded, and there is no message to say otherwise.
  if (answer != exchange.client_answer(key)) throw Error("it does not know its token's signature");
  proof.user = exchange.client;
  return proof;
}

}  // namespace parley::wire
