#include <algorithm>

#include "negotiator/match/matching.h"

namespace parley::negotiator {
namespace {

// Prefers the machines that have the job's images. An image counts for less the fewer have it, so
// that jobs do not all crowd onto the first machine to fetch it.
class ImageRule final : public Rule {
 public:
  ImageRule(std::vector<const ImageCopies*> images, std::size_t containers)
      : images_(std::move(images)), most_(kMostPerContainer * static_cast<double>(containers)) {}

  Roles roles() override { return {.scores = true}; }

  void score(std::span<const SlotId> hosts, std::span<std::int32_t> scores) override {
    std::ranges::transform(hosts, scores.begin(), [&](SlotId host) {
      double sum = 0;
      for (const ImageCopies* image : images_) {
        const auto copy = image->megabytes.find(host);
        if (copy != image->megabytes.end()) sum += copy->second * image->share;
      }
      return score_for(sum);
    });
  }

  std::int32_t best_score() const override {
    double sum = 0;
    for (const ImageCopies* image : images_) sum += image->largest * image->share;
    return score_for(sum);
  }

 private:
  static constexpr double kLeast = 23;
  static constexpr double kMostPerContainer = 1000;

  std::int32_t score_for(double megabytes) const {
    return static_cast<std::int32_t>(100 * (std::clamp(megabytes, kLeast, most_) - kLeast) /
                                     (most_ - kLeast));
  }

  std::vector<const ImageCopies*> images_;
  double most_;
};

}  // namespace

void add_image_rule(const Applicant& job, RuleList& rules) {
  const auto weight = job.profile.weight(config::RuleKind::image);
  if (!weight) return;
  std::vector<const ImageCopies*> images;
  for (const std::string& name : job.terms.wishes.images) {
    if (const ImageCopies* copies = job.matching.placement.topology().copies_of(name))
      images.push_back(copies);
  }
  if (images.empty()) return;
  rules.push_back({std::make_unique<ImageRule>(std::move(images), job.terms.wishes.images.size()),
                   *weight, *weight == 0});
}

}  // namespace parley::negotiator
