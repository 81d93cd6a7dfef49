// A configuration, and then requests to a new server, which listens nowhere. A request's title is
// "CALLER METHOD TARGET", and its text is the body. A caller is `admin`, `nobody` or a user's
// letter.

#include <utility>

#include "classad/support/text.h"
#include "collector/server/live_routes.h"
#include "collector/server/own_pool.h"
#include "tests/config/fake_host.h"
#include "tests/fuzz/target.h"
#include "tests/support/scratch.h"

namespace parley::fuzz {
namespace {

http::Request request_in(const Part& part) {
  const std::vector<std::string_view> words = split_list(part.title, " ");
  if (words.size() != 3) throw Error("this is no request");
  http::Request request{.method = std::string(words[1]), .body = std::string(part.text)};
  decode_target(words[2], request);
  // No account has these numbers, so each is a user named by its number.
  constexpr std::uint32_t kStrangers = 3'000'000'000;
  if (words[0] != "nobody")
    request.peer_uid = words[0] == "admin" ? 0 : kStrangers + words[0][0] % 2;
  return request;
}

// Sends each request once the one before has its reply, and the cycle that it called for is over.
class Conversation {
 public:
  Conversation(live::Pool& pool, live::Store& store, std::vector<http::Request> requests)
      : pool_(pool), store_(store), requests_(std::move(requests)) {}

  void run() {
    http_.post([this] { send_next(); });
    http_.after(std::chrono::minutes(1), [] { require(false, "every request gets a reply"); });
    http_.run();
  }

 private:
  void send_next() {
    if (replies_ == requests_.size()) return http_.stop();
    routes_.handle(requests_[replies_], [this, number = replies_](const http::Response& response) {
      require(replies_++ == number, "a request gets one reply");
      require(response.status < 500, "no request makes the server fail", response.body);
      require(response.content_type != "application/json" || is_json(response.body),
              "a reply is valid JSON", response.body);
      http_.post([this] { settle(); });
    });
    waiters_.answer_all();
  }

  void settle() {
    pool_.expire(server::unix_now());
    awaits_cycle_ = pool_.urgency(server::unix_now()) == live::Urgency::now;
    react();
    if (!awaits_cycle_) send_next();
  }

  void end_cycle() {
    react();
    if (std::exchange(awaits_cycle_, false)) http_.post([this] { send_next(); });
  }

  void react() {
    const live::News news = pool_.take_news();
    cycles_.consider();
    waiters_.wake(news);
  }

  live::Pool& pool_;
  live::Store& store_;
  std::vector<http::Request> requests_;
  std::size_t replies_ = 0;
  bool awaits_cycle_ = false;

  http::Server http_{{}, {}};
  server::Waiters waiters_{pool_, http_};
  server::Cycles cycles_{pool_, http_, [this] { end_cycle(); }};
  server::Rebalancer rebalancer_{pool_, http_, cycles_, [this] { react(); }};
  server::OwnPool served_{pool_, store_.path(), cycles_, waiters_, [] { return Warnings(); }};
  server::Routes routes_{served_, store_, http_};
  server::LiveRoutes live_routes_{routes_, pool_, http_, waiters_, cycles_, rebalancer_};
};

// Copying a ledger takes a fraction of the time that making one does.
std::string empty_ledger_in(const testing::Scratch& scratch) {
  static const std::string bytes = [] {
    const testing::Scratch first;
    live::Store(first.path("parley.db")).load();
    return testing::contents_of(first.path("parley.db"));
  }();
  return scratch.write("parley.db", bytes);
}

void fuzz_server(std::string_view input) {
  const std::vector<Part> parts = parts_of(input);
  std::vector<http::Request> requests;
  for (const Part& part : parts) {
    if (auto request = accepted([&] { return request_in(part); })) requests.push_back(*request);
  }
  if (requests.empty()) return;
  const auto settings = accepted([&] {
    const testing::FakeHost host;
    Warnings warnings;
    return live::read_settings(config::Configuration::from_text(parts[0].text, warnings, host),
                               warnings);
  });
  if (!settings) return;

  const testing::Scratch scratch;
  live::Store store(empty_ledger_in(scratch));
  live::Pool pool(store, *settings, server::unix_now());
  Conversation(pool, store, std::move(requests)).run();
  pool.checkpoint(server::unix_now());

  const live::Pool restarted(store, *settings, server::unix_now());
  require(restarted.queue().size() == pool.queue().size(), "a restart keeps every job");
}

const Target kServerTarget("server", fuzz_server);

}  // namespace
}  // namespace parley::fuzz
