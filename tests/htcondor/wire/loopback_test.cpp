#include <condition_variable>
#include <future>
#include <mutex>
#include <thread>

#include <catch2/catch.hpp>
#include <pwd.h>
#include <sys/resource.h>
#include <unistd.h>

#include "collector/htcondor/wire/client.h"
#include "collector/htcondor/wire/greeting.h"
#include "collector/htcondor/wire/proofs.h"
#include "collector/htcondor/wire/sockets.h"
#include "config/configuration.h"
#include "tests/htcondor/wire/minting.h"
#include "tests/htcondor/wire/tape.h"
#include "tests/support/scratch.h"

namespace parley::wire {
namespace {

using Catch::Contains;
using namespace std::chrono_literals;

// Each answers with who called.
enum Commands { kRead = 1, kWrite, kAdminister, kEither };

const std::string kStrict = "SEC_DEFAULT_AUTHENTICATION = REQUIRED\n";

// A server with a signing key. It gives all levels to "admin", and reading and
// writing to the rest.
class Daemon {
 public:
  explicit Daemon(const std::string& config = kStrict) {
    files_.write("keys/POOL", "the pool's key");
    options.listen = {"127.0.0.1", 0};
    options.settings = settings(config);
    const auto handle = [](const Peer& peer, Connection& connection) {
      const std::string greeting = connection.read_text();
      connection.read_end();
      connection.queue(fmt::format("{} {} by {}", greeting, peer.user, peer.method));
    };
    options.commands = {{kRead, {Level::read}, handle},
                        {kWrite, {Level::write}, handle},
                        {kAdminister, {Level::administrator}, handle},
                        {kEither, {Level::daemon, Level::write}, handle}};
    options.authorise = [](const Peer& peer, Level level) {
      return peer.user == "admin@example.org" || implies(Level::write, level);
    };
    options.log = [this](const std::string& line) {
      const std::lock_guard lock(mutex_);
      log_ += line + "\n";
      logged_.notify_all();
    };
    restart();
  }

  void restart() {
    server_.reset();
    server_.emplace(options);
    options.listen = server_->endpoint();
  }
  void stop() { server_.reset(); }

  const testing::Scratch& files() const { return files_; }
  Address address() const { return {{options.listen}}; }

  Settings settings(const std::string& config) const {
    Warnings warnings;
    const std::string common =
        "UID_DOMAIN = example.org\nSEC_PASSWORD_DIRECTORY = " + files_.path("keys") + "\n";
    return read_settings(config::Configuration::from_text(common + config, warnings), warnings);
  }

  std::vector<Token> tokens(const std::string& user, const std::string& more = {}) const {
    Warnings warnings;
    const SigningKeys keys = read_signing_keys(options.settings, config::system_host(), warnings);
    return parse_tokens(mint(keys, user + "@example.org", more), "token");
  }

  std::string ask(Client& client, int command) const {
    Connection connection = client.call(address(), command);
    connection.send("hello");
    return connection.read_text();
  }
  std::string ask(std::vector<Token> held, int command, const std::string& config = {}) const {
    Client client(settings(config), std::move(held));
    return ask(client, command);
  }

  std::unique_ptr<Channel> connect() const {
    return std::make_unique<Channel>(connect_to(address().endpoints, {30s, Deadline::max(), {}}),
                                     "daemon");
  }

  // Waits for the words to be logged, and returns the log.
  std::string log_with(std::string_view words) {
    std::unique_lock lock(mutex_);
    logged_.wait_for(lock, 30s, [&] { return log_.find(words) != std::string::npos; });
    return log_;
  }

  ServerOptions options;

