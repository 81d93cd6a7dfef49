#pragma once

#include <span>
#include <vector>

#include "negotiator/negotiate.h"
#include "negotiator/search/gangs.h"
#include "negotiator/search/job_queues.h"
#include "negotiator/share/turns.h"

namespace parley::negotiator {

// Hands out one match at a time, always to whoever is furthest below their share.
class Dealer {
 public:
  Dealer(Matching& matching, const Options& options, Plan& plan);

  // What comes ahead of the shares.
  void serve_critical_jobs();
  void serve_bookings();
  void serve_holds();

  // The four passes.
  void keep_promises();
  void lend_surplus();
  void autoregroup();
  void preempt_by_priority();

  // Who has idle jobs.
  std::span<const SubmitterId> bidders() const { return everyone_; }
  // By slot, who was given its free room.
  std::span<const SubmitterId> takers() const { return takers_; }
  JobQueues& queues() { return queues_; }
  Gangs& gangs() { return gangs_; }

 private:
  void deal(Pass pass, std::span<const SubmitterId> submitters, Turns::Order order,
            std::function<bool(ShapeId)> takes_part = {});
  void deal_among(Pass pass, const std::function<bool(ShapeId)>& takes_part);
  void end_bid(SubmitterId submitter, Pass pass);
  void start_gang(ShapeId shape, const Round& round);
  void make_match(const Choice& choice, Pass pass);

  Matching& matching_;
  const Options& options_;
  Plan& plan_;
  JobQueues queues_;
  Gangs gangs_;
  Turns turns_;
  classad::Evaluator evaluator_;
  std::vector<SubmitterId> everyone_;
  std::vector<SubmitterId> takers_;
};

}  // namespace parley::negotiator
