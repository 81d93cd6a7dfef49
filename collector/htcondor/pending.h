#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "collector/htcondor/slot_table.h"

namespace parley::htcondor {

// Tells claim ids apart, and gives nothing of one away.
using Fingerprint = std::uint64_t;
// By slot, the claim ids that it offers.
using Fingerprints = std::unordered_map<std::string, std::vector<Fingerprint>>;

// Matches that have gone to a schedd, and that the collector does not show yet. Each counts for its
// taker, and keeps its claim id from being handed out again. A startd replaces an id once it is
// used.
class PendingMatches {
 public:
  struct Match {
    Claim claim;
    std::string schedd;
    Fingerprint claim_id = 0;
    bool has_leftovers = false;             // The schedd goes on carving after it has used the id.
    std::optional<std::int64_t> lapses_at;  // empty while it is being delivered
  };

  // `slots` are those for which the matches were made.
  void add(std::vector<Match> matches, std::span<const negotiator::Machine> slots);
  // For the matches that were being delivered to the schedd.
  void let_lapse(const std::string& schedd, std::int64_t time);

  // Forgets what is shown or has lapsed, writes the rest into the slots, and takes their ids from
  // those on offer. Returns how many jobs they are for.
  std::size_t settle(SlotTable& slots, Fingerprints& on_offer, std::int64_t now);

 private:
  struct OnSlot {
    std::vector<Match> matches;
    // The slot and its dynamic slots that were seen held, each with its holder.
    std::set<std::pair<std::string, std::string>> seen;
    bool settled = false;  // ever

    // Whether it is held, and was not seen so before.
    bool is_news(const negotiator::Machine& slot);
    void forget_shown(const negotiator::Machine& slot, const SlotTable& slots,
                      std::span<const Fingerprint> on_offer);
  };

  std::map<std::string, OnSlot> slots_;
};

}  // namespace parley::htcondor
