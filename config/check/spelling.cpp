#include "config/check/spelling.h"

#include <algorithm>
#include <array>

#include "classad/support/text.h"

namespace parley::config {
namespace {

// Takes off what the two share at both ends.
template <typename Sequence>
void keep_difference(Sequence& a, Sequence& b) {
  const auto [in_a, in_b] = std::ranges::mismatch(a, b);
  a.erase(a.begin(), in_a);
  b.erase(b.begin(), in_b);
  while (!a.empty() && !b.empty() && a.back() == b.back()) {
    a.pop_back();
    b.pop_back();
  }
}

bool differ_by_slip(std::string a, std::string b) {
  std::erase(a, '_');
  std::erase(b, '_');
  keep_difference(a, b);
  if (a.size() == 2 && b.size() == 2) return a[0] == b[1] && a[1] == b[0];
  return a.size() <= 1 && b.size() <= 1;
}

// As PRIO does PRIORITY.
bool abbreviates(std::string_view brief, std::string_view word) {
  constexpr std::size_t kShortestAbbreviation = 4;
  return brief.size() >= kShortestAbbreviation && word.starts_with(brief);
}

bool differ_by_word(std::string_view a, std::string_view b) {
  constexpr std::size_t kShortestTelling = 6;  // MIN is no misspelling of MAX.
  std::vector<std::string_view> words = split_list(a, "_");
  std::vector<std::string_view> known = split_list(b, "_");
  if (std::ranges::is_permutation(words, known)) return true;
  keep_difference(words, known);
  if (words.size() != 1 || known.size() != 1) return false;
  if (abbreviates(words[0], known[0]) || abbreviates(known[0], words[0])) return true;
  return known[0].size() >= kShortestTelling && words[0][0] == known[0][0] &&
         nearest(words[0], std::array{known[0]}).has_value();
}

}  // namespace

Likeness likeness(std::string_view name, std::string_view known) {
  constexpr std::size_t kMostLettersApart = 4;
  if (std::max(name.size(), known.size()) >
      std::min(name.size(), known.size()) + kMostLettersApart) {
    return Likeness::none;
  }
  const std::string a = to_lower(name);
  const std::string b = to_lower(known);
  if (differ_by_slip(a, b)) return Likeness::slip;
  return differ_by_word(a, b) ? Likeness::similar : Likeness::none;
}

}  // namespace parley::config
