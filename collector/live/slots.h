#pragma once

#include <map>
#include <set>
#include <string>

#include <boost/unordered/unordered_flat_set.hpp>

#include "collector/live/marks.h"
#include "collector/live/settings.h"
#include "collector/live/slot_ads.h"

namespace parley::live {

// A static or partitionable slot, advertised or a worker's. Only what has claims is on disk.
struct Slot : SlotView {
  SharedAd told;  // by the machine; `ad` has the server's marks too
  SharedAd base;
  Health health;
  std::string speaker;
  std::string incarnation;            // of its worker, if it has one
  std::vector<std::string> replaced;  // the last few before it
  std::int64_t sequence = 0;

  std::int64_t heard = 0;     // A restart counts, so that every lease begins anew.
  std::int64_t alive_at = 0;  // A restart does not.
  std::int64_t check_at = 0;  // no later than its first deadline
  bool ad_unread = false;     // The negotiator has an older ad.
  bool retainted = false;     // That ad has other taints.

  bool has_worker() const { return !incarnation.empty(); }
};

// The keys in Slots::marks that concern it: its host's and its own.
std::vector<std::string> mark_keys_of(const Slot& slot);

struct SlotChanges {
  std::vector<std::string> removed;  // These go first.
  std::vector<SlotView> slots;
};

// The pool's slots and claims, their deadlines, and which of them have changed.
class Slots {
 public:
  explicit Slots(const Settings& settings) : settings_(&settings) {}

  const std::map<std::string, Slot, std::less<>>& all() const { return slots_; }
  const Slot* find(std::string_view name) const;
  SharedClaim find_claim(ClaimId id) const;
  // Evicted claims whose processes are still there.
  const std::map<ClaimId, SharedClaim>& evicted() const { return evicted_; }
  // It moves on whenever a slot comes, goes or has another ad.
  std::uint64_t version() const { return version_; }
  bool is_dynamic_name(const std::string& name) const { return dynamic_names_.contains(name); }

  struct Word {
    std::string speaker;
    std::string incarnation;
    std::int64_t sequence = 0;
    bool on_offer = true;
    std::int64_t time = 0;
  };
  // `ad` has no base. If it holds only changes, the slot must be known.
  void hear(const std::string& name, const classad::Ad& ad, bool only_changes, const Word& word);
  // Its worker has fallen silent.
  void note_unreachable(const std::string& name, std::int64_t now);
  // It must have no claims.
  void remove(const std::string& name);

  // By name in lower case. They last while their machine is away.
  const std::map<std::string, Marks>& marks() const { return marks_; }
  std::vector<const Marks*> marks_on(const Slot& slot) const;
  void set_marks(const Marks& marks, std::int64_t now);
  // Adds NoExecute to machines that are unreachable or not ready. Of those with jobs only one in
  // each interval gets it, as the fault may be the network's. Returns their names.
  std::vector<std::string> condemn(std::int64_t now);

  void restore(const MachineRecord& machine, std::int64_t alive_at, std::int64_t now);
  void apply(const Change& change);

  // When a claim is given up, a worker is no longer offered, and a slot with no claims is dropped.
  std::int64_t lapses_at(const Slot& slot, const Claim& claim) const;
  std::int64_t quiet_at(const Slot& slot) const;
  std::int64_t expires_at(const Slot& slot) const;
  // The slots that have passed one of those.
  std::vector<std::string> overdue(std::int64_t now);
  // Moves every deadline later, and heeds new settings.
  void postpone(std::int64_t seconds);
  // Moves every date too. The marks are all those there are, already moved.
  void follow_clock(std::int64_t seconds, std::span<const Marks> marks, std::int64_t now);

  // A slot that only has a newer ad is "refreshed", and can be left for a later cycle.
  bool any_changed() const { return !changed_.empty() || !removed_.empty(); }
  std::size_t refreshed() const { return refreshed_.size(); }
  void promote(const std::string& name) { changed_.insert(name); }
  SlotChanges take_changes(bool refreshed_too);

 private:
  void restate(const std::string& name, Slot& slot, std::int64_t now);
  void put(const SharedClaim& claim);
  void erase(const Claim& claim);
  std::int64_t first_deadline(const Slot& slot) const;
  void check_by(const std::string& name, Slot& slot, std::int64_t time);

  const Settings* settings_;
  std::map<std::string, Slot, std::less<>> slots_;
  std::map<ClaimId, SharedClaim> claims_;
  std::map<ClaimId, SharedClaim> evicted_;
  boost::unordered_flat_set<std::string> dynamic_names_;
  BaseSharer sharer_;
  // An ad that is heard again leaves its entry alone, so updates cost nothing here.
  std::set<std::pair<std::int64_t, std::string>> checks_;
  boost::unordered_flat_set<std::string> changed_;
  boost::unordered_flat_set<std::string> refreshed_;
  std::vector<std::string> removed_;
  std::uint64_t version_ = 0;

  std::map<std::string, Marks> marks_;
  std::set<std::string> troubled_;  // slots that await their NoExecute
  std::int64_t condemned_at_ = 0;
};

}  // namespace parley::live
