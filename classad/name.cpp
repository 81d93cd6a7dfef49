#include "classad/name.h"

#include <array>
#include <deque>
#include <mutex>
#include <shared_mutex>

#include <boost/unordered/unordered_flat_map.hpp>
#include <fmt/core.h>

#include "classad/support/error.h"
#include "classad/support/text.h"

namespace parley::classad {
namespace {

// Written once an entry, before its Name exists, so reading needs no lock. Entry 0 stays null.
std::array<const std::string*, kMostNames> interned_spellings;

}  // namespace

class Name::Table {
 public:
  static Table& instance() {
    static Table table;
    return table;
  }

  Name intern(std::string_view spelling) {
    {
      const std::shared_lock reading(mutex_);
      if (const auto known = exact_.find(spelling); known != exact_.end()) return known->second;
    }
    const std::unique_lock writing(mutex_);
    const auto known = exact_.find(spelling);
    return known != exact_.end() ? known->second : add(spelling);
  }

  std::optional<Name> find(std::string_view spelling) const {
    const std::shared_lock reading(mutex_);
    if (const auto known = exact_.find(spelling); known != exact_.end()) return known->second;
    const auto folded = folded_.find(to_lower(spelling));
    return folded == folded_.end() ? std::nullopt : std::optional(folded->second);
  }

 private:
  Table() {
    exact_.emplace("", Name());
    folded_.emplace("", Name());
    // Their keys are the values of Keyword.
    for (const char* word :
         {"MY", "self", "parent", "root", "toplevel", "CurrentTime", "TARGET", "other"}) {
      add(word);
    }
  }

  Name add(std::string_view spelling) {
    if (spelling.size() > kLongestName) {
      throw Error(fmt::format("an attribute name is over {} bytes long; shorten it", kLongestName));
    }
    if (exact_.size() >= kMostNames) {
      throw Error(
          fmt::format("there are over {} different attribute names; use fewer", kMostNames));
    }
    const auto index = static_cast<std::uint32_t>(exact_.size());
    const Name first_spelling(static_cast<std::uint32_t>(folded_.size()), index);
    const Name name(folded_.emplace(to_lower(spelling), first_spelling).first->second.key_, index);
    interned_spellings[index] = &texts_.emplace_back(spelling);
    exact_.emplace(texts_.back(), name);
    return name;
  }

  mutable std::shared_mutex mutex_;
  std::deque<std::string> texts_;
  boost::unordered_flat_map<std::string_view, Name, std::hash<std::string_view>> exact_;
  boost::unordered_flat_map<std::string, Name, std::hash<std::string>> folded_;
};

Name::Name(std::string_view spelling) : Name(Table::instance().intern(spelling)) {}

std::optional<Name> Name::find(std::string_view spelling) {
  return Table::instance().find(spelling);
}

std::string_view Name::text() const {
  return spelling_ == 0 ? std::string_view("") : *interned_spellings[spelling_];
}

}  // namespace parley::classad
