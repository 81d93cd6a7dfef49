#include "negotiator/promised/held_room.h"

#include <algorithm>

#include "negotiator/match/matching.h"
#include "negotiator/pool/lookup.h"

namespace parley::negotiator {
namespace {

// What a job that declares nothing is expected to run for yet.
constexpr double kUsualSecondsLeft = 3600;

JobIndex find_idle_job(const Pool& pool, const Submitter& submitter, const Hold& hold) {
  const std::int64_t cluster = std::strtoll(hold.job.c_str(), nullptr, 10);
  for (JobIndex job = submitter.first_job; job < submitter.end_job; ++job) {
    const JobId& id = pool.jobs[job].job->id;
    if (id.cluster == cluster && id.schedd == hold.schedd && id.text() == hold.job) return job;
  }
  return kNone;
}

// The expected wait until `needed` of `jobs` have ended, each as likely to end at any moment.
double wait_for_endings(double needed, std::size_t jobs) {
  double wait = 0;
  for (std::size_t left = jobs; left > 0 && needed > 0; --left, --needed) {
    wait += std::min(needed, 1.0) * kUsualSecondsLeft / static_cast<double>(left);
  }
  return wait;
}

}  // namespace

HeldRoom::HeldRoom(Matching& matching, const Reading& reading)
    : matching_(matching), now_(static_cast<double>(reading.now)) {
  if (reading.commitments == nullptr || reading.policy.max_held_fraction.value == 0) return;
  const Pool& pool = matching.pool;
  for (const Hold& hold : reading.commitments->holds) {
    const SubmitterId submitter = submitter_named(pool, hold.submitter);
    const SlotId host = slot_named(pool, hold.machine);
    if (submitter == kNone || host == kNone || !pool.slots[host].carvable) continue;
    const JobIndex job = find_idle_job(pool, pool.submitters[submitter], hold);
    if (job == kNone || on(host) != nullptr) continue;
    // Rules see only shapes, and the hold is not for the job's likes.
    matching.shapes.single_out(job, submitter);
    index_on_.resize(pool.slots.size(), kNone);
    index_on_[host] = static_cast<std::uint32_t>(holds_.size());
    holds_.push_back({host, job, submitter, hold.since});
  }
}

void HeldRoom::open(HeldHost& hold) {
  index_on_[hold.host] = kNone;
  hold.job = kNone;
}

void HeldRoom::keep_quota() {
  const Shares& shares = matching_.shares;
  for (const HeldHost& hold : holds_) {
    if (hold.job == kNone) continue;
    kept_.resize(shares.branch_count());
    for (BranchId id = shares.account(hold.submitter).branch; id != kRootBranch;
         id = shares.branch(id).parent) {
      if (!shares.branch(id).capped) continue;
      double weight = hold.cost;
      for (const Tenant& tenant : matching_.placement.tenants().on(hold.host)) {
        if (tenant.holder != kNone && shares.is_within(shares.account(tenant.holder).branch, id))
          weight -= tenant.weight;
      }
      kept_[id] = {kept_[id].weight + std::max(0.0, weight),
                   std::min(kept_[id].needed_at, hold.ready_at.value_or(now_))};
    }
  }
}

Outlook HeldRoom::outlook(SlotId host, const Amounts& piece) {
  Tenants& tenants = matching_.placement.tenants();
  std::vector<std::pair<double, const Amounts*>> declared;
  Amounts undeclared(piece.size());
  std::size_t undeclared_jobs = 0;
  for (const Tenant& tenant : tenants.on(host)) {
    if (const std::optional<double> end = tenants.end_of(tenant)) {
      declared.emplace_back(*end, tenant.piece);
    } else {
      add_to(undeclared, *tenant.piece);
      ++undeclared_jobs;
    }
  }
  std::ranges::sort(declared, {}, [](const auto& ending) { return ending.first; });

  Amounts room = matching_.states.amounts(matching_.states.current(host));
  double time = now_;
  for (auto ending = declared.begin(); ending != declared.end() && !covers(room, piece); ++ending) {
    time = ending->first;
    add_to(room, *ending->second);
  }
  if (covers(room, piece)) return {time - now_, time};

  double part = 0;  // of the undeclared jobs that must end
  for (std::size_t i = 0; i < piece.size(); ++i) {
    if (piece[i] > room[i])
      part = std::max(part, std::min(1.0, (piece[i] - room[i]) / undeclared[i]));
  }
  return {std::max(time - now_,
                   wait_for_endings(part * static_cast<double>(undeclared_jobs), undeclared_jobs))};
}

}  // namespace parley::negotiator
