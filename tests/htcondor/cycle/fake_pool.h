#pragma once

#include <chrono>
#include <condition_variable>
#include <list>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "collector/htcondor/wire/server.h"

namespace parley::htcondor::sketch {

// The schedd's side of negotiation, on a loopback port. Its requests never change.
class FakeSchedd {
 public:
  using Queues = std::map<std::string, std::vector<classad::Ad>>;  // requests, by submitter

  FakeSchedd(std::string name, Queues queues);
  ~FakeSchedd() { pause(false); }

  // A submitter ad for each queue, and for any that it has since forgotten.
  std::vector<classad::Ad> submitter_ads() const;
  void forget(const std::string& submitter);
  // While paused, it takes connections but reads no command.
  void pause(bool paused);
  // It takes at least this long over each list of requests.
  void dawdle(std::chrono::milliseconds delay);
  void die() { server_.reset(); }

  // Takes lines such as "u@x 1.0 gets slot1@n with id-of-slot1@n" and "u@x is told: TEXT".
  std::vector<std::string> heard();
  std::string significant_attributes();
  // How often it was asked for more than one request.
  int lists_sent();

 private:
  void negotiate(wire::Connection& negotiator);
  void serve_one_submitter(wire::Connection& negotiator);

  std::string name_;
  Queues queues_;
  std::mutex mutex_;
  std::condition_variable resumed_;
  bool paused_ = false;
  std::chrono::milliseconds delay_{};
  int lists_sent_ = 0;
  std::string forgotten_;
  std::vector<std::string> heard_;
  std::string significant_attributes_;
  std::optional<wire::Server> server_;
  std::string address_;
};

// A collector. Each slot has the claim id "id-of-NAME", unless its ad says Private = false.
class FakeCollector {
 public:
  FakeCollector();

  std::string address() const;
  void set_slots(std::vector<classad::Ad> slots);
  void set_negotiators(std::vector<classad::Ad> negotiators);
  FakeSchedd& add_schedd(std::string name, FakeSchedd::Queues queues);
  bool was_asked_for_claim_ids();

 private:
  void answer(int command, wire::Connection& asker);

  std::mutex mutex_;
  std::map<int, std::vector<classad::Ad>> ads_;  // by the command that asks for them
  bool asked_for_claim_ids_ = false;
  std::list<FakeSchedd> schedds_;
  std::optional<wire::Server> server_;
};

}  // namespace parley::htcondor::sketch
