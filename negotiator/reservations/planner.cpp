#include "negotiator/reservations/planner.h"

#include <fmt/core.h>

#include "negotiator/reservations/search.h"

namespace parley::reservations {
namespace {

std::string stage_in_words(const Definition& definition, std::size_t stage) {
  return definition.stages.size() == 1 ? "this reservation" : fmt::format("stage {}", stage + 1);
}

void check_container(const Site& site, const Definition& definition, std::size_t index) {
  const Resources& container = definition.stages[index].container;
  const std::string subject = stage_in_words(definition, index);
  if (const MachineSet& usable = site.inventory.accepted_by({}); usable.places(container) == 0) {
    const bool any_tainted = !std::ranges::all_of(usable.members, std::identity());
    throw Denial(
        Limit::machines,
        fmt::format("no {}machine is large enough for a container of {} ({}); ask for less",
                    any_tainted ? "untainted " : "", subject, in_words(container)));
  }
  const MachineSet& machines = site.inventory.accepted_by(definition.requirements);
  if (definition.mode != Mode::any && machines.places(container) == 0) {
    throw Denial(Limit::machines,
                 fmt::format("no machine that meets the requirements can hold a container of {} "
                             "({}); loosen them, or ask for less",
                             subject, in_words(container)));
  }
}

void check_gang(const Site& site, const Reservation& wanted, std::size_t index) {
  const Stage& stage = wanted.definition.stages[index];
  const Resources gang = stage.container * stage.gang;
  const std::optional<Resource> resource = lacking(site.capacity, gang);
  if (!resource) return;
  throw Denial(Limit::capacity,
               fmt::format("{} needs {} at once, above the capacity of {}, which is {}; ask for "
                           "less, or for a smaller gang",
                           stage_in_words(wanted.definition, index), in_words(gang, *resource),
                           wanted.group, in_words(site.capacity, *resource)));
}

std::string limit_in_words(const Site& site, const Reservation& wanted, const Proposal& failed) {
  const config::PlanRules& rules = site.rules;
  const auto share = [&](double fraction) {
    return in_words(share_of(site.capacity, fraction), failed.resource);
  };
  switch (failed.limit) {
    case Limit::machines: {
      const Definition& definition = wanted.definition;
      const MachineSet& machines = site.inventory.accepted_by(definition.requirements);
      return fmt::format("on the machines that suit it, which hold {} such containers at once",
                         machines.places(definition.stages[failed.stage].container));
    }
    case Limit::instant:
      return fmt::format("under the instant limit, which lets {} hold {} at once", wanted.owner,
                         share(rules.instant_limit));
    case Limit::average:
      return fmt::format(
          "under the average limit, which lets {} hold {} on average over any {} "
          "seconds",
          wanted.owner, share(rules.average_limit), rules.average_window);
    case Limit::gaps:
      return "without a gap, as ORDER_NO_GAP asks";
    case Limit::tiles:
      return "in the tiles of the aligned agent, so try the greedy one";
    default:
      return fmt::format("in the free capacity of {}, which has {} in all", wanted.group, share(1));
  }
}

// Long enough to outlast all that is booked, and then to place every piece in turn.
Interval window_without_deadline(const Site& site, const Reservation& wanted, Interval window) {
  const Definition& definition = wanted.definition;
  if (definition.period != 0) return {window.start, window.start + definition.period};
  std::int64_t end = window.end;
  for (const auto& [name, plan] : site.plans.groups()) {
    end = std::max(end, plan.load.horizon(window.end, 0));
  }
  end += site.rules.average_window;
  for (const Stage& stage : definition.stages) {
    end += stage.pieces() * round_up(stage.duration, site.rules.step);
  }
  return usable_window({window.start, std::min(end, site.now + config::kLongestPlan)}, site.rules,
                       site.now);
}

// A search that would take too much work finds nothing.
std::vector<Block> search_within_limits(const Site& site, const Reservation& wanted,
                                        Interval window, config::Agent agent,
                                        config::Direction direction) {
  try {
    return Search(site, wanted, window, direction).run(agent).blocks;
  } catch (const Denial&) {
    return {};
  }
}

[[noreturn]] void deny_room(const Site& site, const Reservation& wanted, Interval window,
                            const Proposal& failed) {
  const std::vector<Block> later =
      search_within_limits(site, wanted, window_without_deadline(site, wanted, window),
                           config::Agent::greedy, config::Direction::early);
  std::optional<Interval> earliest;
  std::string advice = "a later deadline would not help, so ask for less";
  if (!later.empty()) {
    earliest = extent_of(later);
    advice = fmt::format("the earliest time that would work is from {} to {} ({} to {})",
                         time_in_words(earliest->start), time_in_words(earliest->end),
                         earliest->start, earliest->end);
  }
  throw Denial(failed.limit,
               fmt::format("{} does not fit by the deadline {}; {}",
                           stage_in_words(wanted.definition, failed.stage),
                           limit_in_words(site, wanted, failed), advice),
               earliest);
}

}  // namespace

std::vector<Block> allocate(const Site& site, const Reservation& wanted) {
  const Definition& definition = wanted.definition;
  for (std::size_t stage = 0; stage < definition.stages.size(); ++stage) {
    check_container(site, definition, stage);
    if (definition.mode != Mode::any) check_gang(site, wanted, stage);
  }
  const Interval window = usable_window(wanted.window(), site.rules, site.now);
  Search search(site, wanted, window, definition.direction.value_or(site.rules.direction));
  Proposal proposal = search.run(definition.agent.value_or(site.rules.agent));
  if (proposal.found()) return std::move(proposal.blocks);
  deny_room(site, wanted, window,
            proposal.limit == Limit::capacity ? search.blame(proposal) : proposal);
}

std::vector<Block> reallocate(const Site& site, const Reservation& wanted, Interval window) {
  window = usable_window(window, site.rules, site.now);
  if (window.length() <= 0) return {};
  // Whichever agent it asked for, any room is better than none.
  const bool greedy = wanted.definition.agent.value_or(site.rules.agent) == config::Agent::greedy;
  return search_within_limits(site, wanted, window,
                              greedy ? config::Agent::greedy : config::Agent::try_many,
                              wanted.definition.direction.value_or(site.rules.direction));
}

}  // namespace parley::reservations
