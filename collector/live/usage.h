#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "accountant/ledger/reader.h"

namespace parley::live {

// A term that is given is set, or cleared if it holds nothing.
struct Terms {
  std::optional<std::optional<double>> factor;
  std::optional<std::optional<double>> floor;
  std::optional<std::optional<double>> ceiling;
};

// Who holds how much, and what that has come to. A cycle states usage afresh; between cycles it
// follows the claims that end.
class Usage {
 public:
  Usage() = default;
  Usage(accountant::Standings standings, const accountant::Accounts& stored);

  const accountant::Standings& standings() const { return standings_; }
  // The last cycle's figures, with usage as it is now, and no matches.
  accountant::Cycle shares() const;
  accountant::Accounts accounts(const config::Policy& policy, std::int64_t now) const;
  // Whether quotas, demand and usage are the same.
  bool has_figures_of(const Usage& other) const;

  void advance(const config::Policy& policy, std::int64_t now);
  // Moves the time, forward or back, and charges nothing.
  void skip(std::int64_t seconds);
  // From the time advanced to, the submitter holds this much more.
  void add(const config::Policy& policy, const std::string& submitter, double weight);
  // Takes back what was charged for `weight` after `since`, when it was in fact no longer held.
  void refund(const config::Policy& policy, const std::string& submitter, double weight,
              std::int64_t since);
  accountant::SubmitterStanding& terms(const std::string& submitter);
  // Throws Error for a term out of range, and may then have set the others.
  void set_terms(const std::string& submitter, const Terms& terms);
  // For changes that no cycle or claim makes.
  void amend(const std::function<void(accountant::Standings&)>& change);

  // What is added between these two is unknown to that cycle, and so is added to its figures.
  void begin_cycle() { added_.clear(); }
  void settle(const config::Policy& policy, const accountant::Cycle& cycle);

  std::int64_t last_cycle = 0;  // its number in the ledger

 private:
  accountant::Standings standings_;
  accountant::Cycle shares_;
  std::map<std::string, double> added_;
};

}  // namespace parley::live
