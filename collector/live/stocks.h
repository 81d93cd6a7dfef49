#pragma once

#include <map>
#include <string>
#include <vector>

#include "collector/live/slot_ads.h"

namespace parley::live {

// Publishes what a slot has of each resource: AllocatableCpus, UsedCpus, FreeCpus and so on.
class StockWriter {
 public:
  explicit StockWriter(std::int64_t now) : evaluator_(now) {}

  // Makes the names of this slot's figures known, so that they can be asked for.
  void prepare(const SlotView& slot) { resources_of(*slot.ad); }
  void write(const SlotView& slot, classad::Ad& ad);

 private:
  struct Resource {
    classad::Name name;
    classad::Name allocatable;
    classad::Name used;
    classad::Name free;
  };

  const std::vector<Resource>& resources_of(const classad::Ad& machine);

  classad::Evaluator evaluator_;
  std::map<std::string, std::vector<Resource>, std::less<>> lists_;  // by MachineResources
};

}  // namespace parley::live
