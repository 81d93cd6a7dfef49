#pragma once

#include <optional>
#include <set>
#include <span>
#include <vector>

#include "negotiator/share/shares.h"

namespace parley::negotiator {

// Says whose turn it is, among the submitters who are still in a pass.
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
  struct Place {
    std::int64_t lowness = 0;  // of the class
    Turn now;
    Turn past;
    std::uint32_t id = kNone;

    auto operator<=>(const Place&) const = default;
  };
  using Line = std::set<Place>;
  using Seat = std::optional<Line::iterator>;

  static void seat(Line& line, Seat& seat, std::optional<Place> place);
  void reseat(SubmitterId submitter, bool stays);

  const Shares& shares_;
  Order order_ = Order::by_group;
  std::vector<Line> lines_;  // in each branch: its children, or its own submitters
  std::vector<Seat> branch_seats_;
  std::vector<Seat> submitter_seats_;
  std::vector<std::int64_t> classes_;  // by submitter
};

}  // namespace parley::negotiator
