#include "negotiator/placement/daemons.h"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "classad/forms.h"
#include "classad/support/text.h"
#include "negotiator/placement/wish_checker.h"
#include "negotiator/placement/wishes.h"
#include "negotiator/pool/assemble.h"
#include "negotiator/pool/attributes.h"
#include "negotiator/pool/when_empty.h"

namespace parley::negotiator {
namespace {

using classad::Expr;
using classad::Name;
using classad::Value;

struct DaemonNames {
  Name daemon{"Daemon"};
  Name machine{"DaemonMachine"};
  Name source{"DaemonTemplate"};
};

// The jobs of one cluster that has a template. Maps are by ProcId.
struct DaemonCluster {
  std::map<std::int64_t, const Job*> templates;
  std::map<std::int64_t, std::vector<const Job*>> made;  // by their template's
  std::int64_t next_proc = 0;
};

struct DaemonHost {
  struct Offer {
    const classad::Ad* ad = nullptr;
    std::optional<ResizedAd> emptied;          // of a partitionable slot
    std::optional<std::vector<Taint>> taints;  // empty if they are malformed
  };

  std::string name;
  Name named_by;  // Machine, or Name for a slot without one
  std::vector<Offer> offers;
};

// In order: a host does the best that any of its slots does.
enum class Welcome { loses_job, keeps_job, gets_job };

class DaemonPlanner {
 public:
  DaemonPlanner(const Snapshot& snapshot, const config::Policy& policy, std::int64_t now)
      : snapshot_(snapshot), policy_(policy), now_(now), evaluator_(now) {}

  DaemonChanges run() && {
    find_templates();
    if (clusters_.empty()) return {};
    find_made_jobs();
    find_hosts();
    std::size_t pairs = 0;
    for (auto& [id, cluster] : clusters_) {
      for (const auto& [proc, source] : cluster.templates) {
        if ((pairs += hosts_.size()) > kMostDaemonJobs) return without_the_rest(*source);
        follow_template(*source, cluster);
      }
    }
    return std::move(changes_);
  }

 private:
  static JobId cluster_of(const Job& job) { return {job.id.cluster, 0, job.id.schedd}; }

  double status_of(const Job& job) {
    return evaluator_.attribute(attr().job_status, job.ad).number().value_or(kIdleStatus);
  }

  void find_templates() {
    for (const Job& job : snapshot_.jobs) {
      if (job.ad.find(names_.daemon) == nullptr || job.ad.find(names_.machine) != nullptr) continue;
      if (evaluator_.attribute(names_.daemon, job.ad).is_true() && status_of(job) == kIdleStatus) {
        clusters_[cluster_of(job)].templates[job.id.proc] = &job;
      }
    }
  }

  void find_made_jobs() {
    for (const Job& job : snapshot_.jobs) {
      const auto found = clusters_.find(cluster_of(job));
      if (found == clusters_.end()) continue;
      DaemonCluster& cluster = found->second;
      cluster.next_proc = std::max(cluster.next_proc, std::min(job.id.proc, kLastProc) + 1);
      const double status = status_of(job);
      const bool ended = status == kRemovedStatus || status == kCompletedStatus;
      if (ended || job.ad.find(names_.machine) == nullptr) continue;
      const Value source = evaluator_.attribute(names_.source, job.ad);
      const std::int64_t first = cluster.templates.begin()->first;
      cluster.made[source.is(classad::Type::integer) ? source.as_integer() : first].push_back(&job);
    }
  }

  void find_hosts() {
    Warnings left_to_the_cycle;
    pool_ = read_pool({snapshot_.machines, {}}, {policy_, now_, 1, left_to_the_cycle});
    std::vector<const Family*> headed_by(pool_.slots.size());
    for (const Family& family : pool_.families) headed_by[family.parent] = &family;
    for (SlotId slot = 0; slot < pool_.slots.size(); ++slot) {
      const Machine& machine = *pool_.slots[slot].machine;
      if (pool_.slots[slot].returns_to_parent() ||
          evaluator_.attribute(attr().dynamic_slot, machine.ad).is_true()) {
        continue;
      }
      DaemonHost::Offer offer{&machine.ad, std::nullopt, taints_of(machine)};
      if (const Family* family = headed_by[slot]) {
        offer.emptied.emplace(machine.ad, pool_.carvers[family->carver],
                              amounts_when_empty(pool_, *family));
      }
      host_of(machine).offers.push_back(std::move(offer));
    }
  }

  DaemonHost& host_of(const Machine& machine) {
    const Value host = evaluator_.attribute(attr().machine, machine.ad);
    const bool has_host = !text_of(host).empty();
    const std::string name(has_host ? text_of(host) : machine.name);
    const DaemonHost fresh{name, has_host ? attr().machine : attr().name};
    return hosts_.try_emplace(to_lower(name), fresh).first->second;
  }

  // The cycle warns of a machine or a template that is malformed.
  std::optional<std::vector<Taint>> taints_of(const Machine& machine) {
    try {
      return read_taints(machine.ad, evaluator_);
    } catch (const Error&) {
      return std::nullopt;
    }
  }

