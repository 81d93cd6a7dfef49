#include "collector/htcondor/wire/greeting.h"

#include <algorithm>

#include <fmt/format.h>

#include "classad/support/text.h"
#include "collector/htcondor/wire/proofs.h"

namespace parley::wire {
namespace {

constexpr int kSharedPortConnect = 75;

// A daemon names only those of its methods that the client lists. So all are listed, to learn what
// it wants, and only those that Parley has are then tried.
constexpr std::string_view kEveryMethod =
    "TOKEN,FS,SSL,SCITOKENS,KERBEROS,PASSWORD,MUNGE,FS_REMOTE,NTSSPI,CLAIMTOBE,ANONYMOUS";

class Greeting {
 public:
  Greeting(Channel& channel, int command, const Credentials& credentials)
      : channel_(channel),
        command_(command),
        credentials_(credentials),
        policy_(credentials.policy),
        uses_token_(!credentials.tokens.empty() && has_word(policy_.methods, "TOKEN") &&
                    policy_.authentication != Need::never),
        // Only a token proves the daemon, so an impostor must not be able to talk Parley out of it.
        authentication_(uses_token_ ? Need::required : policy_.authentication) {}

  Session run() {
    const KeyExchange exchange(credentials_.random);
    propose(exchange);
    const Terms decided = read_decision();
    if (decided.text("CryptoMethods") != "AES") {
      throw Error(
          "it does not allow AES, and Parley lacks BLOWFISH and 3DES; add AES to its "
          "SEC_*_CRYPTO_METHODS");
    }
    const Secret key = agree_on_key(exchange, decided);
    if (decided.says_yes("Authentication")) {
      authenticate(decided);
    } else if (authentication_ == Need::required) {
      throw Error("it declines to authenticate, which is required");
    }
    channel_.packets().encrypt(key, credentials_.random);
    return conclude(decided, key);
  }

 private:
  void propose(const KeyExchange& exchange) {
    channel_.put_integer(kAuthenticate);
    Terms()
        .set_number("Command", command_)
        .set("RemoteVersion", kCondorVersion)
        .set("Subsystem", "NEGOTIATOR")
        .set("OutgoingNegotiation", "REQUIRED")
        .set("Authentication", to_string(authentication_))
        .set("AuthenticationNew", to_string(authentication_))
        .set("AuthMethods", kEveryMethod)
        .set("Encryption", to_string(policy_.encryption))
        .set("Integrity", to_string(policy_.integrity))
        .set("CryptoMethods", "AES")
        .set("ECDHPublicKey", to_base64(exchange.public_key()))
        .set("Enact", "NO")
        .set("NewSession", "YES")
        .set_flag("NegotiatedSession", true)
        .set("SessionDuration", std::to_string(policy_.session_duration.count()))
        .set_number("SessionLease", policy_.session_lease.count())
        .send(channel_);
  }

  Terms read_decision() try { return Terms::read(channel_); } catch (const Error& error) {
    throw_like(error,
               fmt::format("{}, as the handshake began; it may not be a daemon that takes command "
                           "{}, or its SEC_* knobs may forbid what Parley's require",
                           error.what(), command_));
  }

  void authenticate(const Terms& decided) {
    const std::vector<std::string> accepted = decided.words("AuthMethodsList");
    if (uses_token_) {
      if (!has_word(accepted, "TOKEN")) refuse_methods(accepted, "IDTOKENS");
      const Token& token = choose_token(decided);
      if (!offer(kTokenMethod)) throw Error("it names IDTOKENS, but then declines it");
      const Proof proof = give_token_proof(channel_, token, credentials_.random);
      if (proof.failure.empty()) return read_no_key();
      // Told that no other method follows, the daemon logs its reason.
      channel_.put_integer(0).end_message();
      channel_.packets().flush();
      throw Error(proof.failure);
    }
    const bool uses_folder = has_word(policy_.methods, "FS") && has_word(accepted, "FS") &&
                             channel_.transport().peer_is_local();
    if (uses_folder && offer(kFolderMethod) && give_folder_proof(channel_)) return read_no_key();
    if (authentication_ == Need::required || decided.flag("AuthRequired").value_or(true)) {
      if (uses_folder) throw Error("it does not accept Parley's proof by FS");
      refuse_methods(accepted, "IDTOKENS if given a token, and FS on its own host");
    }
    offer(0);
  }

