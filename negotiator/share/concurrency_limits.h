#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "negotiator/share/caps.h"

namespace parley::negotiator {

// The size of each limit that some job or claim names, and how much of it is in use.
class ConcurrencyLimits {
 public:
  // Stands for what one text of ConcurrencyLimits takes.
  using ListId = std::uint32_t;
  static constexpr ListId kNoLimits = 0;

  ConcurrencyLimits(const Pool& pool, const config::Policy& policy, Warnings& warnings);

  ListId list_for(const classad::Value& concurrency_limits);

  std::optional<Obstacle> obstacle(ListId wanted, Victims victims) const;
  // `times` is -1 to undo it.
  void take(ListId wanted, Victims victims, double times = 1);

  const std::string& name(std::uint32_t limit) const { return limits_[limit].name; }
  const std::string& text(ListId list) const { return texts_[list]; }
  std::vector<accountant::LimitUse> report() const;

 private:
  struct Use {
    std::uint32_t limit = 0;
    double amount = 0;
  };

  std::vector<Use> parse(std::string_view text);
  void add(ListId list, double times);

  const config::Policy& policy_;
  Warnings& warnings_;
  std::vector<accountant::LimitUse> limits_;
  std::map<std::string, std::uint32_t, std::less<>> limit_ids_;
  std::vector<std::vector<Use>> lists_{1};
  std::vector<std::string> texts_{1};
  std::map<std::string, ListId, std::less<>> list_ids_;
  std::vector<ListId> held_;  // by slot
};

}  // namespace parley::negotiator
