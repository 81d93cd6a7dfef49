#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "negotiator/share/shares.h"

// Who gets the next match: whoever is furthest below their share.
namespace parley::negotiator {

// How far along its share a branch or a submitter is. The lower goes first.
struct Turn {
  bool yields =
      false;  // to all who do not: a branch with no quota, or a submitter not below a floor
  double figure = 0;

  auto operator<=>(const Turn&) const = default;
};

// By usage / quota; with no quota, after all others and by usage.
Turn branch_turn(double usage, double quota);
// (usage + 1) * effective priority.
double submitter_turn(double usage, double priority);

// Says whose turn it is, among the submitters who are still in a pass. Each branch keeps a line of
// its children, or of its own submitters; the turn goes down the tree by the first of each line.
class Turns {
 public:
  enum class Order { by_group, as_one_group };

  explicit Turns(const Shares& shares);

  // Nobody may be left from before.
  void begin(std::span<const SubmitterId> submitters, Order order);
  std::optional<SubmitterId> next() const;

  // Call after a submitter's usage changed, whether or not they are in the pass.
  void update(SubmitterId submitter);
  void remove(SubmitterId submitter);

  // The priority class of the jobs that the submitter now bids with. Within a group, a higher one
  // goes first. It shows at the next begin() or update().
  void set_class(SubmitterId submitter, std::int32_t priority) { classes_[submitter] = priority; }

 private:
  // A line is sorted by these, in this order.
  struct Place {
    std::int64_t negated_class = 0;
    Turn now;
    Turn past;
    std::uint32_t id = kNone;  // follows the names

    auto operator<=>(const Place&) const = default;
  };
  using Line = std::set<Place>;
  using Seat = std::optional<Line::iterator>;  // empty for one who is not in the pass

  Place place_of_branch(BranchId id) const;
  Place place_of_submitter(SubmitterId id) const;
  void reseat(SubmitterId submitter, bool stays);
  static void move_seat(Line& line, Seat& seat, std::optional<Place> place);

  const Shares& shares_;
  Order order_ = Order::by_group;
  std::vector<Line> lines_;  // by branch
  std::vector<Seat> branch_seats_;
  std::vector<Seat> submitter_seats_;
  std::vector<std::int64_t> classes_;  // by submitter
};

}  // namespace parley::negotiator
