#include <fmt/core.h>

#include "collector/htcondor/seat/commands.h"
#include "collector/htcondor/seat/names.h"
#include "config/configuration.h"
#include "tests/htcondor/seat_server.h"
#include "tests/htcondor/wire/minting.h"

// The real program, beside a collector that is only played.
namespace parley::seat {
namespace {

using Catch::Contains;
using testing::eventually;

const std::string kClaimSecret = "c1a1m5ecre7c1a1m5ecre7";
const std::string kRival = R"([Name = "old@cm"; LastNegotiationCycleDuration0 = 90])";

// It has one claimed slot, and the priority of its holder from an earlier negotiator.
class PlayedCollector {
 public:
  static constexpr int kQuerySlots = 5;
  static constexpr int kQueryPrivateSlots = 10;

  PlayedCollector() {
    files_.write("key", "0123456789abcdef0123456789abcdef");
    std::filesystem::permissions(files_.path("key"), std::filesystem::perms::owner_read);
    files_.write("pool.conf", fmt::format(R"(
      SEC_TOKEN_POOL_SIGNING_KEY_FILE = {}
      SEC_DEFAULT_AUTHENTICATION_METHODS = IDTOKENS
      TRUST_DOMAIN = example.org
      UID_DOMAIN = x
      NEGOTIATOR_INTERVAL = 1
      NEGOTIATOR_MIN_INTERVAL = 0
      NEGOTIATOR_CYCLE_DELAY = 0)",
                                          files_.path("key")));
    Warnings warnings;
    settings_ = wire::read_settings(config::Configuration::from_file(config(), warnings), warnings);
    files_.write("token",
                 wire::mint(wire::read_signing_keys(settings_, config::system_host(), warnings),
                            "parley@example.org"));

