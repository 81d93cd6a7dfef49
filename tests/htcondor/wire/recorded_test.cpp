#include <catch2/catch.hpp>

#include "tests/htcondor/wire/scenes.h"

namespace parley::wire {
namespace {

std::unique_ptr<Transport> play(Tape& tape, std::size_t piece = 4096) {
  return std::make_unique<Player>(tape, piece);
}

// Whichever byte is changed, and wherever it is cut short, the scene must fail.
template <typename Scene>
void check_every_byte_counts(const std::string& heard, const Scene& scene) {
  Tape whole{heard};
  scene(whole);
  for (std::size_t at = 0; at < heard.size(); ++at) {
    CAPTURE(at);
    Tape changed{heard};
    changed.heard[at] ^= static_cast<char>(1 << at % 8);
    REQUIRE_THROWS_AS(scene(changed), Error);
    if (at % 16 != 0) continue;
    Tape cut{heard.substr(0, at)};
    REQUIRE_THROWS_AS(scene(cut), Unreachable);
  }
}

TEST_CASE("Parley says to a collector the very bytes that HTCondor accepted") {
  const Recording recording;
  const std::size_t piece = GENERATE(1, 4096);
  std::optional<Session> session;
  for (const char* scene : {"opened", "resumed"}) {
    CAPTURE(scene, piece);
    Tape tape{recording.tape(scene).heard};
    const std::vector<ReceivedAd> ads = ask_for_claim(play(tape, piece), recording.token, session);
    CHECK(to_base64(tape.said) == to_base64(recording.tape(scene).said));
    REQUIRE(ads.size() == 1);
    CHECK(ads[0].ad.find(classad::Name("Name"))->literal()->as_string() ==
          "slot1@127-0-0-1.localhost");
    CHECK(ads[0].ad.find(classad::Name("ClaimId")) == nullptr);
    REQUIRE(ads[0].find_secret("claimid") != nullptr);
    CHECK(ads[0].find_secret("claimid")->at(0).reveal().starts_with("<127.0.0.1:"));
    CHECK(session_within(ads[0].find_secret("claimid")->at(0), 442));
  }
}

TEST_CASE("Parley says to condor_userprio the very bytes that it accepted") {
  const Recording recording;
  Tape tape{recording.tape("served").heard};
  const FactorRequest request = take_factor(play(tape), recording.keys);
  CHECK(to_base64(tape.said) == to_base64(recording.tape("served").said));
  CHECK(request.caller == "admin@example.org");
  CHECK(request.submitter == "ana@example.org");
  CHECK(request.factor == Approx(12.5).epsilon(1e-9));
}

TEST_CASE("a key file gives the signature that condor_token_create made") {
  const Recording recording;
  CHECK(sign(recording.token.claims, recording.keys) == recording.token.signature);
  CHECK(recording.token.claims.subject == "parley@example.org");
}

TEST_CASE("no byte of a conversation can be changed unnoticed") {
  const Recording recording;
  std::optional<Session> opened;
  Tape first{recording.tape("opened").heard};
  ask_for_claim(play(first), recording.token, opened);

  for (const bool resumes : {false, true}) {
    CAPTURE(resumes);
    check_every_byte_counts(recording.tape(resumes ? "resumed" : "opened").heard, [&](Tape& tape) {
      std::optional<Session> session = resumes ? opened : std::nullopt;
      ask_for_claim(play(tape), recording.token, session);
    });
  }
  check_every_byte_counts(recording.tape("served").heard,
                          [&](Tape& tape) { take_factor(play(tape), recording.keys); });
}

TEST_CASE("a recorded answer does not fit a fresh challenge") {
  const Recording recording;
  Tape tape{recording.tape("opened").heard};
  Channel channel(play(tape), "impostor");
  CHECK_THROWS_WITH(open_session(channel, kQueryPrivateSlots,
                                 {{}, {&recording.token, 1}, random_bytes, kSceneTime}),
                    Catch::Contains("does not have the key that signed the token"));
}

}  // namespace
}  // namespace parley::wire
