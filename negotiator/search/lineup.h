#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <tuple>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include "negotiator/match/matching.h"
#include "negotiator/search/holders.h"

namespace parley::negotiator {

using Position = std::uint32_t;

// 64 positions make a word, and 64 words a page.
inline constexpr std::size_t kPagePositions = kWordBits * kWordBits;

// A number for each position, filled a word at a time, with the largest of each word.
class Column {
 public:
  explicit Column(std::size_t words);

  const Block* block(std::size_t word) const { return blocks_[word].get(); }
  // Infinite for words not yet filled.
  const Block& largest_in_page(std::size_t page) const { return largest_[page]; }

  void fill(std::size_t word, const Block& values);
  void forget(std::size_t word);

  // Whether a carve might lift a denial by one of the figures filled in so far.
  bool yields_to_carving = false;

 private:
  std::vector<std::unique_ptr<Block>> blocks_;
  std::vector<Block> largest_;
};

// Slot states in a fixed order, with a bit for each that is still on offer. It also keeps the
// columns and bit sets that scans work out, for the next scan to use.
class Lineup {
 public:
  struct Verdicts {
    Word known = 0;
    Word denied = 0;
  };
  // A clause, a class of jobs, and a word or page.
  using VerdictKey = std::tuple<std::uint32_t, ClassId, std::uint32_t>;

  // Adds the memory that it takes, now and later, to `footprint`.
  Lineup(const Matching& matching, std::vector<StateId> states, std::size_t& footprint);

  // Closes the positions of slots that have changed since the last call.
  void catch_up();
  void close(SlotId slot);

  Position size() const { return static_cast<Position>(states_.size()); }
  StateId state(Position position) const { return states_[position]; }
  Word open(std::size_t word) const { return open_[word]; }
  Word open_words(std::size_t page) const { return open_words_[page]; }
  bool has_carvable() const { return has_carvable_; }
  bool has_room_limits() const { return !room_.empty(); }

  // The most of a resource that each position could give a piece; infinite for a static slot.
  const Column& room(std::size_t resource) const { return room_[resource]; }
  const Block& room_block(std::size_t resource, std::size_t word);

  // The column of a comparison's figures. Jobs' clauses with one measure share a column whatever
  // their bounds, and slots' clauses with one bound share a column whatever their measures.
  Column& measures(const Clause& clause, const Comparison& comparison);
  void fill(Column& column, std::size_t word, const Block& values);

  // For a lineup of claimed slots.
  BandPositions& band_positions(const HolderBands& bands);

  Verdicts verdicts(const VerdictKey& word) const;
  void remember(const VerdictKey& word, Verdicts verdicts);
  // The words of a page in which the clause denies every open position.
  Word denied_words(const VerdictKey& page) const;

 private:
  double room_at(Position position, std::size_t resource) const;

  const Matching& matching_;
  std::size_t& footprint_;
  std::vector<StateId> states_;
  std::vector<Position> positions_;  // by slot
  std::vector<Word> open_;
  std::vector<Word> open_words_;
  std::size_t changes_seen_ = 0;
  bool has_carvable_ = false;
  bool has_dynamic_ = false;

  std::optional<BandPositions> band_positions_;
  std::vector<Column> room_;
  std::map<std::tuple<std::uint32_t, Source, bool, bool>, Column> measures_;
  boost::unordered_flat_map<VerdictKey, Verdicts> verdicts_;
  boost::unordered_flat_map<VerdictKey, Word> denied_words_;
};

}  // namespace parley::negotiator
