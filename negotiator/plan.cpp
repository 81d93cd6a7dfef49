#include "negotiator/plan.h"

namespace parley::negotiator {

std::string_view to_string(Reason reason) {
  switch (reason) {
    case Reason::fits_nowhere:
      return "fits-nowhere";
    case Reason::busy:
      return "busy";
    case Reason::fair_share:
      return "fair-share";
    case Reason::group_quota:
      return "group-quota";
    case Reason::wider_than_quota:
      return "wider-than-quota";
    case Reason::ceiling:
      return "ceiling";
    case Reason::concurrency_limit:
      return "concurrency-limit";
    case Reason::placement:
      return "placement";
    case Reason::gang:
      return "gang";
    case Reason::reserved:
      return "reserved";
  }
  return {};
}

}  // namespace parley::negotiator
