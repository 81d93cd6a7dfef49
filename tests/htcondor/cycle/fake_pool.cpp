#include "tests/htcondor/cycle/fake_pool.h"

#include <thread>
#include <utility>

#include "collector/htcondor/commands.h"
#include "tests/htcondor/cycle/sketch.h"

namespace parley::htcondor::sketch {
namespace {

wire::ServerOptions open_to_all(std::vector<wire::Command> commands) {
  return {.listen = {"127.0.0.1", 0},
          .commands = std::move(commands),
          .authorise = [](const wire::Peer&, wire::Level) { return true; }};
}

}  // namespace

FakeSchedd::FakeSchedd(std::string name, Queues queues)
    : name_(std::move(name)), queues_(std::move(queues)) {
  server_.emplace(open_to_all(
      {{kNegotiate, {wire::Level::negotiator}, [this](const wire::Peer&, wire::Connection& c) {
          negotiate(c);
        }}}));
  address_ = to_string(wire::Address{{server_->endpoint()}});
}

std::vector<classad::Ad> FakeSchedd::submitter_ads() const {
  std::vector<classad::Ad> ads;
  for (const auto& [submitter, requests] : queues_) {
    ads.push_back(classad::parse_ad(fmt::format(
        R"([Name = "{}"; ScheddName = "{}"; ScheddIpAddr = "{}"; SubmitterTag = ""; IdleJobs = 1])",
        submitter, name_, address_)));
  }
  return ads;
}

void FakeSchedd::forget(const std::string& submitter) {
  const std::lock_guard lock(mutex_);
  forgotten_ = submitter;
}

void FakeSchedd::pause(bool paused) {
  const std::lock_guard lock(mutex_);
  paused_ = paused;
  resumed_.notify_all();
}

void FakeSchedd::dawdle(std::chrono::milliseconds delay) {
  const std::lock_guard lock(mutex_);
  delay_ = delay;
}

int FakeSchedd::lists_sent() {
  const std::lock_guard lock(mutex_);
  return lists_sent_;
}

std::vector<std::string> FakeSchedd::heard() {
  const std::lock_guard lock(mutex_);
  return std::exchange(heard_, {});
}

std::string FakeSchedd::significant_attributes() {
  const std::lock_guard lock(mutex_);
  return significant_attributes_;
}

// It ends with an Error when the negotiator hangs up.
void FakeSchedd::negotiate(wire::Connection& negotiator) {
  do {
    serve_one_submitter(negotiator);
  } while (negotiator.read_integer() == kNegotiate);
}

void FakeSchedd::serve_one_submitter(wire::Connection& negotiator) {
  std::unique_lock lock(mutex_);
  resumed_.wait(lock, [&] { return !paused_; });
  const classad::Ad header = negotiator.read_ad().ad;
  negotiator.read_end();
  const std::string submitter(text_in(header, names().owner));
  if (submitter == forgotten_ || header.find(names().submitter_tag) == nullptr) throw Error("who?");
  significant_attributes_ = text_in(header, classad::Name("AutoClusterAttrs"));

  for (bool over = false; !over; negotiator.read_end()) {
    const std::int64_t command = negotiator.read_integer();
    if (command == kSendRequests) {
      const auto most = static_cast<std::size_t>(negotiator.read_integer());
      negotiator.read_end();
      const std::vector<classad::Ad>& requests = queues_.at(submitter);
      std::this_thread::sleep_for(delay_);
      if (most > 1) ++lists_sent_;
      for (std::size_t i = 0; i < std::min(most, requests.size()); ++i)
        negotiator.send(kRequest, requests[i]);
      if (requests.size() < most) negotiator.send(kNoMoreRequests);
      over = requests.empty() && most > 0;
    } else if (command == kMatch) {
      const wire::Secret ids = negotiator.read_secret();
      const classad::Ad slot = negotiator.read_ad().ad;
      heard_.push_back(fmt::format(
          "{} {}.{} gets {} with {}", submitter, number_in(slot, names().request_cluster),
          number_in(slot, names().request_proc), text_in(slot, names().name), ids.reveal()));
    } else if (command == kRefusal) {
      heard_.push_back(fmt::format("{} is told: {}", submitter, negotiator.read_text()));
    } else if (command == kEndNegotiation) {
      over = true;
    } else {
      throw Error("no such step");
    }
  }
}

FakeCollector::FakeCollector() {
  ads_[kQueryCollectors] = {classad::parse_ad("[DaemonStartTime = 1]")};
  std::vector<wire::Command> commands;
  for (const int number :
       {kQuerySlots, kQueryPrivateSlots, kQuerySubmitters, kQueryCollectors, kQueryNegotiators}) {
    commands.push_back(
        {number, {wire::Level::read}, [this, number](const wire::Peer&, wire::Connection& c) {
           answer(number, c);
         }});
  }
  server_.emplace(open_to_all(std::move(commands)));
}

std::string FakeCollector::address() const {
  return fmt::format("127.0.0.1:{}", server_->endpoint().port);
}

void FakeCollector::set_slots(std::vector<classad::Ad> slots) {
  const std::lock_guard lock(mutex_);
  ads_[kQueryPrivateSlots].clear();
  for (const classad::Ad& slot : slots) {
    if (slot.find(classad::Name("Private")) != nullptr) continue;
    ads_[kQueryPrivateSlots].push_back(classad::parse_ad(
        fmt::format(R"([Name = "{0}"; MyAddress = "{1}"; ClaimId = "id-of-{0}"])",
                    text_in(slot, names().name), text_in(slot, names().my_address))));
  }
  ads_[kQuerySlots] = std::move(slots);
}

void FakeCollector::set_negotiators(std::vector<classad::Ad> negotiators) {
  const std::lock_guard lock(mutex_);
  ads_[kQueryNegotiators] = std::move(negotiators);
}

FakeSchedd& FakeCollector::add_schedd(std::string name, FakeSchedd::Queues queues) {
  const std::lock_guard lock(mutex_);
  FakeSchedd& schedd = schedds_.emplace_back(std::move(name), std::move(queues));
  for (classad::Ad& ad : schedd.submitter_ads()) ads_[kQuerySubmitters].push_back(std::move(ad));
  return schedd;
}

bool FakeCollector::was_asked_for_claim_ids() {
  const std::lock_guard lock(mutex_);
  return asked_for_claim_ids_;
}

void FakeCollector::answer(int command, wire::Connection& asker) {
  asker.read_ad();
  asker.read_end();
  const std::lock_guard lock(mutex_);
  asked_for_claim_ids_ = asked_for_claim_ids_ || command == kQueryPrivateSlots;
  for (const classad::Ad& ad : ads_[command]) asker.put(1).put(ad);
  asker.send(0);
}

}  // namespace parley::htcondor::sketch
