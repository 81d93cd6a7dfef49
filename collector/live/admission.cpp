#include "collector/live/admission.h"

#include <algorithm>
#include <map>

#include <boost/unordered/unordered_flat_set.hpp>
#include <fmt/core.h>

#include "classad/support/text.h"
#include "collector/live/ads.h"
#include "collector/live/storable.h"
#include "config/groups.h"
#include "negotiator/placement/images.h"
#include "negotiator/placement/taints.h"
#include "negotiator/placement/wish_checker.h"
#include "negotiator/pool/attributes.h"
#include "negotiator/pool/terms.h"

namespace parley::live {
namespace {

using classad::Ad;
using classad::Name;
using NameSet = boost::unordered_flat_set<Name>;

NameSet name_set(std::string_view list) {
  NameSet set;
  for (const std::string_view name : split_list(list)) set.emplace(name);
  return set;
}

bool is_never_given(Name name) {
  static const NameSet kNames = name_set(
      "DaemonMachine DaemonTemplate HeldByAdmin LastVacateTime VacateReason "
      "CompletionDate ExitBySignal ExitCode ExitSignal JobCurrentStartDate JobStartDate "
      "LastRemoteHost MemoryUsage RemoteHost RemoteSysCpu RemoteUserCpu RemoteWallClockTime "
      "RemoveReason SubmitterAutoregroup SubmitterGroup SubmitterGroupQuota "
      "SubmitterGroupResourcesInUse SubmitterNegotiatingGroup SubmitterUserPrio "
      "SubmitterUserResourcesInUse");
  return kNames.contains(name);
}

bool is_settled_at_submission(Name name) {
  static const NameSet kNames = name_set(
      "AccountingGroup AcctGroup AcctGroupUser ClusterId EnteredCurrentStatus GlobalJobId "
      "JobStatus MyType NumJobStarts Owner ProcId QDate User");
  return kNames.contains(name);
}

Name priority_class_name() {
  static const Name kName("PriorityClass");
  return kName;
}

// An expression could give another class later.
void check_fixed_class(const Ad& job) {
  const classad::Expr* given = job.find(priority_class_name());
  if (given == nullptr || given->literal() != nullptr) return;
  throw Error("PriorityClass must be a plain string; use priority_class = NAME");
}

// The parts of an AccountingGroup. The group may be empty.
struct Account {
  std::string group;
  std::string user;
};

class Admission {
 public:
  Admission(const Caller& caller, std::int64_t cluster, const Settings& settings,
            const reservations::Plans& plans, std::int64_t now)
      : caller_(caller), cluster_(cluster), settings_(settings), plans_(plans), now_(now) {}

  Admitted run(const std::vector<Ad>& jobs) {
    const Ad& first = jobs.front();
    const std::string_view named = text_in(first, names().owner);
    result_.owner = caller_.roles.admin && !named.empty() ? named : caller_.user;
    check_user_name(result_.owner);
    Ad base = first.base() != nullptr ? *first.base() : Ad();
    check_own_attributes(base);
    settle_base(base, first);
    result_.base = std::make_shared<Ad>(std::move(base));

    result_.jobs.reserve(jobs.size());
    negotiator::WishChecker wishes(&settings_.policy, now_);
    for (const Ad& job : jobs) {
      const JobKey key{cluster_, std::ssize(result_.jobs)};
      result_.jobs.push_back({key, settled_job(job, key)});
      check_fixed_class(job);
      check_daemon(job);
      check_max_runtime(result_.jobs.back().ad, now_);
      wishes.check(result_.jobs.back().ad);
    }
    if (defines(first, names().job_lease_duration)) {
      result_.warnings.push_back(fmt::format(
          "JobLeaseDuration is ignored; every lease in this pool is {} seconds", settings_.lease));
    }
    return std::move(result_);
  }

 private:
  static void check_own_attributes(const Ad& ad) {
    check_storable(ad);
    if (ad.find(negotiator::attr().nice_user) != nullptr) {
      throw Error("NiceUser would change who is charged; use the command nice_user = true");
    }
    for (const classad::Attribute& given : ad.own()) {
      if (!is_never_given(given.name)) continue;
      throw Refusal(Ground::forbidden,
                    fmt::format("only the server sets {}; leave it out", given.name.text()));
    }
  }

  // Daemon jobs pass cordons and drains, and grow with the pool.
  void check_daemon(const Ad& job) const {
    if (!defines(job, names().daemon) || *job.find(names().daemon) == truth(false)) return;
    if (*job.find(names().daemon) != truth(true)) {
      throw Error("Daemon must be a plain true or false; use daemon = true");
    }
    if (caller_.roles.admin) return;
    throw Refusal(Ground::forbidden,
                  "only an admin may submit daemon jobs; for at most one job on each machine, use "
                  "anti_affinity = Machine");
  }

