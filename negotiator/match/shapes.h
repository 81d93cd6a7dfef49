#pragma once

#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "negotiator/plan.h"
#include "negotiator/pool/pool.h"
#include "negotiator/share/caps.h"

namespace parley::negotiator {

// Jobs of one submitter that agree on every attribute that matching has read so far.
struct Shape {
  SubmitterId submitter = kNone;
  JobIndex sample = kNone;  // stands for all of them in every evaluation
  std::vector<JobIndex> jobs;
  std::size_t matched = 0;
  std::optional<Obstacle> obstacle;  // what last kept it from a machine that would take it
  // Sleepers need not be alike. Their shape is neither searched for nor split.
  Sleep sleep = Sleep::awake;

  std::span<const JobIndex> waiting() const { return std::span(jobs).subspan(matched); }
};

// Each submitter starts with one shape for each kind of terms, and shapes split as evaluations read
// new attributes. An attribute that some expression names but no evaluation reaches therefore
// splits nothing.
class Shapes {
 public:
  explicit Shapes(const Pool& pool);

  Shape& operator[](ShapeId id) { return shapes_[id]; }
  const Shape& operator[](ShapeId id) const { return shapes_[id]; }
  const classad::Ad& ad(ShapeId id) const { return pool_.jobs[shapes_[id].sample].job->ad; }
  const Job& sample(ShapeId id) const { return *pool_.jobs[shapes_[id].sample].job; }
  const Terms* terms(ShapeId id) const { return pool_.jobs[shapes_[id].sample].terms; }
  std::span<const ShapeId> of(SubmitterId submitter) const { return queues_[submitter].shapes; }
  std::size_t size() const { return shapes_.size(); }

  // Both give the shape in which the job waits, or kNone.
  ShapeId shape_among(JobIndex job, std::span<const ShapeId> among) const;
  ShapeId shape_of(JobIndex job, SubmitterId submitter) const {
    return shape_among(job, of(submitter));
  }

  // Gives the job a shape of its own. Only before any job has been evaluated.
  void single_out(JobIndex job, SubmitterId submitter);

  void note_read(classad::Name name);
  // The sample's attribute, noted as read.
  const classad::Expr* read(ShapeId id, classad::Name name);

  // Splits the submitter's shapes by what was read since the last call, and says whether any split.
  // Until then, what was learnt of a sample may not hold for the other jobs of its shape.
  bool refine(SubmitterId submitter);
  // The same for all submitters, on several threads. Returns those whose shapes split.
  std::vector<SubmitterId> refine_all(unsigned threads);

  // Wakes a shape that sleeps for room, and says whether it did. It must then be refined.
  bool rouse(ShapeId id);

  // Call before much is read of the shape's sample.
  void prefetch_sample(ShapeId id) const;

  // Which attributes multiply the shapes, for `parley negotiate --stats`.
  std::vector<Work::Attribute> study() const;

 private:
  struct Queue {
    std::vector<ShapeId> shapes;
    std::size_t names_applied = 0;
  };

  void add_by_submitter();
  void add_by_terms();
  void set_sleepers_apart();
  std::vector<Shape> split_all(SubmitterId submitter);
  void split(Shape& shape, std::size_t first_name, std::vector<Shape>& parts) const;
  bool adopt(std::vector<Shape>& parts);
  bool is_new(classad::Name name, std::size_t first_name) const;
  std::size_t hash_of(JobIndex job, classad::Name name) const;
  bool agree(JobIndex a, JobIndex b, classad::Name name) const;

  const Pool& pool_;
  std::deque<Shape> shapes_;
  std::vector<Queue> queues_;
  std::vector<classad::Name> names_read_;
  std::vector<std::size_t> place_read_;  // by Name::key: 1 + its place in names_read_, or 0
};

// A shape's sample, for evaluations that the Memo does not see. What they read splits the shape.
class ShapeAd final : public classad::Scope {
 public:
  ShapeAd(Shapes& shapes, ShapeId id) : shapes_(shapes), id_(id) {}

  const classad::Expr* find(classad::Name name) const override { return shapes_.read(id_, name); }
  std::vector<classad::Attribute> attributes() const override;

 private:
  Shapes& shapes_;
  ShapeId id_;
};

}  // namespace parley::negotiator
