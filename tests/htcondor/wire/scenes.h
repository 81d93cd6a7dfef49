#pragma once

#include <map>
#include <optional>

#include "classad/parse.h"
#include "collector/htcondor/wire/admission.h"
#include "collector/htcondor/wire/greeting.h"
#include "tests/htcondor/wire/tape.h"
#include "tests/support/scratch.h"

// Parley's part in conversations with HTCondor. It draws no true random number and reads no clock,
// so what HTCondor once said in them holds whenever they are played again.
namespace parley::wire {

inline constexpr std::int64_t kSceneTime = 1'800'000'000;
inline constexpr int kQueryPrivateSlots = 10;
inline constexpr int kSetFactor = 459;

// Asks a collector behind the shared port for one slot's private ad. Resumes the session, or else
// opens one.
inline std::vector<ReceivedAd> ask_for_claim(std::unique_ptr<Transport> transport,
                                             const Token& token, std::optional<Session>& session) {
  auto channel = std::make_unique<Channel>(std::move(transport), "collector");
  ask_shared_port(*channel, "collector");
  if (!session) {
    session = open_session(*channel, kQueryPrivateSlots, {{}, {&token, 1}, seeded(2), kSceneTime});
  } else if (!resume_session(*channel, kQueryPrivateSlots, *session, seeded(3))) {
    throw Error("the session is forgotten");
  }
  // Unlike an ad's, the order of these lines is the same in every process.
  channel->put_integer(3).put_text(R"(MyType = "Query")").put_text(R"(TargetType = "Machine")");
  channel->put_text(R"(Requirements = Name == "slot1@127-0-0-1.localhost")");
  channel->put_text("").put_text("").end_message();
  Connection connection = connection_on(std::move(channel));
  Warnings warnings;
  return read_reply(connection, warnings);
}

struct FactorRequest {
  std::string caller;
  std::string submitter;
  double factor = 0;
};

// Answers condor_userprio -setfactor.
inline FactorRequest take_factor(std::unique_ptr<Transport> transport, const SigningKeys& keys) {
  ServerOptions options{.commands = {{kSetFactor, {Level::write}}},
                        .authorise = [](const Peer&, Level) { return true; }};
  options.settings.trust_domain = "example.org";
  options.settings.server.fill({.authentication = Need::required, .methods = {"TOKEN"}});
  Sessions sessions;
  auto channel = std::make_unique<Channel>(std::move(transport), "tool");
  const Peer peer =
      admit(*channel, {options, sessions, [&] { return keys; }, seeded(4), kSceneTime}).peer;
  Connection connection = connection_on(std::move(channel));
  FactorRequest request{peer.user, connection.read_text(), connection.read_real()};
  connection.read_end();
  connection.send(classad::parse_ad("[ErrorCode = 0]"));
  return request;
}

inline SigningKeys keys_in(const std::string& pool_key_file) {
  Warnings warnings;
  return read_signing_keys({.pool_key_file = pool_key_file}, config::system_host(), warnings);
}

inline constexpr std::string_view kRecordingFile = "tests/data/wire_recording.txt";

// The scenes as they went with a throwaway pool, and that pool's credentials.
class Recording {
 public:
  Recording() {
    for (const std::string& line : testing::source_lines(kRecordingFile)) {
      if (line.starts_with('#')) continue;
      const std::size_t space = line.find(' ');
      parts_[line.substr(0, space)] += from_base64(line.substr(space + 1)).value().reveal();
    }
    token = parse_tokens(parts_.at("token"), "token").front();
    keys = keys_in(testing::Scratch().write("key", parts_.at("key")));
  }

  // "opened", "resumed" or "served"
  Tape tape(const std::string& scene) const {
    return {parts_.at(scene + ".heard"), parts_.at(scene + ".said")};
  }

  Token token;
  SigningKeys keys;

 private:
  std::map<std::string, std::string> parts_;
};

}  // namespace parley::wire
