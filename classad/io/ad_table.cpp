#include "classad/io/ad_table.h"

#include <algorithm>

#include "classad/name_budget.h"

namespace parley::classad::io {
namespace {

// Hundreds of vectors grow in turn, which is more than the processor follows by itself.
template <typename Item>
void prefetch_next(const std::vector<Item>& items) {
  __builtin_prefetch(items.data() + std::min(items.size() + 2, items.capacity()), 1);
}

// Deals attributes out to the ads that have them, or to a run's base where the whole run has one.
class Dealer {
 public:
  Dealer(std::vector<AdRange> runs, std::uint32_t ad_count)
      : runs_(std::move(runs)), sizes_(ad_count + runs_.size()), hands_(sizes_.size()) {
    run_of_.reserve(ad_count);
    for (std::size_t run = 0; run < runs_.size(); ++run) run_of_.resize(runs_[run].end, run);
  }

  // Every attribute is announced before any is dealt, so that no ad has room to spare.
  void announce(AdRange ads) {
    while (ads.size() > 0) ++sizes_[take_hand(ads)];
  }

  void make_room() {
    for (std::size_t hand = 0; hand < hands_.size(); ++hand) hands_[hand].reserve(sizes_[hand]);
  }

  void deal(Attribute&& attribute, AdRange ads) {
    std::size_t hand = take_hand(ads);
    for (; ads.size() > 0; hand = take_hand(ads)) hands_[hand].push_back(attribute);
    hands_[hand].push_back(std::move(attribute));
    prefetch_next(hands_[hand]);
  }

  std::vector<Ad> take_ads() {
    std::vector<Ad> ads;
    ads.reserve(run_of_.size());
    for (std::size_t run = 0; run < runs_.size(); ++run) {
      if (runs_[run].size() == 1) {
        ads.emplace_back(std::move(hands_[ads.size()]));
        continue;
      }
      const auto base = std::make_shared<const Ad>(std::move(hands_[base_hand(run)]));
      while (ads.size() < runs_[run].end) ads.emplace_back(base, std::move(hands_[ads.size()]));
    }
    return ads;
  }

 private:
  std::size_t base_hand(std::size_t run) const { return run_of_.size() + run; }

  // The hand for the first of `ads`. Removes the ads that it serves.
  std::size_t take_hand(AdRange& ads) const {
    if (ads.size() == 1) return ads.first++;
    const std::size_t run = run_of_[ads.first];
    const AdRange members = runs_[run];
    if (members.size() == 1 || members.first < ads.first || members.end > ads.end) {
      return ads.first++;
    }
    ads.first = members.end;
    return base_hand(run);
  }

  std::vector<AdRange> runs_;
  std::vector<std::size_t> run_of_;
  std::vector<std::size_t> sizes_;
  std::vector<std::vector<Attribute>> hands_;  // the ads', then the bases'
};

}  // namespace

// Any column will do as a first guess.
AdTable::AdTable() : first_(&column_named("MyType")) {}

void AdTable::end_ad() {
  ++ad_count_;
  expected_ = &first_;
}

AdTable::Column& AdTable::column_named(std::string_view name) {
  auto found = by_spelling_.find(name);
  if (found == by_spelling_.end()) {
    const Name interned = name_from_input(name);
    Column*& shared = by_key_[interned.key()];
    if (shared == nullptr) {
      shared = &columns_.emplace_back();
      shared->next = shared;
    }
    found = by_spelling_.emplace(interned.text(), Spelling{interned, shared}).first;
  }
  Column& column = *found->second.column;
  column.name = found->second.name;
  column.spelling = found->first;
  return column;
}

AdTable::Added AdTable::repeat(Column& column, std::string_view text) {
  Stretch& last = column.stretches.back();
  if (last.ads.end != ad_count_) return start(column, text, Expr(last.attribute.expr));
  ++last.ads.end;
  return Added::first_time;
}

AdTable::Added AdTable::start(Column& column, std::string_view text, Expr&& value) {
  Added added = Added::first_time;
  if (column.stretches.empty()) {
    in_use_.push_back(&column);
  } else if (Stretch& last = column.stretches.back(); last.ads.end > ad_count_) {
    added = last.attribute.expr == value ? Added::again_alike : Added::again_changed;
    if (--last.ads.end == last.ads.first) column.stretches.pop_back();
  }
  column.text = text;
  column.stretches.push_back({{column.name, std::move(value)}, {ad_count_, ad_count_ + 1}});
  prefetch_next(column.stretches);
  return added;
}

std::vector<AdRange> AdTable::repeats() const {
  std::vector<AdRange> ranges;
  for (const Column* column : in_use_) {
    for (const Stretch& stretch : column->stretches) {
      if (stretch.ads.size() > 1) ranges.push_back(stretch.ads);
    }
  }
  return ranges;
}

std::vector<Ad> AdTable::take_ads() {
  Dealer dealer(choose_runs(repeats(), ad_count_), ad_count_);
  // Dealt in this order, an ad's attributes need no sorting.
  std::ranges::sort(in_use_, {}, [](const Column* column) { return column->name.key(); });
  for (const Column* column : in_use_) {
    for (const Stretch& stretch : column->stretches) dealer.announce(stretch.ads);
  }
  dealer.make_room();
  for (Column* column : in_use_) {
    for (Stretch& stretch : column->stretches) {
      dealer.deal(std::move(stretch.attribute), stretch.ads);
    }
    column->stretches.clear();
  }
  in_use_.clear();
  ad_count_ = 0;
  return dealer.take_ads();
}

}  // namespace parley::classad::io
