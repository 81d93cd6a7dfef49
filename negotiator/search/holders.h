#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "negotiator/share/shares.h"
#include "negotiator/vectors.h"

namespace parley::negotiator {

// Sorts those who hold evictable slots into at most 64 bands, each of whom tends to be fair game or
// not as a whole: a group, or submitters of like priority. A set of bands is one Word, so a scan
// can step over all the claims that the taker may not end just now.
class HolderBands {
 public:
  HolderBands(const Pool& pool, const Shares& shares);

  std::size_t size() const { return members_.size(); }
  std::span<const SubmitterId> members(std::size_t band) const { return members_[band]; }
  // Whether the band is within one group and nobody in it has a floor. To a taker in another
  // group, its members then stand or fall together.
  bool is_uniform(std::size_t band) const { return (mixed_ & bit_of(band)) == 0; }
  std::size_t band_of(SubmitterId holder) const { return bands_[holder]; }

  // Of all evictable slots.
  double lightest_claim() const { return lightest_; }
  double heaviest_claim() const { return heaviest_; }
  bool any_dynamic() const { return any_dynamic_; }

 private:
  std::vector<std::vector<SubmitterId>> members_;
  std::vector<std::uint8_t> bands_;
  Word mixed_ = 0;
  double lightest_ = kInfinity;
  double heaviest_ = 0;
  bool any_dynamic_ = false;
};

// Which positions of a lineup of claimed slots each band holds.
class BandPositions {
 public:
  BandPositions(const Pool& pool, const HolderBands& bands, std::span<const StateId> slots);

  // The words of a page in which the band may still hold an open position.
  Word words_of(std::size_t band, std::size_t page) const { return pages_[page][band]; }
  // Those of the word's open positions that the bands hold.
  Word held_by(Word bands, std::size_t word, Word open);

  std::size_t bytes() const { return (words_.size() + pages_.size()) * sizeof(ByBand); }

 private:
  using ByBand = std::array<Word, kWordBits>;

  std::vector<Word> bands_in_word_;
  std::vector<ByBand> words_;
  std::vector<ByBand> pages_;
};

}  // namespace parley::negotiator
