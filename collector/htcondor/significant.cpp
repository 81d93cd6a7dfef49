#include "collector/htcondor/significant.h"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include <boost/container_hash/hash.hpp>
#include <fmt/format.h>

#include "classad/forms.h"
#include "classad/parse.h"
#include "classad/support/text.h"
#include "collector/htcondor/ads.h"
#include "config/placement.h"
#include "negotiator/match/ads.h"
#include "negotiator/placement/wishes.h"

namespace parley::htcondor {
namespace {

using classad::Expr;
using classad::Keyword;
using classad::Name;
using NameSet = std::unordered_set<Name, boost::hash<Name>>;

// What an expression of a slot reads.
struct Reads {
  std::vector<Name> of_job;
  std::vector<Name> of_either;  // of the job, unless the slot defines it
};

Keyword scope_of(const Expr& expr) {
  const auto* reference = classad::without_parentheses(expr).as<classad::Reference>();
  return reference != nullptr ? reference->name.keyword() : Keyword::none;
}

bool is_the_job(const Expr& expr) {
  return scope_of(expr) == Keyword::target || scope_of(expr) == Keyword::other;
}

std::optional<std::string_view> text_of_literal(const Expr& expr) {
  if (expr.literal() == nullptr || !expr.literal()->is(classad::Type::string)) return std::nullopt;
  return expr.literal()->as_string();
}

void note_reads(const Expr& expr, Reads& reads);

// TARGET["Name"] and eval("...") hide names in text.
void note_reads_in_text(const Expr& expr, Reads& reads) try {
  if (const auto* subscript = expr.as<classad::Subscript>()) {
    const auto name = text_of_literal(subscript->index);
    if (name && is_the_job(subscript->base)) reads.of_job.emplace_back(*name);
  } else if (const auto* call = expr.as<classad::Call>();
             call && equal_ignoring_case(call->name.text(), "eval") &&
             call->arguments.size() == 1) {
    if (const auto text = text_of_literal(call->arguments.front())) {
      note_reads(classad::parse_expression(*text, classad::Syntax::new_style), reads);
    }
  }
} catch (const Error&) {
  return;  // Its value is `error`, whatever the job.
}

void note_reads(const Expr& expr, Reads& reads) {
  if (const auto* reference = expr.as<classad::Reference>()) {
    if (reference->name.keyword() == Keyword::none) reads.of_either.push_back(reference->name);
  } else if (const auto* select = expr.as<classad::Select>(); select && is_the_job(select->base)) {
    reads.of_job.push_back(select->name);
  }
  note_reads_in_text(expr, reads);
  classad::for_each_child(expr, [&](const Expr& child) { note_reads(child, reads); });
}

// No job can have a name that is too long, and one machine's ad must not stop the cycle.
Name request_for(std::string_view resource) {
  const std::string name = fmt::format("Request{}", resource);
  return name.size() > classad::kLongestName ? Name() : Name(name);
}

// Any attribute of a slot may be read, since a job's Requirements can name it.
class SlotReader {
 public:
  SlotReader(std::span<const Expr> of_policy, NameSet& significant) : significant_(significant) {
    for (const Expr& expr : of_policy) note_reads(expr, policy_);
  }

  void read(const classad::Ad& slot) {
    const auto [open, added] = open_names_.try_emplace(slot.base());
    if (added) open->second = read_base(slot.base());
    add_undefined(open->second, slot);
    for (const classad::Attribute& attribute : slot.own()) {
      if (attribute.expr.literal() == nullptr) add_undefined(reads_of(attribute.expr), slot);
    }
    if (is_partitionable(slot)) add_requests(text_in(slot, names().machine_resources));
    any_images_ = any_images_ || slot.find(names().cached_images) != nullptr;
  }

  bool any_images() const { return any_images_; }

