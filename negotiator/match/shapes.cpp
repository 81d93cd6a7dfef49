#include "negotiator/match/shapes.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>

#include "classad/support/parallel.h"
#include "negotiator/pool/attributes.h"
#include "negotiator/pool/prefetch.h"
#include "negotiator/pool/running_jobs.h"
#include "negotiator/pool/terms.h"

namespace parley::negotiator {

using classad::Name;

namespace {

// A cluster needs shapes of its own only if the terms of one of its jobs are about the cluster.
boost::unordered_flat_set<ClusterKey> clusters_set_apart(const Pool& pool) {
  boost::unordered_flat_set<ClusterKey> clusters;
  const auto note = [&](const QueuedJob& job) {
    if (job.terms != nullptr && job.terms->concerns_cluster())
      clusters.insert(cluster_of(*job.job));
  };
  std::ranges::for_each(pool.jobs, note);
  for (const RunningJob& running : pool.running->all()) note(running.queued);
  return clusters;
}

}  // namespace

Shapes::Shapes(const Pool& pool) : pool_(pool), queues_(pool.submitters.size()) {
  pool.any_terms ? add_by_terms() : add_by_submitter();
  if (!pool.sleep.empty()) set_sleepers_apart();
}

void Shapes::add_by_submitter() {
  for (SubmitterId id = 0; id < pool_.submitters.size(); ++id) {
    const Submitter& submitter = pool_.submitters[id];
    if (submitter.first_job == submitter.end_job) continue;
    std::vector<JobIndex> jobs(submitter.end_job - submitter.first_job);
    std::iota(jobs.begin(), jobs.end(), submitter.first_job);
    queues_[id].shapes.push_back(static_cast<ShapeId>(shapes_.size()));
    shapes_.push_back({id, submitter.first_job, std::move(jobs)});
  }
}

void Shapes::add_by_terms() {
  const boost::unordered_flat_set<ClusterKey> set_apart = clusters_set_apart(pool_);
  const auto hash = [&](JobIndex job) {
    const QueuedJob& queued = pool_.jobs[job];
    std::size_t sum = queued.terms != nullptr ? hash_value(*queued.terms) : 0;
    if (set_apart.contains(cluster_of(*queued.job)))
      boost::hash_combine(sum, cluster_of(*queued.job));
    return sum;
  };
  const auto alike = [&](JobIndex first, JobIndex second) {
    const QueuedJob& a = pool_.jobs[first];
    const QueuedJob& b = pool_.jobs[second];
    if (a.terms != b.terms && (!a.terms || !b.terms || *a.terms != *b.terms)) return false;
    return cluster_of(*a.job) == cluster_of(*b.job) ||
           (!set_apart.contains(cluster_of(*a.job)) && !set_apart.contains(cluster_of(*b.job)));
  };
  for (SubmitterId id = 0; id < pool_.submitters.size(); ++id) {
    const Submitter& submitter = pool_.submitters[id];
    boost::unordered_flat_map<JobIndex, ShapeId, decltype(hash), decltype(alike)> known(0, hash,
                                                                                        alike);
    ShapeId shape = kNone;
    for (JobIndex job = submitter.first_job; job < submitter.end_job; ++job) {
      if (shape == kNone || !alike(job - 1, job)) {
        shape = known.try_emplace(job, static_cast<ShapeId>(shapes_.size())).first->second;
      }
      if (shape == shapes_.size()) {
        queues_[id].shapes.push_back(shape);
        shapes_.push_back({id, job});
      }
      shapes_[shape].jobs.push_back(job);
    }
  }
}

void Shapes::set_sleepers_apart() {
  std::vector<Shape> parts;
  for (Shape& shape : shapes_) {
    shape.sleep = pool_.sleep[shape.sample];
    for (const Sleep sleep : {Sleep::awake, Sleep::for_room, Sleep::for_machine}) {
      if (sleep == shape.sleep) continue;
      const auto leaves = [&](JobIndex job) { return pool_.sleep[job] == sleep; };
      std::vector<JobIndex> jobs;
      std::ranges::copy_if(shape.jobs, std::back_inserter(jobs), leaves);
      if (jobs.empty()) continue;
      std::erase_if(shape.jobs, leaves);
      const JobIndex sample = jobs.front();
      parts.push_back({shape.submitter, sample, std::move(jobs), 0, std::nullopt, sleep});
    }
  }
  adopt(parts);
}

void Shapes::single_out(JobIndex job, SubmitterId submitter) {
  Shape& others = shapes_[shape_of(job, submitter)];
  if (others.jobs.size() == 1) return;
  others.jobs.erase(std::ranges::lower_bound(others.jobs, job));
  others.sample = others.jobs.front();
  std::vector<Shape> alone{{submitter, job, {job}, 0, std::nullopt, others.sleep}};
  adopt(alone);
}

bool Shapes::rouse(ShapeId id) {
  if (shapes_[id].sleep != Sleep::for_room) return false;
  shapes_[id].sleep = Sleep::awake;
  queues_[shapes_[id].submitter].names_applied = 0;
  return true;
}

std::vector<classad::Attribute> ShapeAd::attributes() const {
  shapes_.note_read(attr().whole_ad);
  return shapes_.ad(id_).attributes();
}

ShapeId Shapes::shape_among(JobIndex job, std::span<const ShapeId> among) const {
  const auto shape = std::ranges::find_if(
      among, [&](ShapeId id) { return std::ranges::binary_search(shapes_[id].waiting(), job); });
  return shape != among.end() ? *shape : kNone;
}

void Shapes::note_read(Name name) {
  if (name.key() >= place_read_.size()) place_read_.resize(name.key() + 1);
  if (place_read_[name.key()] != 0) return;
  names_read_.push_back(name);
  place_read_[name.key()] = names_read_.size();
}

const classad::Expr* Shapes::read(ShapeId id, Name name) {
  note_read(name);
  return ad(id).find(name);
}

void Shapes::prefetch_sample(ShapeId id) const { prefetch(ad(id)); }

bool Shapes::refine(SubmitterId submitter) {
  if (queues_[submitter].names_applied == names_read_.size()) return false;
  std::vector<Shape> parts = split_all(submitter);
  return adopt(parts);
}

std::vector<SubmitterId> Shapes::refine_all(unsigned threads) {
  constexpr std::size_t kJobsWorthThreads = 8192;
  std::vector<std::vector<Shape>> parts(queues_.size());
  for_each_range(queues_.size(), pool_.jobs.size() >= kJobsWorthThreads ? threads : 1, 1,
                 [&](unsigned, std::size_t begin, std::size_t end) {
                   for (std::size_t id = begin; id < end; ++id) {
                     parts[id] = split_all(static_cast<SubmitterId>(id));
                   }
                 });
  std::vector<SubmitterId> changed;
  for (SubmitterId id = 0; id < parts.size(); ++id) {
    if (adopt(parts[id])) changed.push_back(id);
  }
  return changed;
}

// Touches only what is the submitter's, and returns the new shapes.
std::vector<Shape> Shapes::split_all(SubmitterId submitter) {
  Queue& queue = queues_[submitter];
  const std::size_t first_name = std::exchange(queue.names_applied, names_read_.size());
  std::vector<Shape> parts;
  for (const ShapeId id : queue.shapes) {
    if (shapes_[id].sleep == Sleep::awake) split(shapes_[id], first_name, parts);
  }
  return parts;
}

bool Shapes::adopt(std::vector<Shape>& parts) {
  for (Shape& part : parts) {
    queues_[part.submitter].shapes.push_back(static_cast<ShapeId>(shapes_.size()));
    shapes_.push_back(std::move(part));
  }
  return !parts.empty();
}

// The jobs that agree with the sample stay in the shape, and so keep all that is known of it.
void Shapes::split(Shape& shape, std::size_t first_name, std::vector<Shape>& parts) const {
  const auto names = std::span(names_read_).subspan(first_name);
  const bool each_alone = std::ranges::find(names, attr().whole_ad) != names.end();
  // A quick test, which may miss an agreement but never claims a false one.
  std::optional<std::uint64_t> harmless_kin;  // whose own attributes are none of `names`
  const auto like = [&](JobIndex a, JobIndex b) {
    if (a == b) return true;
    const QueuedJob& first = pool_.jobs[a];
    const QueuedJob& second = pool_.jobs[b];
    if (each_alone || first.kin != second.kin) return false;
    if (harmless_kin == first.kin) return true;
    const auto own = first.job->ad.own();
    const auto matters = [&](const auto& attribute) { return is_new(attribute.name, first_name); };
    if (std::ranges::none_of(own, matters)) harmless_kin = first.kin;
    return std::ranges::equal(own, second.job->ad.own(), [&](const auto& x, const auto& y) {
      return !matters(x) || x.expr == y.expr;
    });
  };
  if (std::ranges::all_of(shape.waiting(), [&](JobIndex job) { return like(shape.sample, job); })) {
    return;
  }

  const auto hash = [&](JobIndex job) {
    prefetch(pool_.jobs[job].job->ad);
    std::size_t sum = 0;
    for (const Name name : names) boost::hash_combine(sum, hash_of(job, name));
    return sum;
  };
  const auto equal = [&](JobIndex a, JobIndex b) {
    return std::ranges::all_of(names, [&](Name name) { return agree(a, b, name); });
  };
  constexpr std::size_t kStays = kNone;
  boost::unordered_flat_map<JobIndex, std::size_t, decltype(hash), decltype(equal)> part_of(0, hash,
                                                                                            equal);
  part_of.emplace(shape.sample, kStays);

  const std::vector<JobIndex> jobs = std::exchange(shape.jobs, {});
  std::size_t part = kStays;
  JobIndex previous = shape.sample;
  for (const JobIndex job : std::span(jobs).subspan(std::exchange(shape.matched, 0))) {
    if (!like(std::exchange(previous, job), job)) {
      part = part_of.try_emplace(job, parts.size()).first->second;
      if (part == parts.size()) parts.push_back({shape.submitter, job, {}, 0, shape.obstacle});
    }
    (part == kStays ? shape : parts[part]).jobs.push_back(job);
  }
}

bool Shapes::is_new(Name name, std::size_t first_name) const {
  return name.key() < place_read_.size() && place_read_[name.key()] > first_name;
}

std::size_t Shapes::hash_of(JobIndex job, Name name) const {
  if (name == attr().whole_ad) return job;
  const classad::Expr* expr = pool_.jobs[job].job->ad.find(name);
  return expr != nullptr ? hash_value(*expr) : 0;
}

bool Shapes::agree(JobIndex a, JobIndex b, Name name) const {
  if (name == attr().whole_ad) return a == b;
  const classad::Expr* in_a = pool_.jobs[a].job->ad.find(name);
  const classad::Expr* in_b = pool_.jobs[b].job->ad.find(name);
  return in_a == in_b || (in_a != nullptr && in_b != nullptr && *in_a == *in_b);
}

}  // namespace parley::negotiator