 private:
  testing::Scratch files_;
  std::mutex mutex_;
  std::condition_variable logged_;
  std::string log_;
  std::optional<Server> server_;
};

void check_logs(Daemon& daemon, const std::string& words) {
  CHECK_THAT(daemon.log_with(words), Contains(words));
}

// Plays a client that has chosen to go by FS, up to where it is told the folder.
std::string begin_folder_proof(Channel& channel) {
  channel.put_integer(kAuthenticate);
  Terms()
      .set_number("Command", kRead)
      .set("Authentication", "REQUIRED")
      .set("AuthMethods", "FS")
      .set("CryptoMethods", "AES")
      .set("ECDHPublicKey", to_base64(KeyExchange(random_bytes).public_key()))
      .send(channel);
  Terms::read(channel);
  channel.put_integer(kFolderMethod).end_message();
  REQUIRE(channel.read_integer() == kFolderMethod);
  channel.read_end();
  std::string folder = channel.read_text();
  channel.read_end();
  return folder;
}

TEST_CASE("a token proves who calls") {
  Daemon daemon;
  CHECK(daemon.ask(daemon.tokens("ana"), kWrite) == "hello ana@example.org by IDTOKENS");
  CHECK(daemon.ask(daemon.tokens("ana"), kEither) == "hello ana@example.org by IDTOKENS");
  CHECK(daemon.ask(daemon.tokens("admin"), kAdminister) == "hello admin@example.org by IDTOKENS");
}

TEST_CASE("a folder proves a user of the same host") {
  Daemon daemon;
  CHECK(daemon.ask({}, kRead) ==
        fmt::format("hello {}@example.org by FS", getpwuid(geteuid())->pw_name));
}

TEST_CASE("a link, a file or an open folder proves nobody") {
  namespace fs = std::filesystem;
  Daemon daemon;
  daemon.options.settings.fs_folder = daemon.files().folder();
  daemon.restart();
  const auto is_accepted = [&](const auto& make) {
    const auto channel = daemon.connect();
    make(begin_folder_proof(*channel));
    channel->put_integer(0).end_message();
    return channel->read_integer() == 0;
  };
  const auto make_folder = [](const fs::path& path, fs::perms mode = fs::perms::owner_all) {
    fs::create_directory(path);
    fs::permissions(path, mode);
  };
  CHECK(is_accepted(make_folder));
  CHECK_FALSE(is_accepted([](const fs::path&) {}));
  CHECK_FALSE(is_accepted([&](const fs::path& path) { make_folder(path, fs::perms::all); }));
  CHECK_FALSE(is_accepted([&](const fs::path& path) {
    make_folder(daemon.files().path("real"));
    fs::create_symlink(daemon.files().path("real"), path);
  }));
  CHECK_FALSE(is_accepted([&](const fs::path& path) {
    fs::permissions(daemon.files().write(path.filename().string(), ""), fs::perms::owner_all);
  }));
}

TEST_CASE("where no proof is needed, a stranger is known as one") {
  Daemon daemon(GENERATE("", "SEC_DEFAULT_AUTHENTICATION = PREFERRED"));
  CHECK(daemon.ask({}, kRead, "SEC_CLIENT_AUTHENTICATION_METHODS = SSL") ==
        "hello unauthenticated@unmapped by ");
}

TEST_CASE("a refusal gives its reason to both sides") {
  struct Case {
    std::string server;
    std::string user;
    std::string claims;
    int command;
    std::string told;
    std::string logged;
  };
  const Case test = GENERATE(values<Case>({
      {"", "ana", "", kAdminister, "from ana@example.org with DENIED",
       "needs ADMINISTRATOR, which ALLOW_* and DENY_* do not give to ana@example.org"},
      {"", "admin", R"(,"scope":"condor:/READ")", kWrite, "DENIED", "its token's limits"},
      {"", "ana", "", 99, "takes command 99", "command 99, which Parley does not take"},
      {"SEC_TOKEN_REVOCATION_EXPR = jti == \"7\"", "ana", "", kRead, "refuses the token",
       "is revoked"},
      {"SEC_TOKEN_REVOCATION_EXPR = Unknown", "ana", "", kRead, "refuses the token", "is revoked"},
      {"SEC_TOKEN_MAX_AGE = 60", "ana", R"(,"iat":1000)", kRead, "refuses the token", "older than"},
      {"", "ana", R"(,"cap":true)", kRead, "refuses the token", "database of tokens"},
      {"", "ana", R"(,"exp":1000)", kRead, "has expired", ""},
      {"TRUST_DOMAIN = example.net", "ana", "", kRead,
       "trust domain example.net by the keys POOL, but Parley's is of example.org", ""},
      {"SEC_READ_AUTHENTICATION_METHODS = FS", "ana", "", kRead,
       "it authenticates by FS, and Parley only by IDTOKENS", ""},
      {"SEC_READ_AUTHENTICATION_METHODS = KERBEROS", "ana", "", kRead, "hung up",
       "Parley takes nothing from it"},
      {"SEC_READ_AUTHENTICATION = NEVER", "ana", "", kRead, "hung up", "forbid it"},
      {"SEC_READ_CRYPTO_METHODS = 3DES", "ana", "", kRead, "hung up", "knobs allow 3DES"},
      {"SEC_WRITE_AUTHENTICATION_METHODS = FS", "ana", "", kEither, "DENIED", "needs DAEMON"},
  }));
  CAPTURE(test.server, test.claims);
  Daemon daemon(kStrict + test.server);
  CHECK_THROWS_WITH(daemon.ask(daemon.tokens(test.user, test.claims), test.command),
                    Contains(to_string(daemon.options.listen)) && Contains(test.told));
  if (!test.logged.empty()) check_logs(daemon, test.logged);
}

TEST_CASE("the server itself checks a token's expiry") {
  Daemon daemon(kStrict + "SEC_TOKEN_REVOCATION_EXPR = jti == \"8\"");
  CHECK_NOTHROW(daemon.ask(daemon.tokens("ana", R"(,"exp":9000000000)"), kRead));
  const std::vector<Token> tokens = daemon.tokens("ana", R"(,"exp":1000)");
  CHECK_THROWS_WITH(open_session(*daemon.connect(), kRead, {{}, tokens, random_bytes, 999}),
                    Contains("refuses the token"));
  check_logs(daemon, "its token has expired");
}

TEST_CASE("a token and a daemon of different keys get nowhere") {
  Daemon daemon;
  const std::vector<Token> old = daemon.tokens("ana");
  daemon.files().write("keys/POOL", "another key");
  CHECK_THROWS_WITH(daemon.ask(old, kRead), Contains("does not have the key"));
  check_logs(daemon, "its token was signed with another key");
}

TEST_CASE("a token's claims prove nothing without its signature") {
  const Token token = parse_tokens(mint({{"POOL", Secret("x")}}, "ana@example.org"), "").front();
  const auto take_from = [&](const std::string& name) {
    Tape spoken;
    const auto caller = channel_on(spoken, false);
    caller->put_integer(0).put_integer(std::ssize(name)).put_text(name).put_text(token.claims.text);
    caller->put_integer(256).put_bytes(random_bytes(256)).end_message();
    caller->put_integer(0).put_integer(std::ssize(name)).put_text(name);
    caller->put_integer(256).put_bytes(seeded(1)(256));
    caller->put_integer(20).put_bytes(random_bytes(20)).end_message();
    caller->packets().flush();
    Tape tape{spoken.said};
    return take_token_proof(
        *channel_on(tape, false), [&](const Claims&) { return token.signature; }, seeded(1));
  };
  CHECK_THROWS_WITH(take_from("ana@example.org"), Contains("does not know its token's signature"));
  CHECK(take_from("admin@example.org").failure == "its proof does not fit its token");
}

TEST_CASE("the token that fits is chosen, of any named key") {
  Daemon daemon;
  daemon.files().write("keys/EXTRA", "a second key");
  std::vector<Token> tokens = parse_tokens(mint({{"GONE", Secret("x")}}, "old@example.org"), "");
  tokens.push_back(daemon.tokens("late", R"(,"exp":1000)")[0]);
  tokens.push_back(daemon.tokens("ana")[0]);
  REQUIRE(tokens.back().claims.key_name == "EXTRA");
  CHECK(daemon.ask(tokens, kRead) == "hello ana@example.org by IDTOKENS");
}

TEST_CASE("a daemon cannot talk the client into less") {
  const auto [name, value, complaint] = GENERATE(table<std::string, std::string, std::string>({
      {"Authentication", "NO", "declines to authenticate"},
      {"AuthMethodsList", "SSL,CLAIMTOBE,FS", "it authenticates by SSL, CLAIMTOBE, FS"},
      {"CryptoMethods", "BLOWFISH", "Parley lacks BLOWFISH"},
      {"ECDHPublicKey", "", "no exchange of keys"},
      {"ECDHPublicKey", "BA" + std::string(85, 'A'), "P-256"},
  }));
  Tape decision;
  Terms()
      .set("Authentication", "YES")
      .set_flag("AuthRequired", false)
      .set("AuthMethodsList", "TOKEN")
      .set("CryptoMethods", "AES")
      .set("ECDHPublicKey", to_base64(KeyExchange(random_bytes).public_key()))
      .set(name, value)
      .send(*channel_on(decision, false));
  Tape tape{decision.said};
  const auto tokens = parse_tokens(mint({{"POOL", Secret("x")}}, "ana@example.org"), "");
  CHECK_THROWS_WITH(open_session(*channel_on(tape, false), kRead, {{}, tokens, random_bytes, 0}),
                    Contains(complaint));
}

TEST_CASE("a command without a handshake passes only if no knob requires one") {
  const std::string knob = GENERATE("NEGOTIATION", "AUTHENTICATION", "ENCRYPTION", "INTEGRITY");
  Daemon daemon(fmt::format("SEC_WRITE_{} = REQUIRED", knob));
  const auto ask = [&](int command) {
    Connection connection = connection_on(daemon.connect());
    connection.send(command, "bare");
    return connection.read_text();
  };
  CHECK(ask(kRead) == "bare unauthenticated@unmapped by ");
  CHECK_THROWS_AS(ask(kWrite), Unreachable);
  check_logs(daemon, "needs WRITE, which the SEC_* knobs do not give");
}

TEST_CASE("a session spares the proof until the daemon restarts") {
  Daemon daemon;
  Client client({}, daemon.tokens("admin"));
  daemon.ask(client, kWrite);
  daemon.ask(client, kAdminister);
  daemon.files().write("keys/POOL", "another key");
  CHECK(daemon.ask(client, kWrite) == "hello admin@example.org by IDTOKENS");
  CHECK_THROWS_WITH(daemon.ask(client, kRead), Contains("does not have the key"));
  CHECK_THROWS_WITH(daemon.ask(client, kAdminister), Contains("does not have the key"));

  daemon.files().write("keys/POOL", "the pool's key");
  daemon.restart();
  CHECK(daemon.ask(client, kWrite) == "hello admin@example.org by IDTOKENS");
  check_logs(daemon, "a session that Parley does not know");
}

TEST_CASE("a session's id gives nothing without its key, nor beyond its level") {
  Daemon daemon;
  const std::vector<Token> tokens = daemon.tokens("admin");
  Session session = open_session(*daemon.connect(), kWrite, {{}, tokens, random_bytes, 0});
  CHECK_FALSE(resume_session(*daemon.connect(), kAdminister, session, random_bytes));

  session.key = Secret(random_bytes(32));
  auto channel = daemon.connect();
  REQUIRE(resume_session(*channel, kWrite, session, random_bytes));
  Connection connection = connection_on(std::move(channel));
  connection.send("hello");
  CHECK_THROWS_AS(connection.read_text(), Unreachable);
  check_logs(daemon, "fails its integrity check");
}

TEST_CASE("a resumed session is authorised afresh") {
  std::atomic<bool> allowed = true;
  Daemon daemon;
  daemon.options.authorise = [&](const Peer&, Level) { return allowed.load(); };
  daemon.restart();
  Client client({}, daemon.tokens("ana"));
  daemon.ask(client, kWrite);
  allowed = false;
  CHECK_THROWS_AS(daemon.ask(client, kWrite), Error);
  check_logs(daemon, "do not give to ana@example.org");
}

TEST_CASE("a capability that the daemon does not know gives way to the token") {
  Daemon daemon;
  Client client({}, daemon.tokens("ana"));
  Connection connection = client.call(daemon.address(), kRead,
                                      {.capability = Secret(R"(id#[CryptoMethods="AES"]hidden)")});
  connection.send("hello");
  CHECK(connection.read_text() == "hello ana@example.org by IDTOKENS");
  CHECK_THAT(daemon.log_with("does not know"), Contains("does not know") && !Contains("hidden"));
}

TEST_CASE("one client serves many threads") {
  Daemon daemon;
  daemon.options.connections_per_host = daemon.options.connections;
  daemon.restart();
  Client client({}, daemon.tokens("ana"));
  std::vector<std::future<std::string>> answers(12);
  for (auto& answer : answers) {
    answer = std::async(std::launch::async,
                        [&] { return daemon.ask(client, kRead), daemon.ask(client, kWrite); });
  }
  for (auto& answer : answers) CHECK(answer.get() == "hello ana@example.org by IDTOKENS");
}

TEST_CASE("a low limit on open files does not limit the calls") {
  const Daemon daemon;
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = 40;
  REQUIRE(setrlimit(RLIMIT_NOFILE, &files) == 0);
  Client client({}, daemon.tokens("ana"));
  std::vector<Connection> open;
  while (open.size() < 10) open.push_back(client.call(daemon.address(), kRead));
  CHECK(open.back().is_open());
}

TEST_CASE("no wait is endless") {
  Daemon daemon;
  Client client({}, daemon.tokens("ana"));
  SECTION("for a silent daemon") {
    std::vector<Listener::Arrival> ignored;
    const Listener silent({"127.0.0.1", 0}, "", [&](auto arrival) { ignored.push_back(arrival); });
    CHECK_THROWS_WITH(client.call({{silent.endpoint()}}, kRead, {.patience = 50ms}),
                      Contains("did not answer for 0.05 s"));
  }
  SECTION("past a deadline") {
    Connection connection = client.call(daemon.address(), kRead);
    connection.set_deadline(Deadline::clock::now() + 10ms);
    CHECK_THROWS_WITH(connection.read_text(), Contains("did not finish in time"));
  }
  SECTION("when told to stop") {
    std::stop_source stop;
    Connection connection = client.call(daemon.address(), kRead, {.stop = stop.get_token()});
    const std::jthread stopper([&] { stop.request_stop(); });
    CHECK_THROWS_WITH(connection.read_text(), Contains("stopped waiting"));
  }
  SECTION("for a daemon that stops") {
    Connection connection = client.call(daemon.address(), kRead);
    CHECK(connection.is_open());
    daemon.stop();
    CHECK_THROWS_AS(connection.read_text(), Unreachable);
    CHECK_FALSE(connection.is_open());
    CHECK_THROWS_AS(client.call(daemon.address(), kRead), Unreachable);
  }
  SECTION("for a silent caller") {
    daemon.options.patience = 20ms;
    daemon.restart();
    CHECK_THROWS_WITH(daemon.connect()->read_integer(), "it hung up");
  }
}

TEST_CASE("the next address is tried when one fails") {
  Daemon gone;
  Daemon daemon;
  gone.stop();
  Client client({}, daemon.tokens("ana"));
  CHECK(client.call({{gone.options.listen, daemon.options.listen}}, kRead).is_open());
}

TEST_CASE("callers are held to limits") {
  Daemon daemon;
  Client client({}, daemon.tokens("ana"));
  SECTION("of connections") {
    const bool per_host = GENERATE(false, true);
    (per_host ? daemon.options.connections_per_host : daemon.options.connections) = 1;
    daemon.restart();
    Connection first = client.call(daemon.address(), kRead);
    CHECK_THROWS_AS(daemon.ask(client, kRead), Unreachable);
    check_logs(daemon, "open already");
    first.send("still");
    CHECK_THAT(first.read_text(), Contains("still"));
  }
  SECTION("of a handshake's size") {
    const auto channel = daemon.connect();
    channel->put_integer(kAuthenticate);
    CHECK_THROWS(
        (Terms().set("Padding", std::string(70'000, 'x')).send(*channel), channel->read_integer()));
    check_logs(daemon, "message above the limit of 65536 bytes");
  }
  SECTION("of a request's size") {
    Connection connection = client.call(daemon.address(), kRead);
    CHECK_THROWS((connection.send(std::string(300'000, 'x')), connection.read_text()));
    check_logs(daemon, "message above the limit of 262144 bytes");
  }
}

TEST_CASE("a port that is taken is an error") {
  Daemon daemon;
  CHECK_THROWS_WITH(Server(daemon.options), Contains("cannot listen on 127.0.0.1:"));
}

}  // namespace
}  // namespace parley::wire
