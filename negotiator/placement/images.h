#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "classad/evaluate.h"

namespace parley::negotiator {

struct CachedImage {
  std::string name;  // in full
  double megabytes = 0;
};

// "app" becomes "docker.io/library/app:latest". A path to a file stays as it is.
std::string full_image_name(std::string_view name);

// A machine's CachedImages, each once and in order of name. Throws Error if one is malformed.
std::vector<CachedImage> read_cached_images(const classad::Scope& machine,
                                            classad::Evaluator& evaluator);

}  // namespace parley::negotiator