  [[noreturn]] static void refuse_methods(const std::vector<std::string>& accepted,
                                          std::string_view usable) {
    throw Error(
        fmt::format("it authenticates by {}, and Parley only by {}; see the knobs "
                    "SEC_*_AUTHENTICATION_METHODS of both",
                    shown(accepted), usable));
  }

  const Token& choose_token(const Terms& decided) const {
    const std::string domain = decided.text("TrustDomain");
    const std::string key_list = decided.text("IssuerKeys");
    const std::vector<std::string_view> keys = split_list(key_list);
    bool has_expired = false;
    for (const Token& token : credentials_.tokens) {
      const Claims& claims = token.claims;
      if (!domain.empty() && claims.issuer != domain) continue;
      if (!keys.empty() && std::ranges::find(keys, claims.key_name) == keys.end()) continue;
      if (!claims.expires || *claims.expires >= credentials_.now) return token;
      has_expired = true;
    }
    if (has_expired) throw Error("the token for it has expired; make one with condor_token_create");
    const Claims& first = credentials_.tokens.front().claims;
    throw Error(
        fmt::format("it takes tokens of the trust domain {} by the keys {}, but Parley's is "
                    "of {} by the key {}",
                    shown(domain), shown(key_list), shown(first.issuer), shown(first.key_name)));
  }

  bool offer(std::int64_t method) {
    channel_.put_integer(method).end_message();
    const std::int64_t chosen = channel_.read_integer();
    channel_.read_end();
    return chosen == method;
  }

  // Here a daemon would send the session's key, had none been agreed.
  void read_no_key() {
    if (channel_.read_integer() != 0) throw Error("it sends a key, though one was agreed");
    channel_.read_end();
  }

  Session conclude(const Terms& decided, const Secret& key) {
    const Terms verdict = Terms::read(channel_);
    if (const std::string code = verdict.text("ReturnCode"); code != "AUTHORIZED") {
      const std::string user = verdict.text("User");
      throw Error(
          fmt::format("it answers command {} from {} with {}; see its ALLOW_* and DENY_* "
                      "knobs, and the token's limits",
                      command_, user.empty() ? Peer().user : shown(user), shown(code)));
    }
    const auto duration = std::clamp<std::int64_t>(decided.number("SessionDuration").value_or(0), 0,
                                                   policy_.session_duration.count());
    return {verdict.text("Sid"), key, valid_commands(verdict), credentials_.now + duration,
            decided.number("SessionLease").value_or(0)};
  }

  Channel& channel_;
  int command_;
  const Credentials& credentials_;
  const Policy& policy_;
  bool uses_token_;
  Need authentication_;
};

}  // namespace

void ask_shared_port(Channel& channel, std::string_view id) {
  constexpr std::int64_t kNoDeadline = -1;
  constexpr std::int64_t kNoMoreValues = 0;
  channel.put_integer(kSharedPortConnect).put_text(id).put_text("Parley");
  channel.put_integer(kNoDeadline).put_integer(kNoMoreValues).end_message();
  // Under this name, condor_shared_port keeps the connection for itself.
  if (id != "self") channel.packets().forget_sent();
}

Session open_session(Channel& channel, int command, const Credentials& credentials) {
  return Greeting(channel, command, credentials).run();
}

bool resume_session(Channel& channel, int command, const Session& session, const Random& random) {
  channel.put_integer(kAuthenticate);
  Terms()
      .set_number("Command", command)
      .set("RemoteVersion", kCondorVersion)
      .set("UseSession", "YES")
      .set("Sid", session.id)
      .set("CryptoMethods", "AES")
      .set("Nonce", fresh_nonce(random))
      .set_flag("ResumeResponse", true)
      .send(channel);
  if (Terms::read(channel).text("ReturnCode") != "AUTHORIZED") return false;
  channel.packets().encrypt(session.key, random);
  return true;
}

}  // namespace parley::wire
