#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <thread>

#include "collector/htcondor/conversation.h"

namespace parley::htcondor {

// Talks to all schedds at once, each on a thread of its own. A cycle waits only so long for them. A
// call that outlasts that goes on, and no later cycle waits for that schedd until it is quick
// again.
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
  // For the deliveries that have ended, well or badly, since this was last called. A schedd is not
  // asked again before its receipt is taken.
  std::vector<Receipt> take_receipts();

 private:
  using Clock = std::chrono::steady_clock;

  struct Link {
    Contact contact;
    std::string significant_attributes;
    bool busy = false;
    bool slow = false;
    bool delivering = false;  // what the last call was for, until its receipt is taken
    bool connected = false;
    Answer result;
    Clock::time_point ended;
    bool unused = false;  // The result is an answer that no cycle has had.
    std::jthread worker;  // last, so that it ends first
  };

  void start(Link& link, std::function<void(Conversation&, Answer&)> talk);
  void await(std::unique_lock<std::mutex>& lock, std::span<Link* const> links);
  static bool has_fresh_answer(const Link& link, const std::string& significant_attributes);
  static ScheddReport report_of(const Link& link);

  wire::Client& client_;
  Settings settings_;
  std::stop_token stop_;
  std::mutex mutex_;
  std::condition_variable_any finished_;
  std::map<std::string, Link> links_;
};

}  // namespace parley::htcondor
