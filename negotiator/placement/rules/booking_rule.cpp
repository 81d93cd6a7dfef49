#include <algorithm>

#include <fmt/format.h>

#include "negotiator/match/matching.h"

namespace parley::negotiator {
namespace {

// Keeps a job that names a booking waiting for it, and any job out of the way of the others.
class BookingRule final : public Rule {
 public:
  explicit BookingRule(const Applicant& job)
      : matching_(job.matching),
        room_(job.matching.placement.booked()),
        shape_(job.shape),
        own_(room_.find(job.terms.booking, job.group)),
        request_(request_of(ShapeAd(matching_.shapes, shape_), matching_.placement.evaluator())),
        weight_(room_.weight_of(request_)),
        end_(room_.end_for(declared_runtime(matching_, shape_), own_)) {}

  Roles roles() override {
    refusal_ = refusal_for_job();
    return {.refuses = true};
  }

  std::optional<Refusal> check_job() override { return refusal_; }

  std::optional<Refusal> check(const Site& site) override {
    if (refusal_) return refusal_;
    return spoilt_on(site) != nullptr ? std::optional(Refusal::booked) : std::nullopt;
  }

  // The pins move once booked jobs have started.
  bool is_final(Refusal refusal) const override {
    return refusal == Refusal::booked && own_ == nullptr;
  }

  Reason reason() const override { return Reason::reserved; }
  const void* cause_at(SlotId host) override { return refusal_ ? nullptr : spoilt_on({host}); }

  Objection describe(Refusal refusal, SlotId host) override {
    if (refusal == Refusal::booking_not_begun) {
      const auto lies_ahead = [&](const Booking::Span& span) { return span.start > matching_.now; };
      const auto next = std::ranges::find_if(own_->booking->spans, lies_ahead);
      return {"booking", fmt::format("its booking {} begins in {} s", own_->booking->id,
                                     next->start - matching_.now)};
    }
    if (refusal == Refusal::booking_full) {
      return {"booking", fmt::format("its booking {} now limits cores to {:g}, with {:g} in use",
                                     own_->booking->id, own_->cpus_now, own_->cpus_used)};
    }
    const BookedNeed& need = *(refusal == Refusal::booked ? spoilt_on({host}) : spoilt_quota());
    const std::string_view what =
        refusal == Refusal::booked ? "the room" : "the rest of its group's quota";
    const double wait = need.start - static_cast<double>(matching_.now);
    if (wait == 0) return {"booking", fmt::format("{} is booked by {}", what, need.booking->id)};
    return {"booking", fmt::format("{} is booked by {} in {:.0f} s; with a MaxRuntime of no more "
                                   "than that it could run first",
                                   what, need.booking->id, wait)};
  }

 private:
  std::optional<Refusal> refusal_for_job() {
    if (own_ != nullptr && !own_->has_begun()) return Refusal::booking_not_begun;
    if (own_ != nullptr && own_->booking->gang && covering() == nullptr)
      return Refusal::booking_full;
    return spoilt_quota() != nullptr ? std::optional(Refusal::booked_quota) : std::nullopt;
  }

  // A job past what its booking covers competes like any other.
  const Booking* covering() const {
    return own_ != nullptr && own_->covers(request_) ? own_->booking : nullptr;
  }

  // Where the quota is full with no booking at all, that is the better reason.
  const BookedNeed* spoilt_quota() {
    const SubmitterId submitter = matching_.shapes[shape_].submitter;
    if (cap_in_the_way(matching_.shares, Pass::surplus, submitter, weight_)) return nullptr;
    return room_.spoils_quota(submitter, weight_, end_, covering());
  }

  const BookedNeed* spoilt_on(const Site& site) {
    if (!room_.has_pins_on(site.host, end_)) return nullptr;
    const auto price = matching_.pricing.price(shape_, matching_.states.emptied(site.host));
    return price ? room_.spoils_room(site, room_in(matching_.pool, price->piece), end_, covering())
                 : nullptr;
  }

  Matching& matching_;
  BookedRoom& room_;
  ShapeId shape_;
  const Booked* own_;
  Footprint request_;
  double weight_;
  double end_;
  std::optional<Refusal> refusal_;
};

}  // namespace

void add_booking_rule(const Applicant& job, RuleList& rules) {
  if (!job.matching.placement.booked().any() || job.terms.critical) return;
  rules.push_back({std::make_unique<BookingRule>(job)});
}

}  // namespace parley::negotiator