  std::optional<Wishes> wishes_of(const Job& job) {
    try {
      return read_wishes(job.ad, group_of_job(job.ad, policy_, evaluator_), policy_, evaluator_);
    } catch (const Error&) {
      return std::nullopt;
    }
  }

  Welcome welcome_at(const DaemonHost::Offer& offer, const Job& source, const Wishes& wishes) {
    const classad::Scope* machine = offer.ad;
    if (offer.emptied) machine = &*offer.emptied;
    if (!evaluator_.attribute(attr().requirements, source.ad, machine).is_true()) {
      return Welcome::loses_job;
    }
    if (!offer.taints) return Welcome::keeps_job;
    Welcome welcome = Welcome::gets_job;
    for (const Taint& taint : *offer.taints) {
      if (tolerates(wishes.tolerations, taint)) continue;
      if (taint.effect == Effect::no_execute) return Welcome::loses_job;
      if (taint.effect == Effect::no_schedule) welcome = Welcome::keeps_job;
    }
    return welcome;
  }

  void follow_template(const Job& source, DaemonCluster& cluster) {
    const std::optional<Wishes> wishes = wishes_of(source);
    if (!wishes) return;
    std::multimap<std::string, JobId> pinned;  // by host
    for (const Job* job : cluster.made[source.id.proc]) {
      pinned.emplace(to_lower(text_of(evaluator_.attribute(names_.machine, job->ad))), job->id);
    }
    bases_.clear();
    for (const auto& [key, host] : hosts_) {
      Welcome welcome = Welcome::loses_job;
      for (const DaemonHost::Offer& offer : host.offers) {
        if (welcome != Welcome::gets_job) {
          welcome = std::max(welcome, welcome_at(offer, source, *wishes));
        }
      }
      const bool has_job = welcome != Welcome::loses_job && pinned.erase(key) > 0;
      if (welcome == Welcome::gets_job && !has_job) create(source, host, cluster.next_proc++);
    }
    std::vector<std::pair<std::string, JobId>> unwelcome(pinned.begin(), pinned.end());
    std::sort(unwelcome.begin(), unwelcome.end());
    for (const auto& [host, id] : unwelcome) changes_.remove.push_back(id);
  }

  // What the jobs of a template share.
  const std::shared_ptr<const classad::Ad>& base_for(const Job& source, Name named_by) {
    std::shared_ptr<const classad::Ad>& base = bases_[named_by.key()];
    if (base) return base;
    const auto in = [](Name scope, Name name) {
      return Expr(classad::Select{Expr(classad::Reference{scope}), name});
    };
    const Expr pin(classad::Binary{classad::BinaryOperator::equal, in(Name("TARGET"), named_by),
                                   in(Name("MY"), names_.machine)});
    const Expr own(
        classad::Unary{classad::UnaryOperator::parentheses, *source.ad.find(attr().requirements)});
    classad::Ad ad(source.ad.by_key());
    ad.set(attr().requirements,
           Expr(classad::Binary{classad::BinaryOperator::logical_and, pin, own}));
    ad.set(names_.source, Expr(Value::integer(source.id.proc)));
    return base = std::make_shared<const classad::Ad>(std::move(ad));
  }

  void create(const Job& source, const DaemonHost& host, std::int64_t proc) {
    const JobId id{source.id.cluster, proc, source.id.schedd};
    std::vector<classad::Attribute> own{{attr().proc_id, Expr(Value::integer(proc))},
                                        {names_.machine, Expr(Value::string(host.name))}};
    if (source.ad.find(attr().global_job_id) != nullptr) {
      const std::string global = fmt::format("{}#{}#{}", id.schedd, id.text(), now_);
      own.push_back({attr().global_job_id, Expr(Value::string(global))});
    }
    changes_.create.push_back(
        {id, {base_for(source, host.named_by), std::move(own)}, source.origin});
  }

  DaemonChanges without_the_rest(const Job& source) {
    changes_.warnings.push_back(
        {source.origin.location(),
         fmt::format("job {}: this daemon template and later ones make no jobs, as templates times "
                     "hosts may be at most {}; remove some",
                     source.id.text(), kMostDaemonJobs)});
    return std::move(changes_);
  }

  static constexpr double kIdleStatus = 1;
  static constexpr double kRemovedStatus = 3;
  static constexpr double kCompletedStatus = 4;
  static constexpr std::int64_t kLastProc = std::int64_t{1} << 62;  // so that counting on is safe

  const Snapshot& snapshot_;
  const config::Policy& policy_;
  std::int64_t now_;
  classad::Evaluator evaluator_;
  DaemonNames names_;
  Pool pool_;
  std::map<JobId, DaemonCluster> clusters_;
  std::map<std::string, DaemonHost> hosts_;                            // by name in lower case
  std::map<std::uint32_t, std::shared_ptr<const classad::Ad>> bases_;  // of the current template
  DaemonChanges changes_;
};

}  // namespace

DaemonChanges plan_daemons(const Snapshot& snapshot, const config::Policy& policy,
                           std::int64_t now) {
  if (!Name::find("Daemon")) return {};  // No ad has it, so none need be looked at.
  return DaemonPlanner(snapshot, policy, now).run();
}

}  // namespace parley::negotiator