 private:
  // Returns the names that a slot of this base must define itself, or leave to the job.
  std::vector<Name> read_base(const classad::Ad* base) {
    significant_.insert(policy_.of_job.begin(), policy_.of_job.end());
    NameSet open(policy_.of_either.begin(), policy_.of_either.end());
    if (base == nullptr) return {open.begin(), open.end()};
    for (const classad::Attribute& attribute : base->own()) {
      if (attribute.expr.literal() != nullptr) continue;
      const std::vector<Name>& more = reads_of(attribute.expr);
      open.insert(more.begin(), more.end());
    }
    std::erase_if(open, [&](Name name) { return base->find(name) != nullptr; });
    return {open.begin(), open.end()};
  }

  const std::vector<Name>& reads_of(const Expr& expr) {
    const auto [known, added] = reads_.try_emplace(expr);
    if (added) {
      note_reads(expr, known->second);
      significant_.insert(known->second.of_job.begin(), known->second.of_job.end());
    }
    return known->second.of_either;
  }

  void add_undefined(std::span<const Name> read, const classad::Ad& slot) {
    for (const Name name : read) {
      if (slot.find(name) == nullptr) significant_.insert(name);
    }
  }

  void add_requests(std::string_view resources) {
    if (!resource_lists_.emplace(resources).second) return;
    for (const std::string_view resource : split_list(resources)) {
      significant_.insert(request_for(resource));
    }
  }

  NameSet& significant_;
  Reads policy_;
  std::unordered_map<Expr, Reads, boost::hash<Expr>> reads_;
  std::unordered_map<const classad::Ad*, std::vector<Name>> open_names_;  // by base
  std::unordered_set<std::string> resource_lists_;
  bool any_images_ = false;
};

// What the negotiator reads in a job by itself. It does without the ids, JobPrio and QDate, since a
// schedd sends its requests in order.
NameSet read_in_any_job(const config::Policy& policy) {
  const Names& n = names();
  NameSet read = {n.accounting_group,
                  n.concurrency_limits,
                  n.max_runtime,
                  n.nice_user,
                  n.owner,
                  n.rank,
                  n.request_cpus,
                  n.request_disk,
                  n.request_gpus,
                  n.request_memory,
                  n.requirements,
                  n.reservation,
                  n.user};
  const auto add = [&](Name name) { read.insert(name); };
  classad::for_each_reference(policy.slot_weight.value,
                              [&](Name resource) { add(request_for(resource.text())); });
  if (policy.job_constraint.value) classad::for_each_reference(*policy.job_constraint.value, add);
  for (const config::Profile& profile : policy.placement->profiles) {
    if (profile.queue_order) classad::for_each_reference(*profile.queue_order, add);
  }
  return read;
}

bool is_plain_name(std::string_view name) {
  const auto is_plain = [](char c) {
    return c == '_' || (c >= '0' && c <= '9') || (to_lower(c) >= 'a' && to_lower(c) <= 'z');
  };
  return !name.empty() && std::ranges::all_of(name, is_plain);
}

}  // namespace

std::string significant_attributes(std::span<const negotiator::Machine> machines,
                                   const config::Policy& policy) {
  NameSet significant = read_in_any_job(policy);
  const std::array of_policy = {policy.pre_job_rank.value, policy.post_job_rank.value,
                                policy.preemption_rank.value, policy.preemption_requirements.value};
  SlotReader reader(of_policy, significant);
  for (const negotiator::Machine& machine : machines) reader.read(machine.ad);
  for (const Name wish : negotiator::wish_attributes()) {
    if (reader.any_images() || !wish.text().ends_with("Image")) significant.insert(wish);
  }

  // The negotiator supplies these.
  for (const Name name : negotiator::Ads::added_names()) significant.erase(name);
  // The usual PREEMPT reads the claim's copy. A job's own would set each that ever ran apart.
  significant.erase(names().job_current_start_date);

  std::map<std::string, std::string_view> ordered;
  for (const Name name : significant) {
    if (is_plain_name(name.text())) ordered.emplace(to_lower(name.text()), name.text());
  }
  std::string list;
  for (const auto& [key, name] : ordered)
    list += fmt::format("{}{}", list.empty() ? "" : ",", name);
  return list;
}

}  // namespace parley::htcondor
