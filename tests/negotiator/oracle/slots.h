#pragma once

#include <optional>
#include <string>
#include <vector>

#include "negotiator/placement/images.h"
#include "negotiator/placement/taints.h"
#include "tests/negotiator/oracle/reader.h"

namespace parley::negotiator::oracle {

// What one slot or one match adds to the figures. The submitter is empty for nobody.
struct Holding {
  std::string submitter;
  double weight = 0;
  Amounts limits;
};

struct Slot {
  enum class Status { free, preemptible, off_offer, taken };  // the last in this cycle

  std::string name;
  Ad ad;  // as carving has left it
  Status status = Status::free;
  bool partitionable = false;
  std::optional<Ad> whole;            // the empty machine, for a partitionable slot and its parts
  std::optional<std::size_t> parent;  // where a dynamic slot's resources go when it is evicted
  std::vector<std::size_t> children;  // those whose parent this is
  Holding holding;
  bool vacating = false;
  std::vector<Taint> taints;
  std::vector<CachedImage> images;

  const Ad* machine() const { return whole ? &*whole : nullptr; }
  bool is_carvable() const { return partitionable && status == Status::free; }
  const Ad& emptied() const { return is_carvable() ? *whole : ad; }
};

// The slots that NEGOTIATOR_SLOT_CONSTRAINT keeps, in the order that breaks ties.
std::vector<Slot> read_slots(const Pool& pool);

double pool_size(const Pool& pool);

}  // namespace parley::negotiator::oracle
