#include "negotiator/pool/terms.h"

#include <algorithm>

#include <boost/container_hash/hash.hpp>

#include "negotiator/pool/attributes.h"

namespace parley::negotiator {

bool Terms::concerns_cluster() const {
  const auto picks_cluster = [](const auto& constraint) { return !constraint.selector; };
  return wishes.gang_size > 1 || std::ranges::any_of(wishes.spread, picks_cluster) ||
         std::ranges::any_of(wishes.affinity, picks_cluster);
}

std::size_t hash_value(const Terms& terms) {
  const Wishes& wishes = terms.wishes;
  std::size_t hash = boost::hash_value(std::tie(terms.priority, terms.widens_at, terms.booking,
                                                wishes.images, wishes.preferred_machines));
  for (const config::Spread& spread : wishes.spread) boost::hash_combine(hash, spread.selector);
  for (const AffinityTerm& term : wishes.affinity) boost::hash_combine(hash, term.selector);
  for (const MachinePreference& one : wishes.preferences) boost::hash_combine(hash, one.selector);
  for (const Toleration& toleration : wishes.tolerations) boost::hash_combine(hash, toleration.key);
  return hash;
}

TermsReader::TermsReader(const config::Policy& policy, std::int64_t now)
    : policy_(policy),
      now_(now),
      pool_gives_terms_(policy.placement->default_class ||
                        !policy.placement->profiles[config::kDefaultProfile].spread.empty()) {}

bool TermsReader::is_worth_reading(const AdCursor& job) {
  const auto gives_terms = [](classad::Name name) {
    return name == attr().reservation || std::ranges::count(wish_attributes(), name) > 0;
  };
  for (; !any_seen_ && names_checked_ < job.names_seen().size(); ++names_checked_) {
    any_seen_ = gives_terms(job.names_seen()[names_checked_]);
  }
  if (pool_gives_terms_ || !any_seen_) return pool_gives_terms_;
  const auto is_set = [&](classad::Name name) { return job.find(name) != nullptr; };
  return is_set(attr().reservation) || std::ranges::any_of(wish_attributes(), is_set);
}

std::shared_ptr<const Terms> TermsReader::read(AdCursor& job, config::GroupId group) {
  Terms terms;
  try {
    terms.wishes = read_wishes(job, group, policy_, job.evaluator());
  } catch (const Error& error) {
    terms.fault = error.diagnostic().message;
  }
  if (const auto id = terms.wishes.priority_class) {
    const config::PriorityClass& named = policy_.placement->classes[*id];
    terms.priority = named.priority;
    terms.critical = named.critical;
    terms.preempts = named.preempts;
  }
  if (!terms.wishes.preferred_machines.empty()) open_levels(terms, job);
  const classad::Value booking = job.value(attr().reservation);
  terms.booking = booking.is(classad::Type::integer) ? std::to_string(booking.as_integer())
                                                     : std::string(text_of(booking));
  if (terms == Terms{}) return nullptr;
  if (!last_ || *last_ != terms) last_ = std::make_shared<const Terms>(std::move(terms));
  return last_;
}

// A job with no QDate has waited for ever.
void TermsReader::open_levels(Terms& terms, AdCursor& job) const {
  const config::Placement& placement = *policy_.placement;
  const double queued_at = std::clamp(job.number(attr().q_date).value_or(-1e15), -1e15, 1e15);
  const std::size_t limit = terms.wishes.locality_limit.value_or(placement.levels.size());
  for (; terms.widest_level < limit; ++terms.widest_level) {
    const std::size_t next = terms.widest_level + 1;
    const std::int64_t delay =
        next < placement.levels.size() ? placement.levels[next].delay : placement.anywhere_delay;
    const std::int64_t opens_at = static_cast<std::int64_t>(queued_at) + delay;
    if (delay > 0 && opens_at > now_) {
      terms.widens_at = opens_at;
      return;
    }
  }
}

}  // namespace parley::negotiator
