#include <cstdlib>
#include <fstream>
#include <future>
#include <mutex>

#include <catch2/catch.hpp>
#include <fmt/format.h>

#include "classad/io/write.h"
#include "collector/htcondor/wire/client.h"
#include "collector/htcondor/wire/sockets.h"
#include "config/configuration.h"
#include "tests/htcondor/real_pool.h"
#include "tests/htcondor/wire/scenes.h"
#include "tests/tools/live_pool.h"

namespace parley::wire {
namespace {

using Catch::Contains;
using classad::parse_ad;
using testing::eventually;
using testing::RealPool;

constexpr int kQuerySlots = 5;
constexpr int kQuerySubmitters = 12;
constexpr int kUpdateNegotiator = 49;
constexpr int kNegotiate = 416;
constexpr int kJobInfo = 419;
constexpr int kReschedule = 421;
constexpr int kSendRequests = 518;

const Waiting kPatient{std::chrono::seconds(60), Deadline::max(), {}};

Settings settings_of(const RealPool& pool) {
  Warnings warnings;
  return read_settings(config::Configuration::from_file(pool.config_file(), warnings), warnings);
}

std::string text_in(const ReceivedAd& received, const char* name) {
  return std::string(received.ad.find(classad::Name(name))->literal()->as_string());
}

std::vector<ReceivedAd> query(Client& client, const RealPool& pool, int command,
                              const std::string& type) {
  Warnings warnings;
  const classad::Ad ad = parse_ad(fmt::format(
      R"([MyType = "Query"; TargetType = "{}"; Requirements = true; SendPrivateAttributes = true])",
      type));
  std::vector<ReceivedAd> ads = client.query(parse_address(pool.address()), command, ad, warnings);
  CHECK(warnings.empty());
  return ads;
}

void advertise(const RealPool& pool, const Address& address) {
  Client(settings_of(pool), read_tokens(pool.token_file()))
      .call(parse_address(pool.address()), kUpdateNegotiator)
      .send(parse_ad(fmt::format(R"([MyType = "Negotiator"; Name = "parley"; Machine = "parley";
                                     MyAddress = "{}"; CondorVersion = "{}"])",
                                 to_string(address), kCondorVersion)));
  REQUIRE(eventually([&] {
    return pool.lines({"condor_status", "-negotiator", "-af", "MyAddress"}) ==
           std::vector{to_string(address)};
  }));
}

std::size_t count_of(const std::string& text, std::string_view words) {
  std::size_t count = 0;
  for (std::size_t at = 0; (at = text.find(words, at)) != std::string::npos; ++at) ++count;
  return count;
}

TEST_CASE("wire: the client calls a real collector and schedd") {
  const bool shared = GENERATE(true, false);
  CAPTURE(shared);
  const RealPool pool(
      fmt::format("USE_SHARED_PORT = {}\nCOLLECTOR_DEBUG = D_SECURITY\n"
                  "SCHEDD.ALLOW_NEGOTIATOR = somebody@example.org\n",
                  shared));
  Client client(settings_of(pool), read_tokens(pool.token_file()));
  const auto proofs = [&] {
    return count_of(pool.log("CollectorLog"), "post-map: current FQU is 'parley@example.org'");
  };
  REQUIRE(eventually([&] { return query(client, pool, kQuerySlots, "Machine").size() == 5; }));
  for (const ReceivedAd& slot : query(client, pool, kQuerySlots, "Machine")) {
    CHECK(slot.ad.attributes().size() > 100);
  }
  CHECK(proofs() == 1);

  pool.signal("COLLECTOR", SIGKILL);
  REQUIRE(eventually([&] { return pool.slots() > 0; }));
  CHECK_FALSE(query(client, pool, kQuerySlots, "Machine").empty());
  CHECK(proofs() == 2);

  // This schedd lets Parley in by its capability alone.
  pool.submit("one", 1, 1);
  std::vector<ReceivedAd> submitters;
  REQUIRE(eventually(
      [&] { return !(submitters = query(client, pool, kQuerySubmitters, "Submitter")).empty(); }));
  const Address schedd = parse_address(text_in(submitters[0], "MyAddress"));
  CHECK(schedd.shared_port_id.empty() != shared);
  CHECK_THROWS_WITH(client.call(schedd, kNegotiate), Contains("parley@example.org with DENIED"));
  Connection connection = client.call(
      schedd, kNegotiate, {.capability = submitters[0].find_secret("Capability")->at(0)});
  connection.queue(parse_ad(
      fmt::format(R"([Owner = "{}"; AutoClusterAttrs = "RequestMemory"; SubmitterTag = ""])",
                  text_in(submitters[0], "Name"))));
  connection.send(kSendRequests, 1);
  REQUIRE(connection.read_integer() == kJobInfo);
  CHECK_THAT(format_ad(connection.read_ad().ad, classad::FileForm::long_form),
             Contains("RequestMemory = 128"));

  Client by_folder(settings_of(pool), {});
  CHECK_NOTHROW(query(by_folder, pool, kQuerySlots, "Machine"));
}

