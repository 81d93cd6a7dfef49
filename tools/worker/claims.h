#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "collector/protocol.h"
#include "tools/worker/launch.h"
#include "tools/worker/messages.h"
#include "tools/worker/offer.h"

namespace parley::worker {

// The worker's side of the exchange with its server: what it runs, what it has still to report,
// and what to do about a reply. It starts no process and reads no clock; `now` is in Unix seconds.
class Claims {
 public:
  struct Start {
    protocol::ClaimId claim = 0;
    Launch launch;
  };

  Claims(Offer offer, std::string incarnation);

  const std::string& name() const { return offer_.name; }
  void join(const std::string& domain) { join_domain(offer_.machine, domain); }
  // Returns what the log should say of it.
  std::vector<std::string> note_headroom(const Headroom& left, Uptime now);

  // It waits on the server only if it has nothing new to tell.
  protocol::SyncRequest next_request(std::int64_t now);
  // Takes the reply to the last request, which was sent at `asked`. Returns the jobs to start.
  std::vector<Start> accept(const protocol::SyncReply& reply, Uptime asked, std::int64_t now);
  // The last request got no reply, so its news must be told again.
  void miss_reply() { has_news_ = true; }

  // For the supervisor of a claim that was started and has not finished.
  Directive directive(protocol::ClaimId claim) const;
  void finish(protocol::ClaimId claim, const Report& report, std::int64_t now);

  // Stops every job, and takes no more.
  void leave();
  // The same with no grace, since the server has already given the jobs to others.
  void forfeit();

  bool has_news() const { return has_news_; }
  bool has_results() const { return !results_.empty(); }
  bool is_leaving() const { return is_leaving_; }

 private:
  struct Run {
    std::int64_t started = 0;
    Uptime grace{};
    std::vector<std::string> gpus;
    std::optional<protocol::StopCause> stop;
    std::string reason;
  };

  std::optional<Start> admit(const protocol::Order& order, std::int64_t now);
  void stop(Run& run, protocol::StopCause cause, const std::string& reason);
  std::vector<Gpu> free_gpus() const;

  Offer offer_;
  Pressures pressures_{offer_.pressure_limits};
  std::string incarnation_;
  std::int64_t sequence_ = 0;
  std::map<protocol::ClaimId, Run> runs_;
  std::map<protocol::ClaimId, protocol::Result> results_;
  Uptime lease_start_{};
  Uptime lease_length_{};
  bool has_news_ = true;
  bool is_leaving_ = false;
};

}  // namespace parley::worker
