#include "collector/live/listing.h"

#include <algorithm>

#include <boost/unordered/unordered_flat_set.hpp>
#include <fmt/core.h>

#include "classad/forms.h"
#include "classad/parse.h"
#include "classad/support/text.h"
#include "collector/fields.h"
#include "collector/live/ads.h"
#include "collector/live/stocks.h"

namespace parley::live {
namespace {

using classad::Ad;
using classad::Name;

constexpr std::size_t kMostKindsOfJob = 64;

// `wanted`, and every name that the ad's attributes of those names lead to.
std::vector<Name> with_references(const Ad& ad, std::vector<Name> wanted) {
  boost::unordered_flat_set<Name> seen;
  std::erase_if(wanted, [&](Name name) { return !seen.insert(name).second; });
  for (std::size_t next = 0; next < wanted.size(); ++next) {
    const classad::Expr* expr = ad.find(wanted[next]);
    if (expr == nullptr || expr->literal() != nullptr) continue;
    for_each_reference(*expr, [&](Name name) {
      if (seen.insert(name).second) wanted.push_back(name);
    });
  }
  return wanted;
}

class Lister {
 public:
  explicit Lister(const Listing& listing)
      : constraint_(listing.constraint, listing.now), room_(listing.limit) {
    if (listing.attributes.empty()) return;
    wanted_.emplace();
    for (const std::string_view word : split_list(listing.attributes)) {
      if (const auto name = Name::find(word)) wanted_->push_back(*name);
    }
  }

  bool full() const { return room_ && *room_ <= 0; }

  void add(const Ad& ad) {
    if (full() || !constraint_.holds(ad)) return;
    text_.append(text_.size() > 1 ? ",\n" : "\n").append(protocol::to_json(shown_part(ad)));
    if (room_) --*room_;
    if (text_.size() <= kMostListingBytes) return;
    throw Refusal(Ground::too_large,
                  fmt::format("the list would pass {} MB; ask for fewer ads or attributes",
                              kMostListingBytes >> 20));
  }

  std::string finish() { return std::move(text_ += "\n]\n"); }

 private:
  std::vector<classad::Attribute> shown_part(const Ad& ad) const {
    if (!wanted_) return ad.by_key();
    std::vector<classad::Attribute> part;
    for (const Name name : with_references(ad, *wanted_)) {
      if (const classad::Expr* expr = ad.find(name)) part.push_back({name, *expr});
    }
    return part;
  }

  Constraint constraint_;
  std::optional<std::int64_t> room_;
  std::optional<std::vector<Name>> wanted_;
  std::string text_ = "[";
};

void add_wait_reason(Ad& job, const Reasons& reasons) {
  const negotiator::Waiting* waiting = reasons.of(job);
  if (waiting == nullptr) return;
  job.set(names().wait_reason, text(to_string(waiting->reason)));
  if (!waiting->subject.empty()) job.set(names().wait_subject, text(waiting->subject));
}

struct Resource {
  Name offered;
  Name requested;
};

const std::vector<Resource>& usual_resources() {
  static const std::vector<Resource> kResources = {{Name("Cpus"), Name("RequestCpus")},
                                                   {Name("Memory"), Name("RequestMemory")},
                                                   {Name("Disk"), Name("RequestDisk")}};
  return kResources;
}

}  // namespace

Constraint::Constraint(std::string_view source, std::int64_t now) : evaluator_(now) {
  if (trim(source).empty()) return;
  expr_ = classad::parse_expression(source, classad::Syntax::old_style, {"constraint", 1, 1});
}

bool Constraint::holds(const Ad& ad) {
  if (!expr_) return true;
  const bool result = evaluator_.evaluate(*expr_, ad).is_true();
  if (evaluator_.aborted() == classad::Abort::too_much_work) {
    throw Error("the constraint takes too much work to evaluate; simplify it");
  }
  return result;
}

std::string list_jobs(std::vector<Ad> jobs, const Caller& caller, const Listing& listing,
                      const Reasons& reasons) {
  Lister lister(listing);
  for (Ad& each : jobs) {
    if (lister.full()) break;
    Ad job = std::move(each);
    if (!caller.may_act_for(std::string(text_in(job, names().owner)))) {
      job.erase(names().environment);
      job.erase(names().env);
    }
    add_wait_reason(job, reasons);
    lister.add(job);
  }
  return lister.finish();
}

std::string list_slots(const std::vector<SlotView>& slots, const Listing& listing) {
  StockWriter stocks(listing.now);
  for (const SlotView& slot : slots) stocks.prepare(slot);
  Lister lister(listing);
  classad::Evaluator evaluator(listing.now);
  for (const SlotView& slot : slots) {
    if (lister.full()) break;
    std::vector<Ad> ads = slot_ads(slot, Audience::people, evaluator);
    stocks.write(slot, ads.front());
    for (const Ad& ad : ads) lister.add(ad);
  }
  return lister.finish();
}

void FitSearch::add(const Ad& job, const Ad& sample) {
  const auto is_alike = [&](const Kind& kind) { return agree_on(kind.job, job, kind.read); };
  if (const auto kind = std::ranges::find_if(kinds_, is_alike); kind != kinds_.end()) {
    ++kind->jobs;
  } else if (kinds_.size() < kMostKindsOfJob) {
    std::vector<Name> read = with_references(sample, {names().requirements});
    for (const Resource& resource : usual_resources()) read.push_back(resource.requested);
    kinds_.push_back({job, with_references(job, std::move(read))});
  }
}

void FitSearch::try_machine(const Ad& machine) {
  for (Kind& kind : kinds_) kind.fits = kind.fits || fits(kind.job, machine);
}

bool FitSearch::all_fit() const { return std::ranges::all_of(kinds_, &Kind::fits); }

bool FitSearch::fits(const Ad& job, const Ad& machine) {
  if (!evaluator_.attribute(names().requirements, job, &machine).is_true() ||
      !evaluator_.attribute(names().requirements, machine, &job).is_true()) {
    return false;
  }
  const auto is_enough = [&](const Resource& resource) {
    return evaluator_.attribute(resource.requested, job, &machine).number().value_or(0) <=
           evaluator_.attribute(resource.offered, machine).number().value_or(0);
  };
  return !is_partitionable(machine, evaluator_) ||
         std::ranges::all_of(usual_resources(), is_enough);
}

std::vector<std::string> FitSearch::warnings() const {
  const Kind* first = nullptr;
  std::int64_t jobs = 0;
  for (const Kind& kind : kinds_) {
    if (kind.fits) continue;
    if (first == nullptr) first = &kind;
    jobs += kind.jobs;
  }
  if (first == nullptr) return {};
  const JobKey key{integer_in(first->job, names().cluster_id),
                   integer_in(first->job, names().proc_id)};
  return {
      fmt::format("job {0} {1} no machine in the pool, even an empty one, and will wait; "
                  "'parley why {0}' says what would fit",
                  key.text(), jobs > 1 ? fmt::format("and {} more fit", jobs - 1) : "fits")};
}

}  // namespace parley::live
