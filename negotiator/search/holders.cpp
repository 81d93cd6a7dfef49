#include "negotiator/search/holders.h"

#include <algorithm>
#include <set>

namespace parley::negotiator {

HolderBands::HolderBands(const Pool& pool, const Shares& shares) : bands_(pool.submitters.size()) {
  std::vector<bool> holds(pool.submitters.size());
  for (const Slot& slot : pool.slots) {
    if (slot.availability != Availability::evictable) continue;
    holds[slot.holder] = true;
    lightest_ = std::min(lightest_, slot.weight);
    heaviest_ = std::max(heaviest_, slot.weight);
    any_dynamic_ = any_dynamic_ || slot.returns_to_parent();
  }
  std::vector<SubmitterId> holders;
  std::set<BranchId> groups;
  for (SubmitterId id = 0; id < holds.size(); ++id) {
    if (!holds[id]) continue;
    holders.push_back(id);
    groups.insert(shares.account(id).branch);
  }
  std::ranges::stable_sort(holders, {}, [&](SubmitterId id) {
    return std::pair(shares.account(id).branch, shares.account(id).priority);
  });

  // Where the groups are few enough, each starts a band, and the bands left over are spread evenly.
  const bool by_group = groups.size() < kWordBits;
  const std::size_t spare = by_group ? kWordBits - groups.size() + 1 : kWordBits;
  const std::size_t band_size = (holders.size() + spare - 1) / spare;
  for (const SubmitterId id : holders) {
    if (members_.empty() || members_.back().size() == band_size ||
        (by_group && shares.account(members_.back().back()).branch != shares.account(id).branch)) {
      members_.emplace_back();
    }
    members_.back().push_back(id);
    const Account& account = shares.account(id);
    if (account.floor > 0 || account.branch != shares.account(members_.back().front()).branch) {
      mixed_ |= bit_of(members_.size() - 1);
    }
    bands_[id] = static_cast<std::uint8_t>(members_.size() - 1);
  }
}

BandPositions::BandPositions(const Pool& pool, const HolderBands& bands,
                             std::span<const StateId> slots)
    : bands_in_word_(words_for(slots.size())),
      words_(bands_in_word_.size()),
      pages_(words_for(words_.size())) {
  for (std::size_t position = 0; position < slots.size(); ++position) {
    const std::size_t band = bands.band_of(pool.slots[slots[position]].holder);
    const std::size_t word = position / kWordBits;
    bands_in_word_[word] |= bit_of(band);
    words_[word][band] |= bit_of(position);
    pages_[word / kWordBits][band] |= bit_of(word);
  }
}

Word BandPositions::held_by(Word bands, std::size_t word, Word open) {
  if ((bands_in_word_[word] & ~bands) == 0) return open;
  Word held = 0;
  for_each_bit(bands & bands_in_word_[word], [&](std::size_t band) {
    const Word positions = words_[word][band] & open;
    held |= positions;
    if (positions != 0) return;
    bands_in_word_[word] &= ~bit_of(band);
    pages_[word / kWordBits][band] &= ~bit_of(word);
  });
  return held;
}

}  // namespace parley::negotiator