  // The base is made true of the first job, so most jobs need no word of their own on these.
  void settle_base(Ad& base, const Ad& first) {
    const Names& n = names();
    base.erase(n.global_job_id);
    base.erase(n.proc_id);
    base.set(n.my_type, text("Job"));
    base.set(n.cluster_id, integer(cluster_));
    base.set(n.owner, text(result_.owner));
    base.set(n.user, text(result_.owner + "@" + settings_.policy.uid_domain.value));
    base.set(n.q_date, integer(now_));
    base.set(n.entered_current_status, integer(now_));
    base.set(n.num_job_starts, integer(0));
    base.set(n.job_status, status_of(first));
    for (const auto& [name, value] : accounting_of(first)) {
      value == classad::Expr() ? base.erase(name) : base.set(name, value);
    }
  }

  Ad settled_job(const Ad& job, JobKey key) {
    const Names& n = names();
    check_own_attributes(job);
    for (const Name name : {n.owner, n.user, n.cluster_id}) {
      expect(job, name, *result_.base->find(name));
    }
    // A base made from the first job has ProcId 0.
    if (job.base() == nullptr || job.find(n.proc_id) != job.base()->find(n.proc_id)) {
      expect(job, n.proc_id, integer(key.proc));
    }

    std::vector<classad::Attribute> own;
    own.reserve(job.own().size() + 2);
    for (const classad::Attribute& given : job.own()) {
      if (!is_settled_at_submission(given.name)) own.push_back(given);
    }
    own.push_back({n.proc_id, integer(key.proc)});
    own.push_back({n.global_job_id, text(global_job_id(settings_.schedd, key, now_))});
    const auto add_if_other = [&](Name name, const classad::Expr& value) {
      const classad::Expr* shared = result_.base->find(name);
      if (value != (shared != nullptr ? *shared : classad::Expr())) own.push_back({name, value});
    };
    add_if_other(n.job_status, status_of(job));
    for (const auto& [name, value] : accounting_of(job)) add_if_other(name, value);
    return {result_.base, std::move(own)};
  }

  void expect(const Ad& job, Name name, const classad::Expr& value) const {
    if (!defines(job, name) || *job.find(name) == value) return;
    if (name != names().owner && name != names().user) {
      throw Error(fmt::format("only the server sets {}; leave it out", name.text()));
    }
    throw Refusal(Ground::forbidden, fmt::format("these jobs' {} can only be \"{}\"; leave it out",
                                                 name.text(), value.literal()->as_string()));
  }

  static classad::Expr status_of(const Ad& job) {
    classad::Expr idle = integer(static_cast<int>(JobStatus::idle));
    if (!defines(job, names().job_status)) return idle;
    const classad::Expr& given = *job.find(names().job_status);
    if (given == idle || given == integer(static_cast<int>(JobStatus::held))) return given;
    throw Error("a new job's JobStatus is 1 (idle) or 5 (held)");
  }

  const std::vector<classad::Attribute>& accounting_of(const Ad& job) {
    const Names& n = names();
    std::string_view given = text_in(job, n.accounting_group);
    if (given.empty() && defines(job, n.accounting_group) &&
        *job.find(n.accounting_group) != text("")) {
      throw Refusal(Ground::forbidden,
                    "AccountingGroup must be a plain string; use accounting_group = NAME");
    }
    // A booking serves only jobs of its group, which its owner need not repeat.
    const reservations::Reservation* booking = plans_.find(text_in(job, n.reservation));
    if (given.empty() && booking != nullptr && booking->owner == result_.owner)
      given = booking->group;
    if (const auto known = accounts_.find(given); known != accounts_.end()) return known->second;

    const auto [group, user] = checked_account(given);
    const std::string name = group.empty() ? user : group + "." + user;
    check_may_use_group(caller_, result_.owner, settings_.policy.group_of(name), settings_);
    const bool plain = name == result_.owner;
    return accounts_[std::string(given)] = {
               {n.accounting_group, plain ? classad::Expr() : text(name)},
               {n.acct_group, group.empty() ? classad::Expr() : text(group)},
               {n.acct_group_user, plain ? classad::Expr() : text(user)}};
  }

  Account checked_account(std::string_view given) {
    const std::string& owner = result_.owner;
    if (given.empty() || given == owner) return {"", owner};
    if (given.ends_with("." + owner)) {
      return {spelling_of(given.substr(0, given.size() - owner.size() - 1)), owner};
    }
    if (const auto group = config::find_group(settings_.policy.groups, given)) {
      return {settings_.policy.groups[*group].name, owner};
    }
    if (!caller_.roles.admin) {
      throw Refusal(Ground::forbidden,
                    fmt::format("{} cannot be charged as \"{}\"; give only accounting_group, and "
                                "leave out accounting_group_user",
                                owner, given));
    }
    check_user_name(given);
    const std::size_t end = end_of_group(given);
    if (end == std::string_view::npos) return {"", std::string(given)};
    return {spelling_of(given.substr(0, end)), std::string(given.substr(end + 1))};
  }

  // The user's name may have dots too, as in physics.ana.li.
  std::size_t end_of_group(std::string_view account) const {
    const config::GroupId group = settings_.policy.group_of(account);
    return group == config::kRootGroup ? account.rfind('.')
                                       : settings_.policy.groups[group].name.size();
  }

