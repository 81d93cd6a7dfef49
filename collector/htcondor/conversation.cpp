#include "collector/htcondor/conversation.h"

#include <algorithm>

#include <fmt/core.h>

#include "collector/htcondor/ads.h"
#include "collector/htcondor/commands.h"
#include "collector/htcondor/requests.h"

namespace parley::htcondor {
namespace {

// A schedd applies MAX_JOBS_RUNNING afresh to each list that it is asked for, so one must do.
constexpr std::size_t kMostRequestsOfSchedd = 200'000;
constexpr int kTimeoutsInCall = 10;  // A schedd that only trickles is cut off after these.

}  // namespace

Conversation::Conversation(wire::Client& client, const Settings& settings, Contact schedd,
                           std::string significant_attributes, std::stop_token stop)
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
  awaits_header_ = true;
  has_connected_ = true;
}

wire::Connection& Conversation::begin(const std::string& submitter) {
  connect();
  header_.set(names().owner, text_literal(submitter));
  header_.set(names().submitter_tag, text_literal(schedd_.submitters[submitter]));
  if (!std::exchange(awaits_header_, false)) connection_->put(kNegotiate);
  connection_->queue(header_);
  return *connection_;
}

std::size_t Conversation::ask_for_requests(const std::string& submitter, std::size_t most,
                                           wire::AdBatch& ads) {
  wire::Connection& schedd = begin(submitter);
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
  // A schedd that has no request ends the negotiation by itself.
  if (count > 0) schedd.send(kEndNegotiation);
  return count;
}

std::vector<Request> Conversation::read_requests(Warnings& warnings) {
  std::vector<Request> requests;
  std::size_t failures = 0;
  for (const auto& [submitter, tag] : schedd_.submitters) {
    if (requests.size() == kMostRequestsOfSchedd) break;
    connect();
    const auto asked = std::chrono::steady_clock::now();
    try {
      wire::AdBatch ads;
      ask_for_requests(submitter, kMostRequestsOfSchedd - requests.size(), ads);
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
  if (requests.size() == kMostRequestsOfSchedd) {
    warnings.push_back(
        {{schedd_.name}, fmt::format("only its first {} requests take part", requests.size())});
  }
  return requests;
}

void Conversation::deliver(const Deliveries& deliveries) {
  for (const auto& [submitter, delivery] : deliveries) {
    wire::Connection& schedd = begin(submitter);
    for (const Delivery::Match& match : delivery.matches)
      schedd.queue(kMatch, match.claim_ids, match.slot);
    for (const Delivery::Refusal& refusal : delivery.refusals) {
      std::string text = refusal.text;
      std::ranges::replace(text, '|', '/');
      schedd.queue(kRefusal,
                   fmt::format("{} |{}|{}|", text, refusal.autocluster, refusal.job.text()));
    }
    schedd.queue(kEndNegotiation);
  }
  // None of that is answered. The answer to one more question shows that it has all been read.
  wire::AdBatch unused;
  ask_for_requests(deliveries.rbegin()->first, 1, unused);
}

}  // namespace parley::htcondor
