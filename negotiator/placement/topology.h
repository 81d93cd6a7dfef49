#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include "negotiator/placement/images.h"
#include "negotiator/placement/taints.h"
#include "negotiator/pool/pool.h"

namespace parley::negotiator {

using DomainId = std::uint32_t;

// The hosts, sorted by their value of one attribute.
struct Domains {
  classad::Name key;
  std::vector<DomainId> of;  // by slot; kNone for a host without the key
  std::vector<classad::Value> values;
  bool covers_all_hosts = true;
};

// Which hosts have one image, and the size that they give for it.
struct ImageCopies {
  boost::unordered_flat_map<SlotId, double> megabytes;
  double largest = 0;
  double share = 0;  // of all machines
};

// What the machines' ads say to placement, read when first asked for. A host is a slot that a match
// can name: any but a dynamic slot that returns to its parent.
class Topology {
 public:
  Topology(const Pool& pool, const Reading& reading);

  std::span<const SlotId> hosts();
  SlotId host_of(SlotId slot) const {
    return pool_.slots[slot].returns_to_parent() ? pool_.family_of(slot).parent : slot;
  }

  // The slot of that name, else the first on the machine that it names, else kNone.
  SlotId find(std::string_view name);

  // The hosts that a user may mean by a lower-cased name: that of a slot, or of a machine with or
  // without its domain.
  std::span<const SlotId> hosts_called(const std::string& name);

  const Domains& domains(classad::Name key);

  bool any_taints() const { return taint_sets_.size() > 1; }
  // The distinct ones; the first is empty.
  std::span<const std::vector<Taint>> taint_sets() const { return taint_sets_; }
  std::uint32_t taint_set_of(SlotId host) const { return any_taints() ? taint_set_of_[host] : 0; }

  // Null if no host has it.
  const ImageCopies* copies_of(const std::string& image);

 private:
  bool some_machine_has(std::span<const classad::Name> names) const;
  classad::Value value_at(SlotId host, classad::Name key);
  void read_all_taints();
  void read_all_images();
  void warn(SlotId host, const Error& error, std::string_view outcome);

  const Pool& pool_;
  Warnings& warnings_;
  classad::Evaluator evaluator_;
  std::vector<SlotId> hosts_;
  boost::unordered_flat_map<std::string_view, SlotId> by_name_;
  boost::unordered_flat_map<std::string, std::vector<SlotId>> by_alias_;
  std::map<std::uint32_t, Domains> domains_;  // by Name::key
  std::vector<std::vector<Taint>> taint_sets_{1};
  std::vector<std::uint32_t> taint_set_of_;
  std::optional<std::map<std::string, ImageCopies>> images_;
};

// The first of the taints that keeps a job with these tolerations off, or null.
const Taint* blocking_taint(std::span<const Taint> taints, std::span<const Toleration> tolerations);

// Equal for values that `==` finds equal; undefined for one that is no string, number or boolean.
classad::Value comparable(const classad::Value& value);

}  // namespace parley::negotiator
