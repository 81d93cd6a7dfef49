#include "tests/negotiator/oracle/scores.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace parley::negotiator::oracle {

using config::RuleKind;

namespace {

using Hosts = std::vector<std::size_t>;
using Figures = std::map<std::size_t, int>;

template <typename Measure>
Figures measured(const Outlook& outlook, const Hosts& hosts, Measure measure) {
  Figures figures;
  for (const std::size_t host : hosts) figures[host] = measure(outlook, host);
  return figures;
}

// `scale` is given a figure, then the lowest and the highest.
template <typename Scale>
Figures scaled(Figures figures, Scale scale) {
  std::set<int> all;
  for (const auto& [host, figure] : figures) all.insert(figure);
  for (auto& [host, figure] : figures) figure = scale(figure, *all.begin(), *all.rbegin());
  return figures;
}

int unwelcome_taints(const Outlook& outlook, std::size_t host) {
  return static_cast<int>(std::ranges::count(outlook.untolerated_taints(host),
                                             Effect::prefer_no_schedule, &Taint::effect));
}

int preferences_met(const Outlook& outlook, std::size_t host) {
  int sum = 0;
  for (const MachinePreference& preference : outlook.job.wishes.preferences) {
    if (outlook.read.value(preference.selector, outlook.job.job->ad, &outlook.slots[host].ad)
            .is_true()) {
      sum += preference.weight;
    }
  }
  return sum;
}

int attraction(const Outlook& outlook, std::size_t host) {
  int sum = 0;
  for (const Guest* guest : outlook.neighbours()) {
    const auto pull = [&](const Asker& owner, const Asker& other, int if_required) {
      if (!outlook.weight(RuleKind::affinity, owner)) return;
      for (const AffinityTerm& term : owner.wishes.affinity) {
        if (!outlook.picks(owner, term, other) ||
            !outlook.share_domain(host, *guest->host, term.key))
          continue;
        sum += term.repels ? -term.weight : term.weight == 0 ? if_required : term.weight;
      }
    };
    pull(outlook.job, *guest, 0);
    pull(*guest, outlook.job, 1);
  }
  return sum;
}

// Leaves out the hosts that lack a key.
Figures crowding(const Outlook& outlook, Hosts hosts) {
  std::vector<config::Spread> soft = outlook.job.wishes.spread;
  std::erase_if(soft, [](const config::Spread& spread) { return spread.hard; });
  for (const config::Spread& spread : soft) {
    std::erase_if(hosts, [&](std::size_t host) {
      return !spread.skips_missing_key && outlook.domain(host, spread.key).empty();
    });
  }
  std::map<std::size_t, double> sums;
  for (const config::Spread& spread : soft) {
    std::set<std::string> domains;
    for (const std::size_t host : hosts) domains.insert(outlook.domain(host, spread.key));
    domains.erase("");
    std::map<std::string, int> counts = outlook.spread_counts(spread);
    for (const std::size_t host : hosts) {
      const std::string domain = outlook.domain(host, spread.key);
      if (domain.empty()) continue;
      sums[host] += counts[domain] * std::log(domains.size() + 2) + spread.max_skew - 1;
    }
  }
  return measured(outlook, hosts, [&](const Outlook&, std::size_t host) {
    return static_cast<int>(std::lround(sums[host]));
  });
}

double cached_megabytes(const Slot& slot, const std::string& image) {
  const auto copy = std::ranges::find(slot.images, image, &CachedImage::name);
  return copy != slot.images.end() ? copy->megabytes : 0;
}

double image_megabytes(const Outlook& outlook, std::size_t host) {
  double sum = 0;
  for (const std::string& image : outlook.job.wishes.images) {
    std::set<std::string> machines;
    std::set<std::string> holders;
    for (const std::size_t other : hosts_among(outlook.slots)) {
      const std::string machine = outlook.domain(other, classad::Name("Machine"));
      machines.insert(machine);
      if (cached_megabytes(outlook.slots[other], image) > 0) holders.insert(machine);
    }
    sum += cached_megabytes(outlook.slots[host], image) * static_cast<double>(holders.size()) /
           static_cast<double>(machines.size());
  }
  return sum;
}

int image_score(const Outlook& outlook, std::size_t host) {
  if (outlook.job.wishes.images.empty()) return 0;
  const double most = 1000 * static_cast<double>(outlook.job.wishes.images.size());
  return static_cast<int>(
      100 * (std::clamp(image_megabytes(outlook, host), 23.0, most) - 23) / (most - 23) + kSlack);
}

// The part of the resource that would be in use with the job there.
double part_used(const Outlook& outlook, std::size_t host, const char* resource) {
  const Slot& slot = outlook.slots[host];
  if (!slot.is_carvable()) return 1;
  const double left = outlook.read.number(resource, slot.ad) -
                      requested(outlook.read, outlook.job.job->ad, resource);
  return left > 0 ? 1 - left / outlook.read.number(resource, *slot.whole) : 1;
}

int emptiness_score(const Outlook& outlook, std::size_t host) {
  const double sum = part_used(outlook, host, "Cpus") + part_used(outlook, host, "Memory");
  return static_cast<int>(100 - 50 * sum + kSlack);
}

int balance_score(const Outlook& outlook, std::size_t host) {
  const double gap = part_used(outlook, host, "Cpus") - part_used(outlook, host, "Memory");
  return static_cast<int>(100 - 50 * std::abs(gap) + kSlack);
}

Figures scores_by(RuleKind rule, const Outlook& outlook, const Hosts& hosts) {
  switch (rule) {
    case RuleKind::taints:
      return scaled(measured(outlook, hosts, unwelcome_taints), [](int count, int, int most) {
        return most == 0 ? 100 : 100 - 100 * count / most;
      });
    case RuleKind::machine_preference:
      return scaled(measured(outlook, hosts, preferences_met),
                    [](int sum, int, int most) { return most == 0 ? 0 : 100 * sum / most; });
    case RuleKind::spread:
      return scaled(crowding(outlook, hosts), [](int raw, int least, int most) {
        return most == 0 ? 100 : 100 * (most + least - raw) / most;
      });
    case RuleKind::affinity:
      return scaled(measured(outlook, hosts, attraction), [](int raw, int least, int most) {
        return most == least ? 0 : 100 * (raw - least) / (most - least);
      });
    case RuleKind::least_allocated:
      return measured(outlook, hosts, emptiness_score);
    case RuleKind::balanced_use:
      return measured(outlook, hosts, balance_score);
    default:
      return measured(outlook, hosts, image_score);
  }
}

}  // namespace

