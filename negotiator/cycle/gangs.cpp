#include "negotiator/cycle/gangs.h"

#include <algorithm>
#include <utility>

#include <boost/range/adaptor/reversed.hpp>

#include "negotiator/cycle/matches.h"

namespace parley::negotiator {

// A job counts even if its machine is not in the snapshot.
const Gangs::Started& Gangs::started_in(ClusterKey cluster) {
  if (!started_) {
    started_.emplace();
    for (const RunningJob& job : matching_.pool.running->all())
      ++(*started_)[cluster_of(*job.queued.job)].jobs;
    for (const Resident& resident : matching_.placement.residents().all()) {
      if (resident.claim == kNone) continue;
      Started& started = (*started_)[cluster_of(*resident.job)];
      if (matching_.pool.slots[resident.claim].vacating) {
        --started.jobs;
      } else {
        started.claims.push_back(resident.claim);
      }
    }
  }
  return (*started_)[cluster];
}

void Gangs::forget_evicted(Gang& gang) {
  const std::size_t evictions = queues_.finder().evictions();
  if (std::exchange(gang.evictions_seen, evictions) == evictions) return;
  gang.running -= std::erase_if(
      gang.claims, [&](SlotId claim) { return matching_.states.current(claim) == kNone; });
}

void Gangs::catch_up() {
  const Shapes& shapes = matching_.shapes;
  const auto first_new = static_cast<ShapeId>(gang_of_.size());
  const auto key_of = [&](ShapeId id) {
    return std::pair(shapes[id].submitter, cluster_of(shapes.sample(id)));
  };
  for (ShapeId id = first_new; id < shapes.size(); ++id) {
    const Terms* terms = shapes.terms(id);
    if (terms == nullptr || terms->wishes.gang_size <= 1) continue;
    const auto [entry, added] = gangs_.try_emplace(key_of(id));
    if (added) {
      const Started& started = started_in(entry->first.second);
      entry->second = {.running = started.jobs, .claims = started.claims};
    }
    entry->second.size = std::max(entry->second.size, terms->wishes.gang_size);
  }
  gang_of_.resize(shapes.size());
  for (ShapeId id = first_new; !gangs_.empty() && id < shapes.size(); ++id) {
    const auto entry = gangs_.find(key_of(id));
    if (entry == gangs_.end()) continue;
    gang_of_[id] = &entry->second;
    entry->second.shapes.push_back(id);
  }
}

Gang* Gangs::waiting_gang_of(ShapeId shape) {
  if (!matching_.pool.any_terms) return nullptr;
  catch_up();
  Gang* gang = gang_of_[shape];
  if (gang == nullptr) return nullptr;
  forget_evicted(*gang);
  return gang->missing() > 0 ? gang : nullptr;
}

std::size_t Gangs::idle_members(Gang& gang) {
  catch_up();
  std::size_t members = 0;
  for (const ShapeId shape : gang.shapes) members += matching_.shapes[shape].waiting().size();
  return members;
}

ShapeId Gangs::shape_of(Gang& gang, JobIndex job) {
  catch_up();
  return matching_.shapes.shape_among(job, gang.shapes);
}

std::optional<Choice> Gangs::next_member(Gang& gang, const Round& round,
                                         std::span<const JobIndex> placed) {
  catch_up();
  std::vector<std::pair<JobIndex, ShapeId>> firsts;
  for (const ShapeId shape : gang.shapes) {
    const std::span<const JobIndex> jobs = matching_.shapes[shape].waiting();
    const auto first = std::ranges::partition_point(
        jobs, [&](JobIndex job) { return std::ranges::binary_search(placed, job); });
    if (first != jobs.end() && (!round.takes_part || round.takes_part(shape)))
      firsts.emplace_back(*first, shape);
  }
  std::ranges::sort(firsts);

  last_obstacle_.reset();
  for (const auto& [job, shape] : firsts) {
    std::optional<Outcome> outcome = queues_.search(shape, round.pass);
    if (!outcome) return next_member(gang, round, placed);
    if (outcome->offer) return Choice{shape, job, std::move(*outcome->offer)};
    if (!last_obstacle_) last_obstacle_ = outcome->obstacle;
  }
  return std::nullopt;
}

std::vector<Choice> Gangs::try_out(Gang& gang, const Round& round) {
  if (std::exchange(gang.tried_in, round_) == round_ || idle_members(gang) < gang.missing())
    return {};
  std::vector<Choice> choices;
  std::vector<JobIndex> placed;
  matching_.states.begin_trial();
  while (choices.size() < gang.missing()) {
    std::optional<Choice> choice = next_member(gang, round, placed);
    if (!choice) break;
    apply_match(matching_, *choice);
    placed.insert(std::ranges::upper_bound(placed, choice->job), choice->job);
    choices.push_back(std::move(*choice));
  }
  for (const Choice& choice : boost::adaptors::reverse(choices)) take_back_match(matching_, choice);
  matching_.states.end_trial();
  if (choices.size() == gang.missing()) return choices;

  if (round.pass == deciding_pass(matching_, matching_.shapes[gang.shapes.front()].submitter)) {
    gang.found_room = choices.size();
    gang.obstacle = last_obstacle_;
  }
  return {};
}

}  // namespace parley::negotiator
