#include "config/submit/cluster.h"

#include <algorithm>

#include <fmt/format.h>

#include "classad/support/text.h"
#include "config/submit/limits.h"

namespace parley::submit {

using classad::Ad;
using classad::Attribute;

namespace {

bool differs_from(const Ad& base, const Attribute& attribute) {
  const classad::Expr* shared = base.find(attribute.name);
  return shared == nullptr || *shared != attribute.expr;
}

}  // namespace

Cluster::Cluster(const Context& context, const SubmitterHost& host, Macros& macros,
                 Warnings& warnings)
    : macros_(&macros), draft_(context, host, macros, warnings) {
  for (const Rule& rule : process_rules()) add_step(Stage::command, rule.apply);
  for (const Rule& rule : booking_rules()) add_step(Stage::command, rule.apply);
  for (const Rule& rule : scheduling_rules()) add_step(Stage::command, rule.apply);
  for (const Rule& rule : request_rules()) add_step(Stage::request, rule.apply);
  add_step(Stage::requirements, [this](Draft&) { apply_requirements(); });
  for (const Rule& rule : placement_rules()) add_step(Stage::placement, rule.apply);
}

void Cluster::notice(std::string_view name, const Location& where) {
  if (!noticed_.insert(to_lower(name)).second) return;
  if (noticed_.size() > kMostNames) {
    throw Error(where, fmt::format("over {} names are assigned; list what varies in a queue "
                                   "statement",
                                   kMostNames));
  }
  add_step(Stage::attribute, attribute_rule(name));
  add_step(Stage::command, listed_rule(name));
  add_step(Stage::request, resource_rule(name));
}

void Cluster::add_step(Stage stage, NamedRule rule) {
  if (!rule) return;
  const auto place = std::ranges::upper_bound(steps_, stage, {}, &Step::stage);
  steps_.insert(place, {stage, std::move(rule)});
}

void Cluster::add_jobs(const Queue& queue) {
  if (queue.count == 0 || queue.items.empty()) return;
  const std::size_t most = draft_.context().most_jobs;
  if (queue.count > (most - jobs_.size()) / queue.items.size()) {
    throw Error(queue.where, fmt::format("this makes over {} jobs, the most for one submission; "
                                         "submit them in parts",
                                         most));
  }
  for (const std::string& name : queue.variables) notice(name, queue.where);
  macros_->set_variables(queue.variables, queue.where);
  const std::size_t first = jobs_.size();
  for (const Item& item : queue.items) {
    macros_->set_values(split_item(item.text, queue.variables.size()));
    for (std::size_t step = 0; step < queue.count; ++step) {
      macros_->set_position({jobs_.size(), item.row, step});
      draft_.begin_job(queue.where);
      if (jobs_.size() == first) {
        run_all_steps();
        compare_with_base();
      } else {
        for (Step* varying : varying_) run(*varying);
      }
      jobs_.push_back(current_job());
    }
  }
  macros_->set_variables({}, {});
}

void Cluster::run(Step& step) {
  step.made.clear();
  draft_.write_to(step.made);
  step.rule(draft_);
  if (step.stage == Stage::attribute) return;
  std::erase_if(step.made,
                [&](const Attribute& made) { return forced_.find(made.name) != nullptr; });
}

void Cluster::apply_requirements() {
  std::vector<Attribute> requests;
  for (const Step& step : steps_) {
    if (step.stage != Stage::attribute && step.stage != Stage::request) continue;
    for (const Attribute& made : step.made) {
      if (is_request(made.name.text())) requests.push_back(made);
    }
  }
  set_requirements(draft_, requests);
}

void Cluster::run_first(Step& step) {
  const std::size_t variations = draft_.variations();
  run(step);
  step.varies = draft_.variations() != variations;
}

void Cluster::run_all_steps() {
  std::vector<Attribute> forced;
  bool requests_vary = false;
  auto step = steps_.begin();
  for (; step->stage == Stage::attribute; ++step) {
    run_first(*step);
    for (const Attribute& made : step->made) {
      forced.push_back(made);
      requests_vary = requests_vary || (step->varies && is_request(made.name.text()));
    }
  }
  forced_ = Ad(std::move(forced));
  for (; step != steps_.end(); ++step) {
    run_first(*step);
    requests_vary = requests_vary || (step->varies && step->stage == Stage::request);
  }
  if (requests_vary) std::ranges::find(steps_, Stage::requirements, &Step::stage)->varies = true;

  varying_.clear();
  for (Step& each : steps_) {
    if (each.varies) varying_.push_back(&each);
  }
}

void Cluster::compare_with_base() {
  std::vector<Attribute> fixed;
  for (const Step& step : steps_) {
    if (!step.varies) fixed.insert(fixed.end(), step.made.begin(), step.made.end());
  }
  if (!base_) {
    std::vector<Attribute> all = fixed;
    for (const Step* step : varying_) all.insert(all.end(), step->made.begin(), step->made.end());
    base_ = std::make_shared<const Ad>(std::move(all));
  }
  const Ad settled(std::move(fixed));
  fixed_changes_.clear();
  for (const Attribute& attribute : settled.own()) {
    if (differs_from(*base_, attribute)) fixed_changes_.push_back(attribute);
  }
  unsettled_.clear();
  for (const Attribute& attribute : base_->own()) {
    if (settled.find(attribute.name) == nullptr) unsettled_.push_back(attribute.name);
  }
}

Ad Cluster::current_job() {
  static const classad::Name kProcId("ProcId");
  changes_ = fixed_changes_;
  changes_.push_back({kProcId, classad::Expr(classad::Value::integer(std::ssize(jobs_)))});
  for (const Step* step : varying_) {
    changes_.insert(changes_.end(), step->made.begin(), step->made.end());
  }
  const auto key_of = [](const Attribute& attribute) { return attribute.name.key(); };
  std::ranges::sort(changes_, {}, key_of);
  // An ad cannot lack what its base has, but it can leave it undefined.
  const std::ptrdiff_t made = std::ssize(changes_);
  for (const classad::Name name : unsettled_) {
    if (!std::ranges::binary_search(changes_.begin(), changes_.begin() + made, name.key(), {},
                                    key_of)) {
      changes_.push_back({name, classad::Expr()});
    }
  }
  std::erase_if(changes_, [&](const Attribute& change) { return !differs_from(*base_, change); });
  draft_.spend(changes_.size() * kBytesPerAttribute);
  return {base_,
          {std::make_move_iterator(changes_.begin()), std::make_move_iterator(changes_.end())}};
}

}  // namespace parley::submit
