#include "negotiator/reservations/resources.h"

#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace parley::reservations {
namespace {

struct ResourceKind {
  std::string_view name;
  double units_in_one;
  std::string_view one;
  std::string_view many;
};

constexpr auto kKinds = std::to_array<ResourceKind>({
    {"cpus", 1000, "core", "cores"},
    {"memory", 1, "MB of memory", "MB of memory"},
    {"disk", 1, "KB of disk", "KB of disk"},
    {"gpus", 1000, "GPU", "GPUs"},
});

// So that a tenth of 30 cores is 3, whichever way binary fractions fall.
constexpr double kUnitNoise = 1e-4;

std::int64_t bounded_units(double units) {
  return static_cast<std::int64_t>(
      units > 0 ? std::min(units, static_cast<double>(kMostUnitsInPool)) : 0);
}

template <typename Round>
Resources in_units(const negotiator::Container& amounts, Round round) {
  const std::array figures{amounts.cpus, amounts.memory, amounts.disk, amounts.gpus};
  Resources result;
  for (const Resource resource : kResources) {
    result.units[resource] =
        bounded_units(round(figures[resource] * kKinds[resource].units_in_one));
  }
  return result;
}

}  // namespace

Resources Resources::at_least(const negotiator::Container& amounts) {
  return in_units(amounts, [](double figure) { return std::ceil(figure - kUnitNoise); });
}

Resources Resources::at_most(const negotiator::Container& amounts) {
  return in_units(amounts, [](double figure) { return std::floor(figure + kUnitNoise); });
}

double Resources::amount(Resource resource) const {
  return static_cast<double>(units[resource]) / kKinds[resource].units_in_one;
}

negotiator::Container Resources::amounts() const {
  return {amount(kCpus), amount(kMemory), amount(kDisk), amount(kGpus)};
}

Resources share_of(const Resources& whole, double fraction) {
  const auto part = [&](Resource resource) { return whole.amount(resource) * fraction; };
  return Resources::at_most({part(kCpus), part(kMemory), part(kDisk), part(kGpus)});
}

std::optional<Resource> lacking(const Resources& room, const Resources& need) {
  for (const Resource resource : kResources) {
    if (need[resource] > room[resource]) return resource;
  }
  return std::nullopt;
}

Resource scarcest(const Resources& room, const Resources& size) {
  const auto allows = [&](Resource resource) {
    return size[resource] > 0 ? std::max<std::int64_t>(room[resource], 0) / size[resource] : kNever;
  };
  return std::ranges::min(kResources, {}, allows);
}

std::string_view name_of(Resource resource) { return kKinds[resource].name; }

std::string in_words(const Resources& resources, Resource resource) {
  const double amount = resources.amount(resource);
  return fmt::format("{} {}", amount, amount == 1 ? kKinds[resource].one : kKinds[resource].many);
}

std::string in_words(const Resources& resources) {
  std::vector<std::string> parts;
  for (const Resource resource : kResources) {
    if (resources[resource] != 0) parts.push_back(in_words(resources, resource));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

}  // namespace parley::reservations
