#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "collector/htcondor/settings.h"
#include "collector/htcondor/survey.h"
#include "collector/htcondor/wire/client.h"

// A schedd negotiates for one submitter at a time. But a negotiation may end as soon as the
// requests are read, and a later one may bring matches without asking for any. So Parley reads all,
// decides once, and calls again.
namespace parley::htcondor {

struct Contact {
  std::string name;
  std::string address;
  wire::Secret capability;
  std::map<std::string, std::string> submitters;  // those with idle jobs, and their tags
};

// What a schedd is to hear for one submitter.
struct Delivery {
  struct Match {
    wire::Secret claim_ids;  // the slot's, then its victims'
    classad::Ad slot;
    std::vector<classad::Attribute> changes;  // to `slot`
  };
  struct Refusal {
    std::string text;
    std::int64_t autocluster = 0;
    negotiator::JobId job;
  };

  std::vector<Match> matches;
  std::vector<Refusal> refusals;
};
using Deliveries = std::map<std::string, Delivery>;  // by submitter

// One call on a schedd. It blocks, and throws Error if the schedd fails.
class Conversation {
 public:
  Conversation(wire::Client& client, const Settings& settings, Contact schedd,
               const std::string& significant_attributes, std::stop_token stop);

  // A submitter on whom the schedd hangs up, or whose requests are too large, is passed over with a
  // warning, unless all are.
  std::vector<Request> read_requests(Warnings& warnings);
  // Returns once the schedd has taken all in.
  void deliver(const Deliveries& deliveries);
  // If not, nothing can have been delivered.
  bool has_connected() const { return has_connected_; }

 private:
  void connect();
  void begin(const std::string& submitter);
  // If there is none, the schedd has ended the negotiation.
  std::size_t ask_for_requests(std::size_t most, wire::AdBatch& ads);
  bool has_requests();
  void deliver_one(const Delivery& delivery);

  wire::Client& client_;
  Contact schedd_;
  classad::Ad header_;
  wire::CallOptions options_;
  std::optional<wire::Connection> connection_;
  bool awaits_header_ = false;  // The handshake has named the command.
  bool has_connected_ = false;
};

}  // namespace parley::htcondor
