#include "tools/cli/unknown_bookings.h"

#include <fmt/core.h>

#include "classad/evaluate.h"
#include "classad/unparse.h"
#include "negotiator/pool/attributes.h"

namespace parley::cli {

void UnknownBookings::check(const negotiator::Job& job) {
  const classad::Expr* given = job.ad.find(negotiator::attr().reservation);
  if (given == nullptr) return;
  const classad::Value value = classad::Evaluator(0).evaluate(*given, job.ad);
  const std::string id =
      value.is(classad::Type::string) ? std::string(value.as_string()) : classad::unparse(*given);
  if (*given == classad::Expr() || id.empty() || known_.contains(id)) return;
  Seekers& seekers = unknown_[id];
  if (seekers.count++ == 0) seekers.first = job.origin.location();
}

void UnknownBookings::report(std::string_view remedy, Warnings& warnings) const {
  for (const auto& [id, seekers] : unknown_) {
    warnings.push_back(
        {seekers.first,
         fmt::format(
             "there is no open booking {:.200}, so the Reservation of {} job{} is ignored; {}", id,
             seekers.count, seekers.count == 1 ? "" : "s", remedy)});
  }
}

void warn_of_unknown_bookings(const negotiator::Snapshot& snapshot, Warnings& warnings) {
  std::set<std::string> ids;
  for (const negotiator::Booking& booking : snapshot.commitments.bookings) ids.insert(booking.id);
  UnknownBookings unknown(std::move(ids));
  for (const negotiator::Job& job : snapshot.jobs) unknown.check(job);
  unknown.report("give the ledger that holds it with --db", warnings);
}

}  // namespace parley::cli
