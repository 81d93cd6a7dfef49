#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "negotiator/placement/rule.h"
#include "negotiator/promised/pins.h"
#include "negotiator/share/caps.h"

namespace parley::negotiator {

// A booking, with what its jobs use of it.
struct Booked {
  const Booking* booking = nullptr;
  config::GroupId group = config::kRootGroup;
  double cpus_now = 0;
  double cpus_used = 0;
  std::optional<double> lasts_until;  // when the last of the spans that have begun ends

  bool has_begun() const { return lasts_until.has_value(); }
  bool covers(const Footprint& request) const {
    return !breaks(cpus_now, cpus_used, request.front());
  }
};

// Keeps room for the bookings, on machines and within their groups' quotas, from any job that would
// still be there when the room is needed. A job that declares no MaxRuntime is taken to run for the
// drain time.
class BookedRoom {
 public:
  BookedRoom(Matching& matching, const Reading& reading);

  bool any() const { return !booked_.empty(); }
  std::span<const Booked> all();

  // Null if the group has no such booking, or it has ended.
  const Booked* find(std::string_view id, config::GroupId group);
  bool runs_in_booking(SlotId claim);

  // Call once booked jobs have started, as they may have taken other room than was kept for them.
  void pin_afresh() { pins_.reset(); }

  // When a job that starts now is taken to end.
  double end_for(std::optional<double> runtime, const Booked* own) const;

  // These give the need that the job would spoil, or null. They look past those of `own`.
  const BookedNeed* spoils_room(const Site& site, const Footprint& piece, double end,
                                const Booking* own);
  const BookedNeed* spoils_quota(SubmitterId taker, double weight, double end, const Booking* own);
  bool has_pins_on(SlotId host, double end);

  // Call once the match's tenant has been added, and with -1 before it is removed.
  void note_match(const Site& site, int times);

  // When a span next begins or ends.
  std::optional<std::int64_t> next_change() const;

  double weight_of(const Footprint& room);

 private:
  Booked* entry_for(std::string_view id, config::GroupId group);
  void count_running_jobs();
  void list_needs();
  void pin_until(double end);
  Booked* booking_of(const Tenant& tenant);
  double end_of(const Tenant& tenant);
  std::vector<double>& usage_at(double time);
  void add_usage(std::vector<double>& usage, const Tenant& tenant, double times) const;

  Matching& matching_;
  double now_;
  double drain_time_;
  std::vector<Booked> booked_;
  boost::unordered_flat_map<std::string_view, Booked*> by_id_;
  boost::unordered_flat_map<SlotId, Booked*> claims_;  // of jobs whose booking has begun
  bool counted_ = false;

  std::vector<BookedNeed> needs_;  // by start
  std::size_t needs_pinned_ = 0;
  std::optional<Pins> pins_;
  std::map<double, std::vector<double>> usage_;  // at a time, by branch, of who is here now
};

// A job that asks for no core takes one.
Footprint request_of(const classad::Scope& job, classad::Evaluator& evaluator);

}  // namespace parley::negotiator
