#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "negotiator/match/shapes.h"
#include "negotiator/match/slot_states.h"
#include "negotiator/pool/prefetch.h"
#include "negotiator/share/pass.h"
#include "negotiator/share/shares.h"

namespace parley::negotiator {

enum class Side : std::uint8_t { job, machine };

// How an attribute behaves over a cycle.
enum class Nature : std::uint8_t {
  absent,  // no ad of that side has it
  fixed,
  resource,  // changes with a slot's state
  changing,  // follows usage or the pass
};

// The jobs and slots as expressions see them: with the attributes that the negotiator adds, such as
// SubmitterUserPrio. A subject is a ShapeId on the job's side, and a StateId on the machine's.
class Ads {
 public:
  Ads(const Pool& pool, const config::Policy& policy, const Shares& shares, const Shapes& shapes,
      const SlotStates& states);

  Nature nature(Side side, classad::Name name) const { return entry(side, name).nature; }
  bool may_be_added(Side side, classad::Name name) const {
    return entry(side, name).figure != Figure::none;
  }

  const classad::Scope& advertised(Side side, std::uint32_t subject) const {
    if (side == Side::job) return shapes_.ad(subject);
    return states_.ad(subject);
  }
  void prefetch_slot(SlotId slot) const { prefetch(pool_.slots[slot].machine->ad.own()); }
  void prefetch_job(ShapeId shape) const { shapes_.prefetch_sample(shape); }
  // Stands in place of the advertised attribute.
  std::optional<classad::Expr> added(Side side, std::uint32_t subject, classad::Name name) const;
  // Whether this is the first state of a slot that a job might get.
  bool is_on_offer(StateId state) const { return state < on_offer_.size() && on_offer_[state]; }
  // Shared by all states of one slot.
  std::uint32_t origin(Side side, std::uint32_t subject) const {
    return side == Side::job ? subject : states_.slot_of(subject);
  }

  // Takes as changing all that may differ in a later cycle though the ads do not: the added
  // attributes, the clock and random numbers. Call before anything is evaluated.
  void look_beyond_the_cycle();

  void enter(Pass pass) { pass_ = pass; }
  Pass pass() const { return pass_; }
  // Usage is shown as if these were gone, until the next call.
  void assume_gone(Victims victims) { assumed_gone_ = victims; }

  static std::vector<classad::Name> added_names();

 private:
  enum class Figure : std::uint8_t {
    user_prio,
    user_usage,
    group,
    group_quota,
    group_usage,
    negotiating_group,
    autoregroup,
    none,
  };
  struct Entry {
    Nature nature = Nature::absent;
    Figure figure = Figure::none;
  };

  static classad::Name name_of(Side side, Figure figure);
  Entry entry(Side side, classad::Name name) const {
    const std::vector<Entry>& entries = side == Side::job ? job_entries_ : machine_entries_;
    return name.key() < entries.size() ? entries[name.key()] : Entry{};
  }
  void define(Side side, classad::Name name, Entry entry);
  classad::Value value_of(Figure figure, SubmitterId submitter, bool regrouped) const;

  const Pool& pool_;
  const config::Policy& policy_;
  const Shares& shares_;
  const Shapes& shapes_;
  const SlotStates& states_;
  std::vector<Entry> job_entries_;  // by Name::key
  std::vector<Entry> machine_entries_;
  std::vector<bool> on_offer_;
  Pass pass_ = Pass::promises;
  Victims assumed_gone_;
};

}  // namespace parley::negotiator
