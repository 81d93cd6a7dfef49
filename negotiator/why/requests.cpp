#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "classad/forms.h"
#include "classad/parse.h"
#include "classad/support/text.h"
#include "classad/unparse.h"
#include "negotiator/pool/attributes.h"
#include "negotiator/pool/read_slots.h"
#include "negotiator/why/advice.h"

namespace parley::negotiator::why {
namespace {

using classad::Name;

constexpr std::size_t kMostTrials = 4;
// A job that only has to wait is not helped by a request far below its own.
constexpr double kLeastKeptToStartNow = 0.25;

// The smaller requests that one machine calls for.
struct Cut {
  struct Part {
    Name request;
    double from = 0;
    double to = 0;
  };

  std::vector<Part> parts;
  StateId state = kNone;

  double loss() const {
    double sum = 0;
    for (const Part& part : parts) sum += 1 - part.to / part.from;
    return sum;
  }
  bool keeps(double share) const {
    return std::ranges::all_of(parts,
                               [&](const Part& part) { return part.to >= share * part.from; });
  }
  classad::Ad applied_to(classad::Ad job) const {
    for (const Part& part : parts) job.set(part.request, amount_literal(part.to));
    return job;
  }
  std::string text(double Part::*figure) const {
    std::vector<std::string> settings;
    settings.reserve(parts.size());
    for (const Part& part : parts) {
      settings.push_back(fmt::format("{} = {}", part.request.text(),
                                     classad::unparse(amount_literal(part.*figure))));
    }
    return fmt::format("{}", fmt::join(settings, ", "));
  }
};

class Cutter {
 public:
  explicit Cutter(Trial& trial) : scene_(trial.scene()), job_(trial.job().ad) {
    std::vector<Name> resources = scene_.pool().resources;
    std::ranges::copy(usual_resources(), std::back_inserter(resources));
    for (const Name resource : resources) {
      const auto request = Name::find(fmt::format("Request{}", resource.text()));
      if (request && job_.find(*request) != nullptr) requests_.emplace_back(resource, *request);
    }
  }

  // Down to what the machine has, and to what its clauses or the job's allow.
  Cut cut_for(StateId state) {
    Matching& matching = scene_.matching();
    Cut cut{.state = state};
    for (const auto& [resource, request] : requests_) {
      const auto has = scene_.evaluator().attribute(resource, matching.states.ad(state)).number();
      if (has) lower(cut, request, *has);
    }
    for (const Conjunction* clauses : {&matching.clauses.of_job(Trial::kShape),
                                       &matching.clauses.of_slot(matching.states.slot_of(state))}) {
      for (const Clause* clause : *clauses) {
        const std::optional<Denial> denial = matching.clauses.test(*clause, Trial::kShape, state);
        if (denial && denial->comparison != nullptr) heed(*denial->comparison, cut);
      }
    }
    return cut;
  }

  // A quick test that spares most trials.
  bool is_promising(const Cut& cut) {
    const classad::Ad job = cut.applied_to(job_);
    const classad::Scope& machine = scene_.matching().states.ad(cut.state);
    return scene_.evaluator().attribute(attr().requirements, job, &machine).is_true() &&
           scene_.evaluator().attribute(attr().requirements, machine, &job).is_true();
  }

 private:
  void heed(const Comparison& comparison, Cut& cut) {
    const auto [known, added] = bounds_.try_emplace(comparison.bound);
    if (added) known->second = plain_name(clause_from(comparison.bound->text));
    if (comparison.sign < 0 || !known->second || !is_request(*known->second)) return;
    const double most = scene_.matching().memo.get(*comparison.measure, Trial::kShape, cut.state);
    lower(cut, *known->second, comparison.strict ? std::ceil(most) - 1 : most);
  }

  void lower(Cut& cut, Name request, double most) {
    const classad::Scope& machine = scene_.matching().states.ad(cut.state);
    const double asked = scene_.evaluator().attribute(request, job_, &machine).number().value_or(0);
    if (most <= 0 || asked <= most) return;
    const auto part = std::ranges::find(cut.parts, request, &Cut::Part::request);
    if (part == cut.parts.end()) return cut.parts.push_back({request, asked, most});
    part->to = std::min(part->to, most);
  }

  Scene& scene_;
  const classad::Ad& job_;
  std::vector<std::pair<Name, Name>> requests_;  // each after its resource
  std::map<const Formula*, std::optional<Name>> bounds_;
};

}  // namespace

bool is_request(Name name) { return starts_with_ignoring_case(name.text(), "Request"); }

std::optional<Name> plain_name(const classad::Expr& expr) {
  const classad::Expr& bare = classad::without_parentheses(expr);
  if (const auto* reference = bare.as<classad::Reference>()) return reference->name;
  const auto* select = bare.as<classad::Select>();
  if (select == nullptr || select->base.form() != classad::Form::reference) return std::nullopt;
  return select->name;
}

classad::Expr clause_from(const std::string& text) {
  return classad::parse_expression(text, classad::Syntax::new_style);
}

Suggestion tried(const Inquiry& inquiry, const JobId& id, classad::Ad ad, Suggestion suggestion) {
  Trial trial(inquiry, {id, std::move(ad)});
  Scene& scene = trial.scene();
  const auto fits = [&](StateId state) { return scene.fit(Trial::kShape, state).has_value(); };
  suggestion.machines = std::ranges::count_if(scene.empty_machines(), fits);
  suggestion.free_machines = std::ranges::count_if(scene.free_machines(), fits);
  return suggestion;
}

std::optional<Suggestion> nearest_request(const Inquiry& inquiry, Trial& trial, bool now) {
  Cutter cutter(trial);
  std::vector<Cut> cuts;
  for (const StateId state : now ? trial.scene().free_machines() : trial.scene().empty_machines()) {
    Cut cut = cutter.cut_for(state);
    if (!cut.parts.empty() && (!now || cut.keeps(kLeastKeptToStartNow)))
      cuts.push_back(std::move(cut));
  }
  std::ranges::stable_sort(cuts, {}, &Cut::loss);

  std::vector<std::string> failed;
  for (const Cut& cut : cuts) {
    if (!cutter.is_promising(cut)) continue;
    const std::string to = cut.text(&Cut::Part::to);
    if (std::ranges::count(failed, to) > 0) continue;
    Suggestion suggestion = tried(inquiry, trial.job().id, cut.applied_to(trial.job().ad),
                                  {Suggestion::Kind::request, cut.text(&Cut::Part::from), to});
    if ((now ? suggestion.free_machines : suggestion.machines) > 0) return suggestion;
    failed.push_back(to);
    if (failed.size() == kMostTrials) break;
  }
  return std::nullopt;
}

}  // namespace parley::negotiator::why