  // Any other spelling would be a new submitter, with a fresh priority.
  std::string spelling_of(std::string_view group) {
    const config::Policy& policy = settings_.policy;
    if (const auto id = config::find_group(policy.groups, group)) return policy.groups[*id].name;
    const std::string& nice = policy.nice_user_group.value;
    if (equal_ignoring_case(group, nice)) return nice;
    if (policy.groups.size() == 1) {
      result_.warnings.push_back(
          fmt::format("this pool has no groups, so the accounting group {} is ignored", group));
      return "";
    }
    std::vector<std::string_view> known;
    for (const config::Group& one : std::span(policy.groups).subspan(1)) known.push_back(one.name);
    const auto meant = nearest(group, known);
    throw Error(fmt::format(
        "there is no accounting group {}; {}", group,
        meant ? fmt::format("did you mean {}?", *meant) : "'parley quotas' lists the groups"));
  }

  const Caller& caller_;
  std::int64_t cluster_;
  const Settings& settings_;
  const reservations::Plans& plans_;
  std::int64_t now_;
  Admitted result_;
  std::map<std::string, std::vector<classad::Attribute>, std::less<>> accounts_;
};

}  // namespace

Admitted admit(const Caller& caller, std::int64_t cluster, const std::vector<Ad>& jobs,
               const Settings& settings, const reservations::Plans& plans, std::int64_t now) {
  if (jobs.empty()) throw Error("a submission needs at least one job");
  if (std::ssize(jobs) > settings.most_jobs_per_submission) {
    throw Refusal(Ground::too_large,
                  fmt::format("{} jobs are more than MAX_JOBS_PER_SUBMISSION, which is {}; submit "
                              "them in parts",
                              jobs.size(), settings.most_jobs_per_submission));
  }
  return Admission(caller, cluster, settings, plans, now).run(jobs);
}

void check_may_use_group(const Caller& caller, const std::string& user, config::GroupId group,
                         const Settings& settings) {
  if (caller.roles.admin || settings.may_use(group, user)) return;
  throw Refusal(Ground::forbidden,
                fmt::format("{} may not use the group {}; ask an admin, who sets GROUP_USERS_*",
                            user, settings.policy.groups[group].name));
}

void check_edit(const Caller& caller, const Ad& changes) {
  if (changes.own().empty()) throw Error("an edit needs an attribute to set");
  check_storable(changes);
  if (changes.find(priority_class_name()) != nullptr && !caller.roles.admin) {
    throw Refusal(Ground::forbidden,
                  "PriorityClass is fixed at submission; submit the job again, or ask an admin");
  }
  check_fixed_class(changes);
  for (const classad::Attribute& change : changes.own()) {
    if (change.name == Name("Args") || change.name == Name("Arguments")) {
      throw Error("a job's arguments are its list Argv; set that, as in Argv={\"one\", \"two\"}");
    }
    // NiceUser would change who is charged.
    const bool settled = is_settled_at_submission(change.name) || change.name == Name("NiceUser") ||
                         change.name == names().daemon;
    if (!is_never_given(change.name) && !settled) continue;
    throw Refusal(Ground::forbidden,
                  fmt::format("{} is protected, and cannot be edited", change.name.text()));
  }
}

// One that promises nothing would cost the job its backfill, and never stop it.
void check_max_runtime(const Ad& job, std::int64_t now) {
  if (!defines(job, names().max_runtime)) return;
  if (negotiator::declared_runtime(classad::Evaluator(now).attribute(names().max_runtime, job)))
    return;
  throw Error("MaxRuntime must be a number of seconds above 0, such as 7200, or undefined");
}

void check_edited_jobs(std::span<const JobRecord> jobs, const Settings& settings,
                       std::int64_t now) {
  negotiator::WishChecker wishes(&settings.policy, now);
  for (const JobRecord& job : jobs) wishes.check(job.ad);
}

void check_machine_placement(const Ad& machine, std::int64_t now) {
  try {
    classad::Evaluator evaluator(now);
    negotiator::read_taints(machine, evaluator);
    negotiator::read_cached_images(machine, evaluator);
  } catch (const Error& error) {
    throw Error(fmt::format("slot {}: {}", text_in(machine, names().name), error.what()));
  }
}

std::string global_job_id(std::string_view schedd, JobKey job, std::int64_t now) {
  return fmt::format("{}#{}.{}#{}", schedd, job.cluster, job.proc, now);
}

std::string submitter_of(const Ad& job) {
  const std::string_view user = text_in(job, names().user);
  const std::string_view account = text_in(job, names().accounting_group);
  if (account.empty()) return std::string(user);
  return std::string(account).append(user.substr(user.rfind('@')));
}

void check_user_name(std::string_view name) {
  constexpr std::size_t kLongest = 256;
  const auto is_odd = [](unsigned char c) { return c <= ' ' || c == '@' || c == ',' || c == 0x7f; };
  if (name.empty() || name.size() > kLongest || std::ranges::any_of(name, is_odd)) {
    throw Error(fmt::format("\"{}\" is no user's name; give one word, without a domain",
                            name.substr(0, kLongest)));
  }
}

}  // namespace parley::live
