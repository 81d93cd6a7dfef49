#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "collector/live/records.h"
#include "negotiator/placement/taints.h"

// What the server adds to a machine's own ad: its admins' marks, and what it has seen itself.
namespace parley::live {

struct Drain {
  bool lets_finish = false;              // Nothing is then evicted before the deadline.
  std::optional<std::int64_t> deadline;  // From then on, disruption budgets do not count.
  ClaimId last_claim = 0;  // Later jobs tolerate the cordon, and would only come back.
};

// What admins have set on one host, or on one slot.
struct Marks {
  std::string name;
  std::vector<negotiator::Taint> taints;
  bool cordoned = false;
  std::optional<Drain> drain;  // only while cordoned
  std::string reason;
  std::string set_by;  // who last changed them, and when
  std::int64_t time = 0;

  bool empty() const { return taints.empty() && !cordoned; }
};

enum class Marking { taint, cordon, uncordon, drain };

struct MarkRequest {
  Marking verb = Marking::cordon;
  std::string machine;              // a host, a worker or a slot
  std::vector<std::string> taints;  // "key=value:Effect"; "key-" and "key:Effect-" remove
  std::string reason;
  bool lets_finish = false;
  std::optional<std::int64_t> deadline_seconds;
};

// Throws Error for a malformed request.
void apply_request(Marks& marks, const MarkRequest& request, ClaimId last_claim, std::int64_t now);

// With the dates of their NoExecute taints, and a drain's deadline, so much later.
Marks moved_by(std::int64_t seconds, Marks marks);
SharedAd moved_by(std::int64_t seconds, const SharedAd& machine, std::int64_t now);

struct Health {
  bool unreachable = false;
  std::optional<std::int64_t> evicts_since;  // for being unreachable or not ready
};

// Whether the machine says that it is not ready, but not since when.
bool lacks_not_ready_since(const classad::Ad& machine, std::int64_t now);

// The ad that everyone sees; `told` itself if there is nothing to add. A NoExecute taint with no
// Since keeps that of the ad `before`, which may be null, or else dates from now.
SharedAd marked_ad(const SharedAd& told, const classad::Ad* before,
                   std::span<const Marks* const> marks, const Health& health, std::int64_t now);

bool differ_in_taints(const classad::Ad& a, const classad::Ad& b, std::int64_t now);

// With those that follow from its condition. Empty if they are malformed.
std::optional<std::vector<negotiator::Taint>> taints_on(const classad::Ad& machine,
                                                        std::int64_t now);

}  // namespace parley::live
