#include "collector/htcondor/wire/admission.h"

#include <algorithm>

#include <boost/algorithm/hex.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "collector/htcondor/wire/proofs.h"

namespace parley::wire {
namespace {

// A client insists on a list of commands that is not empty, and this one does nothing.
constexpr std::int64_t kNoOperation = 60011;
// A client that finds its session gone loses its command, so the server keeps it a little longer.
constexpr std::int64_t kSessionGrace = 20;

const Command& find_command(const ServerOptions& options, std::int64_t number) {
  const auto found = std::ranges::find(options.commands, number, &Command::number);
  if (found == options.commands.end()) {
    throw Error(fmt::format("it sent command {}, which Parley does not take", number));
  }
  return *found;
}

// `session` has no key if there was no handshake.
bool satisfies(const Session& session, const Policy& policy) {
  const bool needs_key = policy.negotiation == Need::required ||
                         policy.encryption == Need::required || policy.integrity == Need::required;
  if (needs_key && session.key.empty()) return false;
  if (session.peer.method.empty()) return policy.authentication != Need::required;
  return has_word(policy.methods, method_words(session.peer.method).front());
}

// Empty if the command is allowed.
std::string objection_to(const Session& session, const Command& command,
                         const ServerOptions& options) {
  std::string objection;
  for (const Level level : command.levels) {
    const char* obstacle = !satisfies(session, options.settings.policy(level)) ? "the SEC_* knobs"
                           : !scope_allows(session.scope, level)     ? "its token's limits"
                           : !options.authorise(session.peer, level) ? "ALLOW_* and DENY_*"
                                                                     : nullptr;
    if (obstacle == nullptr) return {};
    if (!objection.empty()) continue;
    objection = fmt::format("command {} needs {}, which {} do not give to {}", command.number,
                            to_string(level), obstacle, shown(session.peer.user));
  }
  return objection;
}

Admitted authorised(const Session& session, const Command& command, const ServerOptions& options) {
  const std::string objection = objection_to(session, command, options);
  if (!objection.empty()) throw Error(objection);
  return {command, session.peer};
}

// A resumed session's id travels in the clear, and a command without values never shows that its
// sender has the key. So a session serves only its own host, and no administrator's command.
std::vector<std::int64_t> commands_to_resume(const ServerOptions& options, Level level) {
  std::vector<std::int64_t> numbers;
  for (const Command& command : options.commands) {
    if (level != Level::administrator && command.levels.at(0) == level) {
      numbers.push_back(command.number);
    }
  }
  if (numbers.empty()) numbers.push_back(kNoOperation);
  return numbers;
}

Admitted admit_again(Channel& channel, const Gate& gate, const Terms& asked,
                     const Command& command) {
  const auto session = gate.sessions.use(asked.text("Sid"), command.number, gate.now);
  if (!asked.flag("ResumeResponse").value_or(false)) {
    throw Error(
        "it resumes a session without SEC_ENABLE_RESUME_SERVER_RESPONSE, so that its "
        "command could be a replay");
  }
  if (!session || session->peer.ip != channel.transport().peer_ip()) {
    Terms().set("ReturnCode", "SID_NOT_FOUND").send(channel);
    throw Error("it used a session that Parley does not know, and was told to start a new one");
  }
  Terms()
      .set("ReturnCode", "AUTHORIZED")
      .set("RemoteVersion", kCondorVersion)
      .set("Nonce", fresh_nonce(gate.random))
      .send(channel);
  channel.packets().encrypt(session->key, gate.random);
  return authorised(*session, command, gate.options);
}

class FirstMeeting {
 public:
  FirstMeeting(Channel& channel, const Gate& gate, const Terms& asked, const Command& command)
      : channel_(channel),
        gate_(gate),
        asked_(asked),
        command_(command),
        settings_(gate.options.settings),
        policy_(settings_.policy(command.levels.at(0))),
        keys_(gate.signing_keys()) {
    session_.peer.ip = channel.transport().peer_ip();
  }

  Admitted run() {
    if (!has_word(asked_.words("CryptoMethods"), "AES") || !has_word(policy_.ciphers, "AES")) {
      throw Error(
          fmt::format("it encrypts by {} and the SEC_* knobs allow {}, but Parley has only "
                      "AES",
                      shown(asked_.words("CryptoMethods")), shown(policy_.ciphers)));
    }
    const KeyExchange exchange(gate_.random);
    session_.key = agree_on_key(exchange, asked_);
    choose_methods();
    send_decision(exchange);
    if (!methods_.empty()) authenticate();
    channel_.packets().encrypt(session_.key, gate_.random);
    return conclude();
  }

 private:
  void choose_methods() {
    const std::string newer = asked_.text("AuthenticationNew");
    const auto [less, more] = std::minmax(
        {policy_.authentication,
         parse_need(newer.empty() ? asked_.text("Authentication") : newer).value_or(Need::never)});
    proof_is_required_ = more == Need::required;
    if (less == Need::never && proof_is_required_) {
      throw Error("one side requires authentication, and the other's SEC_* knobs forbid it");
    }
    if (less == Need::never || more == Need::optional) return;

    const std::vector<std::string> offered = asked_.words("AuthMethods");
    std::vector<std::string> usable;
    for (const std::string& method : policy_.methods) {
      if ((method == "TOKEN" && !keys_.empty()) ||
          (method == "FS" && channel_.transport().peer_is_local())) {
        usable.push_back(method);
        if (has_word(offered, method) && !has_word(methods_, method)) methods_.push_back(method);
      }
    }
    if (methods_.empty() && proof_is_required_) {
      throw Error(fmt::format("it authenticates by {}, and Parley takes {} from it{}",
                              shown(offered), shown(usable),
                              keys_.empty() ? ", since it can read no signing key" : ""));
    }
  }

