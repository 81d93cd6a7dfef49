#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "negotiator/reservations/site.h"

namespace parley::reservations {

// Who asks. An admin of the pool has every right in every group.
struct Actor {
  std::string user;
  bool admin = false;
};

struct Request {
  std::string id;     // optional for a submission, which it makes safe to repeat
  std::string group;  // optional for an update
  Definition definition;
};

// With no group, all groups. With no id, those whose window overlaps the interval.
struct Query {
  std::string group;
  std::string id;
  Interval interval{0, kNever};
};

struct Decision {
  Reservation reservation;
  PlanChange change;  // empty for a repeated submission
};

// Answers users' requests, and changes nothing itself: the caller applies the Decision's change. A
// refusal throws a Denial.
//
//     plans.apply(Desk(plans, policy, inventory, now).submit(actor, request).change);
class Desk {
 public:
  // All must outlive it.
  Desk(const Plans& plans, const config::Policy& policy, const Inventory& inventory,
       std::int64_t now)
      : plans_(plans), policy_(policy), inventory_(inventory), now_(now) {}

  Decision submit(const Actor& actor, const Request& request) const;
  // The reservation keeps its owner and its seniority. A displaced one is booked again.
  Decision update(const Actor& actor, const Request& request) const;
  Decision remove(const Actor& actor, const std::string& id, const std::string& group = {}) const;
  // By group, the most senior first. Without the right to list, the actor's own.
  std::vector<const Reservation*> list(const Actor& actor, const Query& query) const;

 private:
  config::GroupId reservable(const std::string& group) const;
  const config::PlanRules& rules_of(const std::string& group) const;
  const Reservation& managed_by(const Actor& actor, const std::string& id,
                                const std::string& group) const;
  Decision book(Reservation wanted, const Definition& definition) const;

  const Plans& plans_;
  const config::Policy& policy_;
  const Inventory& inventory_;
  std::int64_t now_;
};

}  // namespace parley::reservations
