#include "negotiator/placement/images.h"

#include <algorithm>
#include <tuple>

#include <fmt/core.h>

#include "classad/support/text.h"
#include "config/placement/field.h"
#include "config/placement/limits.h"

namespace parley::negotiator {
namespace {

// A file, a folder or an address, as Apptainer takes them.
bool is_image_path(std::string_view name) {
  return name.starts_with('/') || name.starts_with('.') || name.ends_with('/') ||
         name.ends_with(".sif") || name.find("://") != std::string_view::npos;
}

bool is_registry(std::string_view part) {
  return part.find_first_of(".:") != std::string_view::npos || part == "localhost";
}

}  // namespace

std::string full_image_name(std::string_view name) {
  constexpr std::string_view kScheme = "docker://";
  constexpr std::string_view kHub = "docker.io";
  name = trim(name);
  if (starts_with_ignoring_case(name, kScheme)) name.remove_prefix(kScheme.size());
  if (name.empty() || is_image_path(name)) return std::string(name);

  std::string registry(kHub);
  if (const std::size_t slash = name.find('/');
      slash != std::string_view::npos && is_registry(name.substr(0, slash))) {
    registry = to_lower(name.substr(0, slash));
    name.remove_prefix(slash + 1);
  }
  if (registry == "index.docker.io") registry = kHub;
  const std::size_t last_slash = name.rfind('/');
  const bool official = registry == kHub && last_slash == std::string_view::npos;
  const bool tagged = name.find(':', last_slash + 1) != std::string_view::npos;
  return fmt::format("{}/{}{}{}", registry, official ? "library/" : "", name,
                     tagged ? "" : ":latest");
}

std::vector<CachedImage> read_cached_images(const classad::Scope& machine,
                                            classad::Evaluator& evaluator) {
  static const classad::Name kCachedImages("CachedImages");
  constexpr config::ListForm kForm{"Name SizeMB", config::kMostCachedImages,
                                   R"([ Name = "app:1.2"; SizeMB = 800 ])"};
  std::vector<CachedImage> images;
  const auto entries = config::Field(kCachedImages, machine, evaluator).entries(kForm);
  if (!entries) return images;
  images.reserve(entries->size());
  for (const config::Entry& entry : *entries) {
    std::string name = full_image_name(entry["Name"].text().value_or(""));
    if (name.empty()) entry["Name"].refuse("name the image");
    const std::optional<double> megabytes = entry["SizeMB"].amount();
    if (!megabytes) entry["SizeMB"].refuse("give the image's size");
    images.push_back({std::move(name), *megabytes});
  }
  std::ranges::sort(images, [](const CachedImage& a, const CachedImage& b) {
    return std::tie(a.name, b.megabytes) < std::tie(b.name, a.megabytes);
  });
  const auto same_name = [](const CachedImage& a, const CachedImage& b) {
    return a.name == b.name;
  };
  images.erase(std::unique(images.begin(), images.end(), same_name), images.end());
  return images;
}

}  // namespace parley::negotiator
