#pragma once

#include <optional>
#include <stop_token>
#include <unordered_map>
#include <vector>

#include "collector/htcondor/conversation.h"
#include "collector/htcondor/settings.h"
#include "negotiator/snapshot.h"

namespace parley::htcondor {

// What a cycle asks of the collector. Each call throws Error if it fails.
class CollectorClient {
 public:
  CollectorClient(wire::Client& client, const Settings& settings, std::stop_token stop);

  std::vector<classad::Ad> negotiators();
  // Empty if it has no ad of its own.
  std::optional<std::int64_t> start_time();

  struct Slots {
    std::vector<negotiator::Machine> machines;  // the newest of each name
    std::unordered_map<std::string, std::vector<wire::Secret>> claim_ids;
  };
  Slots slots(bool with_claim_ids, Warnings& warnings);

  struct Submitters {
    std::vector<classad::Ad> ads;
    std::vector<Contact> schedds;  // those with idle jobs, by name
  };
  Submitters submitters(Warnings& warnings);

 private:
  struct Query {
    int command = 0;
    std::string_view type;
    bool with_secrets = false;
  };
  std::vector<wire::ReceivedAd> ask(const Query& query, Warnings& warnings);

  wire::Client& client_;
  wire::Address address_;
  wire::CallOptions options_;
};

}  // namespace parley::htcondor
