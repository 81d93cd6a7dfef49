#include "collector/htcondor/conversation.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "classad/name_budget.h"
#include "collector/htcondor/ads.h"
#include "collector/htcondor/commands.h"
#include "collector/htcondor/ration.h"
#include "collector/htcondor/requests.h"

namespace parley::htcondor {
namespace {

// A schedd applies MAX_JOBS_RUNNING afresh to each list that it is asked for, so one must do.
constexpr std::size_t kMostRequestsOfSchedd = 200'000;
constexpr std::uint64_t kMostBytesOfSchedd = std::uint64_t{512} << 20;
constexpr int kTimeoutsInCall = 10;  // A schedd that only trickles is cut off after these.

}  // namespace

Conversation::Conversation(wire::Client& client, const Settings& settings, Contact schedd,
                           const std::string& significant_attributes, std::stop_token stop)
    : client_(client),
      schedd_(std::move(schedd)),
      header_({{classad::Name("AutoClusterAttrs"), text_literal(significant_attributes)},
               {classad::Name("NegotiatorName"), text_literal(settings.name)}}),
      options_{settings.schedd_timeout,
               std::chrono::steady_clock::now() + kTimeoutsInCall * settings.schedd_timeout,
               std::move(stop), schedd_.capability} {}

void Conversation::connect() {
  if (connection_) return;
  connection_.emplace(client_.call(wire::parse_address(schedd_.address), kNegotiate, options_));
  connection_->limit_answer(kMostBytesOfSchedd);
  awaits_header_ = true;
  has_connected_ = true;
}

void Conversation::begin(const std::string& submitter) {
  connect();
  header_.set(names().owner, text_literal(submitter));
  header_.set(names().submitter_tag, text_literal(schedd_.submitters[submitter]));
  if (!std::exchange(awaits_header_, false)) connection_->put(kNegotiate);
  connection_->queue(header_);
}

std::size_t Conversation::ask_for_requests(std::size_t most, wire::AdBatch& ads) {
  // Users choose the names in their jobs' ads.
  const classad::NameBudget budget("the schedd " + schedd_.name);
  wire::Connection& schedd = *connection_;
  schedd.send(kSendRequests, most);
  std::size_t count = 0;
  for (bool more = true; more && count < most;) {
    const std::int64_t reply = schedd.read_integer();
    more = reply == kRequest;
    if (more) {
      schedd.read_ad(ads);
      ++count;
    } else if (reply != kNoMoreRequests) {
      throw Error(fmt::format("it answered {} when asked for requests", reply));
    }
    schedd.read_end();
  }
  return count;
}

bool Conversation::has_requests() {
  wire::AdBatch unused;
  return ask_for_requests(1, unused) > 0;
}

std::vector<Request> Conversation::read_requests(Warnings& warnings) {
  std::vector<Request> requests;
  std::size_t failures = 0;
  Ration count(kMostRequestsOfSchedd, schedd_.submitters.size());
  Ration bytes(kMostBytesOfSchedd, schedd_.submitters.size());
  for (const auto& [submitter, tag] : schedd_.submitters) {
    const std::uint64_t most = count.next_turn();
    if (most == 0) break;
    connect();
    connection_->limit_answer(bytes.next_turn());
    const auto asked = std::chrono::steady_clock::now();
    try {
      wire::AdBatch ads;
      begin(submitter);
      const std::size_t sent = ask_for_requests(most, ads);
      if (sent > 0) connection_->send(kEndNegotiation);
      count.spend(sent);
      bytes.spend(connection_->answer_size());
      if (sent == most) {
        warnings.push_back(
            {{schedd_.name},
             fmt::format("only the first {} requests of {} take part", sent, submitter)});
      }
      for (wire::ReceivedAd& each : ads.take(warnings)) {
        requests.push_back(read_request(std::move(each.ad), schedd_.name, submitter));
      }
    } catch (const Error& error) {
      // A schedd hangs up on a submitter that it has forgotten, whose ad may linger.
      const bool timed_out = std::chrono::steady_clock::now() - asked >= options_.patience;
      if (timed_out || ++failures == schedd_.submitters.size()) throw;
      warnings.push_back(
          {{schedd_.name}, fmt::format("{} is passed over: {}", submitter, error.what())});
      connection_.reset();
    }
  }
  return requests;
}

void Conversation::deliver_one(const Delivery& delivery) {
  // After each match, a schedd looks for its next waiting job, unless it has sent a list. But only
  // that look tells it that no job is left, lest it flock. So an empty list comes before the last.
  const bool sends_list = delivery.matches.size() > 2;
  if (sends_list && !has_requests()) return;
  classad::Ad slot;
  for (const Delivery::Match& match : delivery.matches) {
    if (sends_list && &match == &delivery.matches.back()) connection_->queue(kSendRequests, 0);
    slot = match.slot;
    for (const auto& [name, expr] : match.changes) slot.set(name, expr);
    connection_->queue(kMatch, match.claim_ids, slot);
  }
  for (const Delivery::Refusal& refusal : delivery.refusals) {
    std::string text = refusal.text;
    std::ranges::replace(text, '|', '/');
    connection_->queue(kRefusal,
                       fmt::format("{} |{}|{}|", text, refusal.autocluster, refusal.job.text()));
  }
  connection_->queue(kEndNegotiation);
}

void Conversation::deliver(const Deliveries& deliveries) {
  for (const auto& [submitter, delivery] : deliveries) {
    begin(submitter);
    deliver_one(delivery);
  }
  // None of that is answered. The answer to one more question shows that it has all been read.
  begin(deliveries.rbegin()->first);
  if (has_requests()) connection_->send(kEndNegotiation);
}

}  // namespace parley::htcondor
