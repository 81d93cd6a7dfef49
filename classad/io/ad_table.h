#pragma once

#include <cstdint>
#include <deque>
#include <string_view>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include "classad/ad.h"
#include "classad/io/runs.h"

namespace parley::classad::io {

// Gathers a block's ads as one run-length encoded column for each attribute. Most of an ad repeats
// the one before, and an attribute whose text repeats costs one comparison and no memory.
//
// An attribute's `text` is its name, its value and the character that ends it, so that equal text
// means an equal attribute. It must stay valid until `take_ads`. One table serves one thread.
class AdTable {
 public:
  enum class Added { first_time, again_alike, again_changed };

  AdTable();
  AdTable(const AdTable&) = delete;
  AdTable& operator=(const AdTable&) = delete;

  // If `rest` begins with the attribute that came next in the previous ad, adds it to this ad and
  // returns the size of its text. Otherwise returns 0.
  std::size_t add_if_expected(std::string_view rest) {
    Column& column = **expected_;
    if (column.stretches.empty() || !rest.starts_with(column.text)) return 0;
    AdRange& ads = column.stretches.back().ads;
    if (ads.end != ad_count_) return 0;
    ++ads.end;
    expected_ = &column.next;
    return column.text.size();
  }

  // The name that came next in the previous ad.
  std::string_view expected_name() const { return (*expected_)->spelling; }

  // Calls `parse` for the value unless the text is that last seen for this name. Of two attributes
  // of an ad with one name, the later stands.
  template <typename Parse>
  Added add(std::string_view name, std::string_view text, const Parse& parse) {
    Column& column = follow(name);
    if (column.stretches.empty() || column.text != text) return start(column, text, parse());
    return repeat(column, text);
  }

  void end_ad();

  // Empties the table. Runs of similar ads share a base of what they all have.
  std::vector<Ad> take_ads();

 private:
  struct Stretch {
    Attribute attribute;
    AdRange ads;
  };
  struct Column {
    std::vector<Stretch> stretches;
    std::string_view text;  // of the last stretch
    Column* next;           // the column that last came after this one
    Name name;              // as last spelled
    std::string_view spelling;
  };
  struct Spelling {
    Name name;
    Column* column;
  };

  Column& follow(std::string_view name) {
    const std::string_view expected = expected_name();
    const bool same_view = name.data() == expected.data() && name.size() == expected.size();
    if (!same_view && name != expected) *expected_ = &column_named(name);
    Column& column = **expected_;
    expected_ = &column.next;
    return column;
  }

  Column& column_named(std::string_view name);
  Added repeat(Column& column, std::string_view text);
  Added start(Column& column, std::string_view text, Expr&& value);
  std::vector<AdRange> repeats() const;

  std::deque<Column> columns_;
  boost::unordered_flat_map<std::uint32_t, Column*> by_key_;
  boost::unordered_flat_map<std::string_view, Spelling, std::hash<std::string_view>> by_spelling_;
  std::vector<Column*> in_use_;
  Column* first_;
  Column** expected_ = &first_;
  std::uint32_t ad_count_ = 0;
};

}  // namespace parley::classad::io
