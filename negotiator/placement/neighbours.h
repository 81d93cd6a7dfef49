#pragma once

#include <deque>
#include <list>
#include <unordered_map>
#include <utility>
#include <vector>

#include <boost/container/small_vector.hpp>
#include <boost/dynamic_bitset.hpp>

#include "negotiator/placement/residents.h"
#include "negotiator/placement/selector.h"
#include "negotiator/placement/wishes.h"
#include "negotiator/share/shares.h"

namespace parley::negotiator {

using HostSet = boost::dynamic_bitset<>;  // by slot

// A sum over jobs for each domain of a key.
struct Tally {
  const Domains* domains = nullptr;
  const HostSet* hosts = nullptr;                          // where jobs count; null for anywhere
  boost::unordered_flat_map<DomainId, std::int32_t> sums;  // none is 0
  std::int32_t total = 0;
  std::uint32_t changes = 0;

  bool counts_at(SlotId host) const {
    return domains->of[host] != kNone && (hosts == nullptr || hosts->test(host));
  }
  std::int32_t around(SlotId host) const {
    const auto sum = sums.find(domains->of[host]);
    return sum != sums.end() ? sum->second : 0;
  }
  std::vector<std::int32_t> by_domain() const;
  void add(SlotId host, std::int32_t amount);
};

// The jobs that one selector picks, and what the jobs that have this selector want of them.
struct Circle {
  const Selector* selector = nullptr;
  std::vector<ResidentId> members;
  std::list<Tally> counts;   // of the members
  std::list<Tally> barring;  // of the jobs whose required anti-affinity keeps members out
  std::list<Tally> drawing;  // of the weights with which jobs draw or repel members
  std::vector<ShapeId> sleepers;
};

// Counts, by domain, the jobs that spread and affinity ask about, as the cycle goes on. A selector
// is tried only on the jobs of its cluster or its anchor, if it has one.
class Neighbours {
 public:
  Neighbours(Topology& topology, Residents& residents, const Reading& reading);

  Circle& circle(const Selector& selector);
  const Tally& count(Circle& circle, classad::Name key, const HostSet* hosts = nullptr);

  // The circles that the job would join, and that some job bars or draws. The answer stands while
  // opinions() does.
  std::vector<Circle*> circles_minding(const classad::Scope& job, ClusterKey cluster,
                                       config::GroupId group);
  std::size_t opinions() const { return opinions_; }

  // What the victims add to the tally.
  std::int32_t part_of(const Tally& tally, Victims victims) {
    std::int32_t part = 0;
    for (const Victim& victim : victims) part += part_of(tally, residents_.in(victim.slot));
    return part;
  }
  std::int32_t part_of(const Tally& tally, ResidentId id);

  void arrive(ResidentId id);
  // Takes a resident out of all its tallies, or with +1 puts it back.
  void weigh(ResidentId id, std::int32_t times);

  // The shapes that slept in a circle which has gained a member since the last call.
  std::vector<ShapeId> take_woken() { return std::exchange(woken_, {}); }

 private:
  struct Bucket {
    std::vector<ResidentId> residents;
    std::vector<Circle*> circles;
  };
  // The jobs and circles by their value of one attribute.
  struct Anchorage {
    classad::Name name;
    boost::unordered_flat_map<classad::Value, Bucket> by_value;
    Bucket computed;  // the jobs where it is no literal, and all the circles
  };
  struct Entry {
    Tally* tally = nullptr;
    std::int32_t amount = 0;
  };

  Anchorage& anchorage(classad::Name name);
  Bucket* bucket_in(Anchorage& anchorage, const classad::Scope& job);
  std::vector<Bucket*> buckets_for(const classad::Scope& job, ClusterKey cluster);
  void try_to_join(Circle& circle, ResidentId id);
  void enter(ResidentId id, Tally& tally, std::int32_t amount);
  void state_opinions(ResidentId id);
  Tally& opinion_in(std::list<Tally>& tallies, classad::Name key);

  Topology& topology_;
  Residents& residents_;
  std::span<const config::Profile> profiles_;
  classad::Evaluator evaluator_;
  std::unordered_map<Selector, Circle, boost::hash<Selector>> circles_;
  Bucket everyone_;  // with the circles that have neither cluster nor anchor
  boost::unordered_flat_map<ClusterKey, Bucket> clusters_;
  std::deque<Anchorage> anchorages_;
  std::deque<boost::container::small_vector<Entry, 2>> entries_;  // by resident
  std::size_t opinions_ = 0;
  std::vector<ShapeId> woken_;
};

// The selector of one of the job's affinity terms.
Selector selector_of(const AffinityTerm& term, const classad::Scope& job, ClusterKey cluster,
                     config::GroupId group);

}  // namespace parley::negotiator
