#include <algorithm>

#include <fmt/core.h>

#include "collector/live/ads.h"
#include "collector/live/pool.h"

namespace parley::live {
namespace {

// A shorter absence is taken to be real.
constexpr std::int64_t kLongestRestart = 3600;

Change runs_moved_by(std::int64_t seconds, const Queue& queue, const Slots& slots) {
  Change change;
  for (const auto& [name, slot] : slots.all()) {
    for (const SharedClaim& claim : slot.claims) {
      auto moved = std::make_shared<Claim>(*claim);
      moved->matched += seconds;
      if (moved->started) {
        *moved->started += seconds;
        classad::Ad job = queue.at(claim->job).ad;
        for (const auto date : {names().job_current_start_date, names().entered_current_status}) {
          job.set(date, integer(integer_in(job, date) + seconds));
        }
        change.jobs.push_back({claim->job, std::move(job)});
      }
      change.claims.push_back(std::move(moved));
    }
  }
  return change;
}

}  // namespace

void Pool::follow_clock(std::int64_t seconds, std::int64_t now) {
  Change change = runs_moved_by(seconds, queue_, slots_);
  std::vector<Marks> marks;
  for (const auto& [key, old] : slots_.marks()) marks.push_back(moved_by(seconds, old));
  store_->write_jump(seconds, change, marks);

  apply(change);
  slots_.follow_clock(seconds, marks, now);
  usage_.skip(seconds);
  keeper_.follow_clock(seconds, now);
  daemons_.follow_clock(seconds);
  usage_stored_at_ += seconds;
  if (resumed_at_ != 0) resumed_at_ += seconds;
  rules_changed_ = true;  // A cycle under way goes by the old time.
  urgency_ = Urgency::now;
}

std::int64_t Pool::time_to_resume_at(const Store::Contents& contents, std::int64_t now) const {
  const std::int64_t stopped_at = contents.usage.standings().time.value_or(now);
  // No job outlasts its lease, so after longer than this either none is left or the clock jumped.
  std::int64_t longest = kLongestRestart;
  for (const SharedClaim& claim : contents.change.claims) {
    longest = std::max(longest, claim->lease + settings_.negotiator_interval);
  }
  return now >= stopped_at && now - stopped_at <= longest ? now : stopped_at;
}

void Pool::skip_absence(std::int64_t absence, std::int64_t now) {
  follow_clock(absence, now);
  resumed_at_ = now;
  news_.events.push_back(
      fmt::format("the clock is {} seconds {} than at the last run; nobody is charged for them",
                  std::abs(absence), absence > 0 ? "later" : "earlier"));
}

}  // namespace parley::live
