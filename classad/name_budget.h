#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "classad/name.h"

// A name is never forgotten, so input may add only so many, and in a server no one party may use up
// what the others need.
namespace parley::classad {

// What is left of kMostNames is for those that Parley makes itself.
constexpr std::size_t kMostInputNames = 1'000'000;
constexpr std::size_t kMostNamesOfOneParty = 50'000;
// Past this many input names, only the trusted add more.
constexpr std::size_t kMostNamesForUntrusted = 750'000;

// While one lives, the new names that its thread reads count against a party.
class NameBudget {
 public:
  // `party` is as a message would name it. Its count lasts as long as the process. The empty party
  // is trusted: it has the same limit, but anew in each NameBudget.
  explicit NameBudget(std::string party);
  ~NameBudget();
  NameBudget(const NameBudget&) = delete;
  NameBudget& operator=(const NameBudget&) = delete;

  // For work that goes on in another thread. Empty outside any budget.
  static std::string current_party();

 private:
  friend Name name_from_input(std::string_view spelling);
  void charge();

  std::string party_;
  std::size_t added_ = 0;
  NameBudget* outer_;
};

// As Name(spelling), for one that a user wrote. Throws Error past a limit above.
Name name_from_input(std::string_view spelling);

}  // namespace parley::classad