bool puts_free_room_first(const Outlook& outlook) {
  const auto weighs = [&](RuleKind rule) { return outlook.weight(rule, outlook.job) > 0; };
  const auto applies = [&](std::size_t host) {
    return (weighs(RuleKind::taints) && unwelcome_taints(outlook, host) > 0) ||
           (weighs(RuleKind::affinity) && attraction(outlook, host) != 0) ||
           (weighs(RuleKind::image) && image_megabytes(outlook, host) > 0);
  };
  const Wishes& wishes = outlook.job.wishes;
  return wishes != Wishes{.images = wishes.images} || weighs(RuleKind::least_allocated) ||
         weighs(RuleKind::balanced_use) || std::ranges::any_of(hosts_among(outlook.slots), applies);
}

Figures total_scores(const Outlook& outlook, const Hosts& hosts) {
  Figures totals;
  for (const std::size_t host : hosts) totals[host] = 0;
  for (std::size_t i = 0; i < config::kRuleKinds; ++i) {
    const auto rule = static_cast<RuleKind>(i);
    const int weight = outlook.weight(rule, outlook.job).value_or(0);
    if (weight == 0) continue;
    for (const auto& [host, score] : scores_by(rule, outlook, hosts))
      totals[host] += weight * score;
  }
  return totals;
}

int tie_breaking_score(const Outlook& outlook, std::size_t host) {
  return outlook.weight(RuleKind::image, outlook.job) == 0 ? image_score(outlook, host) : 0;
}

}  // namespace parley::negotiator::oracle
