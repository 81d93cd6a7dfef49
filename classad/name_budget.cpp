#include "classad/name_budget.h"

#include <map>
#include <mutex>
#include <utility>

#include <fmt/core.h>

#include "classad/support/error.h"

namespace parley::classad {
namespace {

struct NameCounts {
  std::mutex mutex;
  std::size_t all = 0;
  std::map<std::string, std::size_t> by_party;
};

NameCounts& name_counts() {
  static NameCounts counts;
  return counts;
}

thread_local NameBudget* current_budget = nullptr;

std::optional<Name> known_as_spelt(std::string_view spelling) {
  const std::optional<Name> known = Name::find(spelling);
  return known && known->text() == spelling ? known : std::nullopt;
}

}  // namespace

NameBudget::NameBudget(std::string party)
    : party_(std::move(party)), outer_(std::exchange(current_budget, this)) {}

NameBudget::~NameBudget() { current_budget = outer_; }

std::string NameBudget::current_party() {
  return current_budget != nullptr ? current_budget->party_ : "";
}

void NameBudget::charge() {
  const bool trusted = party_.empty();
  if (!trusted && name_counts().all >= kMostNamesForUntrusted) {
    throw Error(
        fmt::format("the server knows over {} attribute names, and takes no new one from users "
                    "until it restarts; use names that are in use",
                    kMostNamesForUntrusted));
  }
  std::size_t& count = trusted ? added_ : name_counts().by_party[party_];
  if (count == kMostNamesOfOneParty) {
    throw Error(fmt::format(
        "{} has brought over {} new attribute names{}; keep what varies in values, not in names",
        trusted ? "this request" : party_, kMostNamesOfOneParty,
        trusted ? "" : " since the server started"));
  }
  ++count;
}

Name name_from_input(std::string_view spelling) {
  if (spelling.empty()) throw Error("an attribute's name cannot be empty; name it, or remove it");
  if (const auto known = known_as_spelt(spelling)) return *known;
  const std::lock_guard lock(name_counts().mutex);
  // Another thread may have added it meanwhile, and one that is too long must cost nothing.
  if (known_as_spelt(spelling) || spelling.size() > kLongestName) return Name(spelling);
  if (name_counts().all == kMostInputNames) {
    throw Error(
        fmt::format("there are over {} different attribute names; use fewer", kMostInputNames));
  }
  if (current_budget != nullptr) current_budget->charge();
  ++name_counts().all;
  return Name(spelling);
}

}  // namespace parley::classad
