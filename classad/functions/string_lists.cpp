// Functions of strings that hold lists, such as "a, b, c".
#include <algorithm>
#include <array>
#include <cstring>

#include <boost/unordered/unordered_flat_set.hpp>

#include "classad/evaluation/operators.h"
#include "classad/functions/conversions.h"
#include "classad/functions/function.h"
#include "classad/functions/string_list.h"

namespace parley::classad {
namespace {

constexpr std::string_view kMemberDelimiters = ", \t\r\n";

std::string_view as_written(std::string_view item) { return item; }

template <typename Item = std::string_view, Item (*fold)(std::string_view) = as_written>
auto set_of(StringList items, Evaluation& evaluation) {
  boost::unordered_flat_set<Item, std::hash<Item>> set;
  for (auto item = items.next(); item && evaluation.spend(1); item = items.next()) {
    set.insert(fold(*item));
  }
  return set;
}

Value string_list_size(const Arguments& arguments) {
  StringList items(arguments.string(0), arguments.string(1, StringList::kCommaOrSpace));
  std::int64_t count = 0;
  while (items.next()) ++count;
  return Value::integer(count);
}

enum class Summary { sum, average, least, greatest };

// An integer if every item is written as one, even for the average.
template <Summary summary>
Value summarize(const Arguments& arguments) {
  constexpr bool kAdds = summary == Summary::sum || summary == Summary::average;
  StringList items(arguments.string(0), arguments.string(1, StringList::kCommaOrSpace));
  double result = 0;
  double count = 0;
  bool whole = true;
  while (const auto item = items.next()) {
    const auto number = leading_real(*item);
    if (!number || !arguments.evaluation.spend(1)) return Value::error();
    whole = whole && item->find_first_not_of("+-0123456789") == std::string_view::npos;
    if (kAdds || count == 0) {
      result += *number;
    } else {
      result = summary == Summary::least ? std::min(result, *number) : std::max(result, *number);
    }
    ++count;
  }
  if (count == 0) return kAdds ? Value::real(0) : Value();
  if (summary == Summary::average) result /= count;
  return whole ? Value::integer(truncate_to_integer(result)) : Value::real(result);
}

// Whether only white space lies between a delimiter, or the end, and where these characters start.
template <typename Iterator>
bool at_item_edge(Iterator from, Iterator end, const CharacterSet& delimiters) {
  while (from != end && is_space(*from) && !delimiters.contains(*from)) ++from;
  return from == end || delimiters.contains(*from);
}

// Searches for the text of the item, which is much faster than reading every item of a long list.
bool has_item(std::string_view list, std::string_view item, const CharacterSet& delimiters) {
  const auto is_delimiter = [&](char c) { return delimiters.contains(c); };
  if (item.empty() || trim(item) != item || std::ranges::any_of(item, is_delimiter)) return false;
  for (const char* from = list.begin(); from != list.end();) {
    const auto* found =
        static_cast<const char*>(memmem(from, list.end() - from, item.data(), item.size()));
    if (!found) break;
    if (at_item_edge(std::reverse_iterator(found), list.rend(), delimiters) &&
        at_item_edge(found + item.size(), list.end(), delimiters)) {
      return true;
    }
    from = std::find_if(found, list.end(), is_delimiter);
  }
  return false;
}

// One undefined string counts as empty; two give undefined.
bool both_undefined(const Arguments& arguments) {
  return arguments[0].is_undefined() && arguments[1].is_undefined();
}

Value string_list_member(const Arguments& arguments) {
  if (both_undefined(arguments)) return {};
  const CharacterSet delimiters(arguments.string(2, kMemberDelimiters));
  return Value::boolean(has_item(arguments.string(1), arguments.string(0), delimiters));
}

Value string_list_member_ignoring_case(const Arguments& arguments) {
  if (both_undefined(arguments)) return {};
  StringList items(arguments.string(1), arguments.string(2, kMemberDelimiters));
  while (const auto item = items.next()) {
    if (equal_ignoring_case(*item, arguments.string(0))) return Value::boolean(true);
  }
  return Value::boolean(false);
}

template <typename Item, Item (*fold)(std::string_view)>
Value subset_match(const Arguments& arguments) {
  if (both_undefined(arguments)) return {};
  const std::string_view delimiters = arguments.string(2, kMemberDelimiters);
  auto missing = set_of<Item, fold>({arguments.string(0), delimiters}, arguments.evaluation);
  // As in HTCondor, "" is a subset of anything, and "," of nothing.
  if (missing.empty()) return Value::boolean(arguments.string(0).empty());
  StringList offered(arguments.string(1), delimiters);
  for (auto item = offered.next(); item && !missing.empty(); item = offered.next()) {
    missing.erase(fold(*item));
  }
  return Value::boolean(missing.empty());
}

Value lists_intersect(const Arguments& arguments) {
  const std::string_view given = arguments.string(2);
  const std::string_view delimiters = given.empty() ? StringList::kCommaOrSpace : given;
  const auto first =
      set_of({arguments.string(0), delimiters, StringList::Padding::kept}, arguments.evaluation);
  StringList second(arguments.string(1), delimiters, StringList::Padding::kept);
  while (const auto item = second.next()) {
    if (first.contains(*item)) return Value::boolean(true);
  }
  return Value::boolean(false);
}

}  // namespace

std::span<const Function> string_list_functions() {
  using enum OnUndefined;
  static constexpr auto kFunctions = std::to_array<Function>({
      {"stringListSize", "s|s", mismatch, string_list_size},
      {"stringListSum", "s|s", mismatch, summarize<Summary::sum>},
      {"stringListAvg", "s|s", mismatch, summarize<Summary::average>},
      {"stringListMin", "s|s", mismatch, summarize<Summary::least>},
      {"stringListMax", "s|s", mismatch, summarize<Summary::greatest>},
      {"stringListMember", "ss|s", accepted, string_list_member},
      {"stringListIMember", "ss|s", accepted, string_list_member_ignoring_case},
      {"stringListSubsetMatch", "ss|s", accepted, subset_match<std::string_view, as_written>},
      {"stringListISubsetMatch", "ss|s", accepted, subset_match<std::string, to_lower>},
      {"stringListsIntersect", "ss|s", undefined_unless_error, lists_intersect},
  });
  return kFunctions;
}

}  // namespace parley::classad
