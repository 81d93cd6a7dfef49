#pragma once

#include <span>
#include <vector>

#include "negotiator/cycle/gangs.h"
#include "negotiator/cycle/job_queues.h"
#include "negotiator/negotiate.h"
#include "negotiator/share/turns.h"

namespace parley::negotiator {

// The sharing rule: hand out one match at a time, always to whoever is furthest below their share.
//
// Start with deal(), the loop that every pass runs. What it asks is answered in four places:
//
//   What is each group promised?   share/quotas.h
//   Whose turn is it?              share/turns.h
//   May they take this much?       share/caps.h
//   May they evict that job?       share/fairness.h
//
// JobQueues finds their first job that has an allowed machine, and search/ the best such machine.
// Neither changes whose turn it is. docs/sharing.md gives the same rule in words.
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
  std::span<const SubmitterId> bidders() const { return bidders_; }
  // By slot, who was given its free room.
  std::span<const SubmitterId> takers() const { return takers_; }
  JobQueues& queues() { return queues_; }
  Gangs& gangs() { return gangs_; }

 private:
  void deal(Pass pass, std::span<const SubmitterId> submitters, Turns::Order order,
            const ShapeFilter& takes_part = {});
  void line_up(Pass pass, std::span<const SubmitterId> submitters, Turns::Order order);
  void make_match(const Choice& choice, Pass pass);
  void note_taker(SlotId slot, SubmitterId taker);
  void end_bid(SubmitterId submitter, Pass pass);
  void start_gang(ShapeId shape, const Round& round);
  void deal_ahead_of_shares(Pass pass, const ShapeFilter& takes_part);

  Matching& matching_;
  const Options& options_;
  Plan& plan_;
  JobQueues queues_;
  Gangs gangs_;
  Turns turns_;
  classad::Evaluator evaluator_;
  std::vector<SubmitterId> bidders_;
  std::vector<SubmitterId> takers_;
};

}  // namespace parley::negotiator