    const std::string slot = R"(Name = "slot1@n"; MyAddress = "<127.0.0.1:1>"; )";
    serve(kQuerySlots, "[" + slot + R"(Cpus = 4; State = "Claimed"; RemoteUser = "ana@x";
        JobId = "1.0"; Requirements = true])");
    serve(kQueryPrivateSlots,
          fmt::format(R"([{} ClaimId = "<127.0.0.1:1>#1#1#{}"])", slot, kClaimSecret));
    serve(kQueryAccountingAds,
          R"([Name = "ana@x"; Priority = 70.0; PriorityFactor = 7.0; LastUpdate = 1700000000])");
    start();
  }

  std::string config() const { return files_.path("pool.conf"); }
  std::string token() const { return files_.path("token"); }
  testing::SeatServer seat() const {
    return {fmt::format("127.0.0.1:{}", port_), token(), config()};
  }
  const testing::Scratch& files() const { return files_; }

  void serve(int query, const std::string& ads) {
    const std::scoped_lock lock(mutex_);
    ads_[query] = classad::read_ads_from_text(ads).ads;
  }
  int calls(int command) {
    const std::scoped_lock lock(mutex_);
    return calls_[command];
  }

  void stop() { server_.reset(); }
  void start() {
    wire::ServerOptions options{.listen = {"127.0.0.1", port_},
                                .settings = settings_,
                                .authorise = [](auto&, auto) { return true; }};
    for (int command = 0; command <= kInvalidateAccountingAds; ++command) {
      options.commands.push_back(
          {command, {wire::Level::read}, [this, command](auto&, auto& caller) {
             answer(command, caller);
           }});
    }
    port_ = server_.emplace(std::move(options)).endpoint().port;
  }

 private:
  void answer(int command, wire::Connection& caller) {
    const bool is_query = live::text_in(caller.read_ad().ad, live::names().my_type) == "Query" &&
                          command != kInvalidateNegotiatorAds &&
                          command != kInvalidateAccountingAds;
    caller.read_end();
    const std::scoped_lock lock(mutex_);
    ++calls_[command];
    if (!is_query) return;
    for (const classad::Ad& ad : ads_[command]) caller.put(1).put(ad);
    caller.send(0);
  }

  testing::Scratch files_;
  wire::Settings settings_;
  std::uint16_t port_ = 0;
  std::mutex mutex_;
  std::map<int, std::vector<classad::Ad>> ads_;
  std::map<int, int> calls_;
  std::optional<wire::Server> server_;
};

TEST_CASE("in shadow mode Parley only reads, and follows the other's priorities") {
  PlayedCollector collector;
  collector.serve(kQueryNegotiatorAds, kRival);
  testing::SeatServer seat = collector.seat();
  seat.start({"--dry-run"});
  CHECK(seat.figure_of("ana@x", "factor") == 7);
  CHECK(seat.figure_of("ana@x", "usage") == 4);
  CHECK(seat.json({"shadow"}).at("submitters").at(0).at("held") == 4);
  CHECK_THAT(seat.run({"shadow"}).out, Contains("old@cm reports cycles of 1m 30s"));
  CHECK_THAT(seat.run({"usage", "--user", "ana@x", "--set-factor", "2"}).err,
             Contains("condor_userprio"));
  CHECK(seat.process().stop().status == 0);
  for (const int command : std::initializer_list<int>{
           PlayedCollector::kQueryPrivateSlots, kUpdateNegotiatorAd, kUpdateAccountingAd,
           kInvalidateNegotiatorAds, kInvalidateAccountingAds}) {
    CHECK(collector.calls(command) == 0);
  }
}

TEST_CASE("Parley gives way to another negotiator, unless it is forced") {
  PlayedCollector collector;
  collector.serve(kQueryNegotiatorAds, kRival);
  testing::SeatServer seat = collector.seat();
  const testing::Outcome refused = seat.launch().wait();
  CHECK(refused.status == 1);
  CHECK_THAT(refused.err, Contains("old@cm") && Contains("--force"));
  CHECK(collector.calls(kUpdateNegotiatorAd) == 0);
  seat.start({"--force"});
  CHECK(eventually([&] { return collector.calls(kUpdateNegotiatorAd) > 0; }));

  collector.serve(kQueryNegotiatorAds, "");
  seat.start();
  collector.serve(kQueryNegotiatorAds, kRival);
  CHECK(seat.logs("no cycle ran: another negotiator"));
  CHECK(eventually([&] { return collector.calls(kInvalidateNegotiatorAds) == 2; }));
  collector.serve(kQueryNegotiatorAds, "");
  CHECK(seat.logs("negotiating for", 2));
}

TEST_CASE("Parley waits for a collector that is down, but not for one that refuses it") {
  PlayedCollector collector;
  testing::SeatServer seat = collector.seat();
  collector.stop();
  seat.launch();
  CHECK(seat.logs("no cycle ran"));
  CHECK_THAT(seat.run({"why", "1.0"}).err, Contains("no cycle has ended yet: "));
  CHECK(seat.get("/v1/dashboard/summary").ok());
  collector.start();
  CHECK(seat.logs("a cycle matched"));

  const wire::SigningKeys other{{"POOL", wire::Secret("0123456789abcdef0123456789ABCDEF")}};
  collector.files().write("token", wire::mint(other, "parley@example.org"));
  CHECK(seat.launch().wait().status == 1);
}

TEST_CASE("a seat answers what it can, keeps it over a kill, and sends the rest to HTCondor") {
  PlayedCollector collector;
  testing::SeatServer seat = collector.seat();
  seat.start();
  CHECK(seat.figure_of("ana@x", "factor") == 7);
  CHECK(seat.run({"usage", "--user", "ana@x", "--set-factor", "2"}).status == 0);
  seat.process().stop(SIGKILL);
  seat.start();
  CHECK(seat.figure_of("ana@x", "factor") == 2);
  CHECK(seat.json({"quotas"}).at("groups").at(0).at("usage") == 4);
  CHECK_THAT(seat.get("/metrics").body, Contains("parley_resource_used{resource=\"cpus\"} 4"));

  const std::string config = testing::contents_of(collector.config());
  collector.files().write("pool.conf", config + "\nGROUP_NAMES = a\nGROUP_QUOTA_a = many");
  CHECK_THAT(seat.run({"reload"}).err, Contains("stays in force"));
  collector.files().write("pool.conf", config + "\nGROUP_NAMES = a\nGROUP_QUOTA_a = 1");
  CHECK(seat.run({"reload"}).status == 0);
  CHECK(eventually([&] { return seat.json({"quotas"}).at("groups").as_array().size() == 2; }));

  const std::string job = collector.files().write("job.sub", "executable = /bin/true\nqueue");
  using Words = std::vector<std::string>;
  for (const auto& [command, advice] :
       std::map<Words, std::string>{{{"submit", job}, "condor_submit"},
                                    {{"queue"}, "condor_q"},
                                    {{"status"}, "condor_status"},
                                    {{"wait", "1"}, "condor_wait"},
                                    {{"remove", "1.0"}, "condor_rm"},
                                    {{"drain", "n"}, "condor_drain"},
                                    {{"rebalance"}, "cannot move a job"},
                                    {{"reserve", "list"}, "cannot keep a booking"},
                                    {{"worker"}, "condor_startd"},
                                    {{"shadow"}, "--dry-run"}}) {
    const testing::Outcome outcome = seat.run(command);
    CHECK(outcome.status == 1);
    CHECK_THAT(outcome.err, Contains(advice));
  }

  std::string shown = seat.log() + seat.run({"why", "slot1@n", "--json"}).out;
  for (const char* view : {"summary", "jobs", "machines", "users"}) {
    shown += seat.get(std::string("/v1/dashboard/") + view).body;
  }
  for (const char* file : {"/parley.db", "/parley.db-wal"}) {
    shown += testing::contents_of(seat.dir() + file);
  }
  const std::string token = testing::contents_of(collector.token());
  REQUIRE(collector.calls(PlayedCollector::kQueryPrivateSlots) > 0);
  for (const std::string& secret : {kClaimSecret, token.substr(token.rfind('.') + 1),
                                    testing::contents_of(collector.files().path("key"))}) {
    CHECK(shown.find(secret) == std::string::npos);
  }
}

TEST_CASE("a seat's backup brings back its priorities") {
  PlayedCollector collector;
  testing::SeatServer seat = collector.seat();
  seat.start();
  seat.run({"usage", "--user", "ana@x", "--set-factor", "2"});
  const std::string copy = collector.files().path("copy.db");
  REQUIRE(seat.run({"backup", copy}).status == 0);

  testing::SeatServer restored = collector.seat();
  std::filesystem::create_directory(restored.dir());
  REQUIRE(testing::run_parley({"backup", "--db", copy, restored.dir() + "/parley.db"}).status == 0);
  restored.start();
  CHECK(restored.figure_of("ana@x", "factor") == 2);
}

TEST_CASE("a seat charges nobody for a jump of the clock, and goes on charging") {
  PlayedCollector collector;
  testing::SeatServer seat = collector.seat();
  const auto set_clock_off_by = [&](std::int64_t seconds) {
    std::filesystem::rename(collector.files().write("next", std::to_string(seconds)),
                            collector.files().path("clock"));
  };
  const auto charged = [&] { return seat.figure_of("ana@x", "accumulated_seconds"); };
  const auto goes_on_charging = [&] {
    const double before = charged();
    return eventually([&] { return charged() > before; });
  };
  constexpr std::int64_t kMonth = 30 * 86'400;
  set_clock_off_by(0);
  seat.set_variable("LD_PRELOAD", SHIFTED_CLOCK);
  seat.set_variable("PARLEY_CLOCK_FILE", collector.files().path("clock"));
  seat.start();
  set_clock_off_by(kMonth);
  CHECK(seat.logs("the clock jumped ahead"));
  CHECK(goes_on_charging());
  set_clock_off_by(0);
  CHECK(seat.logs("the clock jumped back"));
  CHECK(goes_on_charging());

  seat.process().stop();
  set_clock_off_by(-kMonth);
  seat.start();
  CHECK(goes_on_charging());
  CHECK(charged() < 86'400);
}

TEST_CASE("options of a seat that do not go together are wrong usage") {
  using Words = std::vector<std::string>;
  Words words = GENERATE(Words{"--dry-run"}, Words{"--pool", "127.0.0.1:1"},
                         Words{"--pool", "127.0.0.1:1", "--token", "t", "--local"},
                         Words{"--pool", "127.0.0.1:1", "--token", "t", "--dry-run", "--force"},
                         Words{"--pool", "127.0.0.1:1", "--token", "t", "--command-port", "70000"});
  words.insert(words.begin(), "serve");
  CHECK(testing::run_parley(words).status == 2);
}

}  // namespace
}  // namespace parley::seat