TEST_CASE("wire: real tools and a real schedd call the server") {
  const RealPool pool;
  pool.make_token("admin");
  std::mutex mutex;
  std::string heard;
  const auto note = [&](const std::string& line) {
    const std::lock_guard lock(mutex);
    heard += line + "\n";
  };
  const auto times_heard = [&](std::string_view words) {
    const std::lock_guard lock(mutex);
    return count_of(heard, words);
  };
  const auto set_factor = [&](const Peer& peer, Connection& connection) {
    const std::string submitter = connection.read_text();
    note(fmt::format("{}={:g} by {}", submitter, connection.read_real(), peer.method));
    connection.read_end();
    connection.queue(parse_ad("[ErrorCode = 0]"));
  };
  const ServerOptions options{
      .listen = {"127.0.0.1", 0},
      .shared_port_socket = pool.files().path("lock/daemon_sock/parley"),
      .settings = settings_of(pool),
      .commands = {{kSetFactor, {Level::write}, set_factor},
                   {kReschedule, {Level::daemon}, [&](auto&, auto&) { note("reschedule"); }}},
      .authorise = [](const Peer& peer, Level) { return peer.user != "guest@example.org"; },
      .log = note};
  const auto check_calls = [&](const Address& address) {
    advertise(pool, address);
    const std::vector<std::string> command = {"condor_userprio", "-setfactor", "ana@x", "12.5"};
    const std::size_t before = times_heard("ana@x=12.5 by IDTOKENS");
    CHECK(pool.run(command).status == 0);
    CHECK(pool.run(command, "admin").status == 0);
    CHECK(pool.run(command, "guest").status != 0);
    CHECK(times_heard("ana@x=12.5 by IDTOKENS") == before + 1);
    CHECK(times_heard("ana@x=12.5 by FS") == before + 1);
    const std::size_t wanted = times_heard("reschedule") + 2;
    CHECK(eventually([&] {
      pool.run({"condor_reschedule", "-name", RealPool::schedd_name("one")});
      return times_heard("reschedule") >= wanted;
    }));
  };
  pool.make_token("guest");

  std::optional<Server> server(std::in_place, options);
  ServerOptions again = options;
  again.listen = server->endpoint();
  check_calls({{again.listen}});

  const std::size_t unknown = times_heard("a session that Parley does not know");
  server.reset();
  server.emplace(again);
  check_calls({{again.listen}});
  CHECK(times_heard("a session that Parley does not know") > unknown);

  // Under root, condor_shared_port runs as another user than this test.
  std::filesystem::permissions(options.shared_port_socket, std::filesystem::perms::all);
  check_calls(parse_address(pool.address() + "?sock=parley"));
}

TEST_CASE("wire: a daemon that wants another method is told apart") {
  const RealPool pool("COLLECTOR.SEC_NEGOTIATOR_AUTHENTICATION_METHODS = CLAIMTOBE, FS\n");
  Client client(settings_of(pool), read_tokens(pool.token_file()));
  CHECK_THROWS_WITH(query(client, pool, kQueryPrivateSlots, "Machine"),
                    Contains("it authenticates by CLAIMTOBE, FS, and Parley only by IDTOKENS"));
}

// Notes on a tape all that passes.
class Recorder final : public Player {
 public:
  Recorder(Tape& tape, std::unique_ptr<Transport> real)
      : Player(tape), tape_(tape), real_(std::move(real)) {}

  std::size_t read_some(std::span<char> buffer) override {
    const std::size_t size = real_->read_some(buffer);
    tape_.heard.append(buffer.data(), size);
    return size;
  }
  void write(std::string_view bytes) override {
    Player::write(bytes);
    real_->write(bytes);
  }

 private:
  Tape& tape_;
  std::unique_ptr<Transport> real_;
};

void write_recording(const std::string& path, const std::map<std::string, std::string>& parts) {
  constexpr std::size_t kBytesALine = 72;
  std::ofstream file(path);
  file << "# Parley's traffic with HTCondor 25.7.2 on loopback, in base64. The key and token were "
          "made for it.\n# docs/htcondor-wire.md says how to record it again.\n";
  for (const auto& [name, bytes] : parts) {
    for (std::size_t at = 0; at < bytes.size(); at += kBytesALine) {
      file << name << ' ' << to_base64(bytes.substr(at, kBytesALine)) << '\n';
    }
  }
}

TEST_CASE("wire: HTCondor plays its part in the recorded scenes") {
  const RealPool pool;
  REQUIRE(eventually([&] { return pool.slots() == 5; }));
  std::map<std::string, Tape> tapes;
  const Token token = read_tokens(pool.token_file()).front();
  std::optional<Session> session;
  for (const char* scene : {"opened", "resumed"}) {
    auto transport = std::make_unique<Recorder>(
        tapes[scene], connect_to(parse_address(pool.address()).endpoints, kPatient));
    REQUIRE(ask_for_claim(std::move(transport), token, session).size() == 1);
  }

  // The schedds call too, with commands that the scene does not take.
  std::promise<void> served;
  const Listener listener({"127.0.0.1", 0}, "", [&](const Listener::Arrival& arrival) {
    try {
      Tape tape;
      take_factor(std::make_unique<Recorder>(tape, arrival(kPatient)), keys_in(pool.key_file()));
      tapes["served"] = tape;
      served.set_value();
    } catch (const Error&) {
    }
  });
  advertise(pool, {{listener.endpoint()}});
  pool.make_token("admin");
  REQUIRE(pool.run({"condor_userprio", "-setfactor", "ana@example.org", "12.5"}, "admin").status ==
          0);
  served.get_future().wait();

  if (const char* path = std::getenv("PARLEY_RECORD")) {
    std::map<std::string, std::string> parts = {{"key", testing::contents_of(pool.key_file())},
                                                {"token", testing::contents_of(pool.token_file())}};
    for (const auto& [scene, tape] : tapes) {
      parts[scene + ".heard"] = tape.heard;
      parts[scene + ".said"] = tape.said;
    }
    write_recording(path, parts);
  }
}

}  // namespace
}  // namespace parley::wire
