#pragma once

#include <chrono>
#include <condition_variable>
#include <map>
#include <mutex>
#include <optional>
#include <thread>

#include "collector/htcondor/conversation.h"

namespace parley::htcondor {

// Talks to all schedds at once, each on a thread of its own. A cycle waits only so long for them. A
// call that outlasts that goes on, and no later cycle waits for that schedd until it is quick
// again. Instead it is asked ahead, as soon as it has got its matches, so that it has a part in
// each.
class Schedds {
 public:
  Schedds(wire::Client& client, const Settings& settings, std::stop_token stop);

  struct Answer {
    ScheddReport report;
    std::vector<Request> requests;
    Warnings warnings;
  };
  // One for each contact.
  std::vector<Answer> ask(std::vector<Contact> contacts, const std::string& significant_attributes);

  // To schedds that answered the last question. One report for each, by name.
  std::vector<ScheddReport> deliver(std::map<std::string, Deliveries> deliveries);

  struct Receipt {
    std::string schedd;
    bool connected = false;  // If not, it got nothing.
    std::int64_t seconds_ago = 0;
  };
  // For the deliveries that have ended, well or badly, since this was last called. A schedd takes
  // no part in a cycle before its receipt is taken.
  std::vector<Receipt> take_receipts();

 private:
  using Clock = std::chrono::steady_clock;

  struct Question {
    Contact contact;
    std::string significant_attributes;
  };
  struct Reply {
    Question question;
    Answer answer;
    Clock::time_point time;
  };
  struct Errand {
    ScheddReport report;  // late until it ends
    bool connected = false;
    Clock::time_point ended;
  };
  struct Link {
    Question latest;    // as the last cycle would ask
    Question answered;  // what the last cycle has the answer to
    std::string called_address;
    bool busy = false;
    bool slow = false;
    std::optional<Reply> reply;      // that no cycle has had
    std::optional<Errand> delivery;  // until its receipt is taken
    std::jthread worker;             // last, so that it ends first
  };

  // Delivers if there is anything, and then asks if told to.
  void start(Link& link, Deliveries deliveries, bool asks);
  Errand run_delivery(const Question& answered, const Deliveries& deliveries,
                      const std::stop_token& stop) const;
  Reply run_question(Question question, const std::stop_token& stop) const;
  void await(std::unique_lock<std::mutex>& lock, std::span<Link* const> links);
  static bool has_early_answer(const Link& link);

  wire::Client& client_;
  Settings settings_;
  std::stop_token stop_;
  std::mutex mutex_;
  std::condition_variable_any finished_;
  std::map<std::string, Link> links_;
};

}  // namespace parley::htcondor