  void send_decision(const KeyExchange& exchange) {
    const auto shorter = [&](std::string_view name, std::chrono::seconds ours) {
      const std::int64_t theirs =
          std::clamp<std::int64_t>(asked_.number(name).value_or(0), 0, 1 << 30);
      return theirs == 0 || ours.count() == 0 ? std::max(theirs, ours.count())
                                              : std::min(theirs, ours.count());
    };
    const std::int64_t duration = std::min(shorter("SessionDuration", policy_.session_duration),
                                           policy_.session_duration.count());
    const std::int64_t lease = shorter("SessionLease", policy_.session_lease);
    session_.expires = gate_.now + duration + kSessionGrace;
    session_.lease = lease == 0 ? 0 : lease + kSessionGrace;
    std::vector<std::string> key_names;
    for (const auto& key : keys_) key_names.push_back(key.first);
    Terms()
        .set("Enact", "YES")
        .set("RemoteVersion", kCondorVersion)
        .set("Authentication", methods_.empty() ? "NO" : "YES")
        .set_flag("AuthRequired", proof_is_required_)
        .set("AuthMethodsList", fmt::to_string(fmt::join(methods_, ",")))
        .set("TrustDomain", settings_.trust_domain)
        .set("IssuerKeys", fmt::to_string(fmt::join(key_names, ",")))
        .set("Encryption", "YES")
        .set("Integrity", "YES")
        .set("CryptoMethods", "AES")
        .set("CryptoMethodsList", "AES")
        .set("ECDHPublicKey", to_base64(exchange.public_key()))
        .set("SessionDuration", std::to_string(duration))
        .set_number("SessionLease", lease)
        .send(channel_);
  }

  // The client offers what it has not yet tried. Empty if nothing is left.
  std::string pick_method() {
    const auto bit = [](const std::string& name) {
      return name == "FS" ? kFolderMethod : kTokenMethod;
    };
    const std::int64_t offered = channel_.read_integer();
    channel_.read_end();
    const auto found = std::ranges::find_if(
        methods_, [&](const auto& name) { return (offered & bit(name)) != 0; });
    std::string method = found == methods_.end() ? "" : *found;
    std::erase(methods_, method);
    channel_.put_integer(method.empty() ? 0 : bit(method)).end_message();
    channel_.packets().flush();
    return method;
  }

  void authenticate() {
    const auto signature_of = [&](const Claims& claims) {
      check_validity(claims, settings_, gate_.now);
      return sign(claims, keys_);
    };
    std::string failures;
    for (std::string method; !(method = pick_method()).empty();) {
      const Proof proof = method == "FS"
                              ? take_folder_proof(channel_, settings_.fs_folder, gate_.random)
                              : take_token_proof(channel_, signature_of, gate_.random);
      if (proof.failure.empty()) return accept(proof);
      failures += "; " + proof.failure;
    }
    if (proof_is_required_) throw Error("it did not prove who it is" + failures);
  }

  void accept(const Proof& proof) {
    session_.peer.method = proof.claims ? "IDTOKENS" : "FS";
    session_.peer.user = proof.claims ? proof.user : proof.user + "@" + settings_.uid_domain;
    if (proof.claims) {
      session_.scope = proof.claims->scope;
      session_.expires =
          std::min(session_.expires, proof.claims->expires.value_or(session_.expires));
    }
    constexpr std::int64_t kNoKeyFollows = 0;
    channel_.put_integer(kNoKeyFollows).end_message();
  }

  Admitted conclude() {
    const std::string objection = objection_to(session_, command_, gate_.options);
    session_.id = "parley:" + boost::algorithm::hex(gate_.random(16));
    session_.commands = commands_to_resume(gate_.options, command_.levels.at(0));
    if (objection.empty()) gate_.sessions.keep(session_.id, session_, gate_.now);
    Terms()
        .set("ReturnCode", objection.empty() ? "AUTHORIZED" : "DENIED")
        .set("User", session_.peer.user)
        .set_flag("TriedAuthentication", !session_.peer.method.empty())
        .set("Sid", session_.id)
        .set("ValidCommands", fmt::to_string(fmt::join(session_.commands, ",")))
        .send(channel_);
    if (!objection.empty()) throw Error(objection);
    return {command_, session_.peer};
  }

  Channel& channel_;
  const Gate& gate_;
  const Terms& asked_;
  const Command& command_;
  const Settings& settings_;
  const Policy& policy_;
  SigningKeys keys_;
  std::vector<std::string> methods_;  // that both have, and that have not been tried
  bool proof_is_required_ = false;
  Session session_;
};

}  // namespace

Admitted admit(Channel& channel, const Gate& gate) {
  const std::int64_t number = channel.read_integer();
  if (number != kAuthenticate) {
    const Session none{.peer = {.ip = channel.transport().peer_ip()}};
    return authorised(none, find_command(gate.options, number), gate.options);
  }
  const Terms asked = Terms::read(channel);
  const Command& command = find_command(gate.options, asked.number("Command").value_or(-1));
  if (asked.says_yes("UseSession")) return admit_again(channel, gate, asked, command);
  return FirstMeeting(channel, gate, asked, command).run();
}

}  // namespace parley::wire
