#include "collector/ad_store.h"

#include <algorithm>

#include <boost/unordered/unordered_flat_set.hpp>
#include <fmt/core.h>

#include "classad/support/parallel.h"
#include "classad/support/text.h"
#include "classad/unparse.h"
#include "collector/literals.h"
#include "collector/misquotes.h"
#include "negotiator/placement/daemons.h"
#include "negotiator/pool/attributes.h"
#include "negotiator/pool/prefetch.h"

namespace parley::collector {
namespace {

using classad::Ad;
using classad::Value;
using negotiator::attr;
using negotiator::Job;
using negotiator::Machine;

constexpr std::size_t kAdsPerThread = 4096;

struct MachineAds {
  using Record = Machine;
  static constexpr std::string_view kType = "Machine";

  static bool is_type(std::string_view type) {
    return equal_ignoring_case(type, kType) || equal_ignoring_case(type, "Slot");
  }
  static bool identify(Machine& machine) {
    machine.name = text_in(machine.ad, attr().name);
    return !machine.name.empty();
  }
  static std::string why_unidentified(const Machine& machine) {
    const std::string_view host = text_in(machine.ad, attr().machine);
    return fmt::format("this slot{}{} has no Name that is a string", host.empty() ? "" : " of ",
                       host);
  }
  static TypedAttributes typed_attributes() { return typed_slot_attributes(); }
  static std::string_view identity(const Machine& machine) { return machine.name; }
  static std::string label(const Machine& machine) { return "slot " + machine.name; }
};

struct JobAds {
  using Record = Job;
  static constexpr std::string_view kType = "Job";

  static bool is_type(std::string_view type) { return equal_ignoring_case(type, kType); }
  // The schedd's name stays where it is, among the ad's attributes, however the ad moves.
  static bool identify(Job& job) {
    const Value& cluster = literal_in(job.ad, attr().cluster_id);
    const Value& proc = literal_in(job.ad, attr().proc_id);
    if (!cluster.is(classad::Type::integer) || !proc.is(classad::Type::integer)) return false;
    const std::string_view global_id = text_in(job.ad, attr().global_job_id);
    job.id = {cluster.as_integer(), proc.as_integer(), global_id.substr(0, global_id.find('#'))};
    return job.id.proc >= 0;
  }
  static std::string why_unidentified(const Job&) {
    return "this job has no ClusterId and ProcId that are whole numbers";
  }
  static TypedAttributes typed_attributes() { return typed_job_attributes(); }
  static auto identity(const Job& job) {
    return std::tie(job.id.cluster, job.id.proc, job.id.schedd);
  }
  static std::string label(const Job& job) { return "job " + job.id.text(); }
};

// Falls back on the ads' text, so that their order in the files decides nothing.
bool is_newer(const Ad& a, const Ad& b) {
  const auto written_at = [](const Ad& ad) {
    return std::pair(literal_in(ad, attr().last_heard_from).number(),
                     literal_in(ad, attr().server_time).number());
  };
  if (written_at(a) != written_at(b)) return written_at(a) > written_at(b);
  return classad::unparse(Value::ad(a)) > classad::unparse(Value::ad(b));
}

// Turns the files of one kind of ad into records.
template <typename Kind>
class Intake {
 public:
  using Record = typename Kind::Record;

  Intake(unsigned threads, Warnings& warnings) : threads_(threads), warnings_(warnings) {}

  std::vector<Record> take(std::vector<classad::AdFile>& files, std::deque<std::string>& names) && {
    for (classad::AdFile& file : files) add(file, names.emplace_back(file.name));
    drop_repeats();
    std::size_t kept = 0;
    for (std::size_t place = 0; place < records_.size(); ++place) {
      if (marks_[place].fate != Fate::kept) continue;
      if (kept != place) records_[kept] = std::move(records_[place]);
      ++kept;
    }
    records_.resize(kept);
    return std::move(records_);
  }

 private:
  enum class Fate { kept, other_type, unidentified, repeated };
  struct Mark {
    Fate fate = Fate::kept;
    bool misquoted = false;
    std::size_t hash = 0;
  };

  static Mark examine(Record& record) {
    const std::string_view type = text_in(record.ad, attr().my_type);
    if (!type.empty() && !Kind::is_type(type)) return {Fate::other_type};
    if (!Kind::identify(record)) return {Fate::unidentified};
    return {Fate::kept, has_misquote(record.ad, Kind::typed_attributes()),
            boost::hash_value(Kind::identity(record))};
  }

  void add(classad::AdFile& file, std::string_view file_name) {
    const std::size_t first = records_.size();
    records_.resize(first + file.ads.size());
    marks_.resize(records_.size());
    for_each_range(file.ads.size(), threads_, kAdsPerThread,
                   [&](unsigned, std::size_t begin, std::size_t end) {
                     for (std::size_t i = begin; i < end; ++i) {
                       if (i + negotiator::kAdsAhead < end) {
                         negotiator::prefetch(file.ads[i + negotiator::kAdsAhead].own());
                       }
                       Record& record = records_[first + i];
                       record.ad = std::move(file.ads[i]);
                       record.origin = {file_name, file.lines[i]};
                       marks_[first + i] = examine(record);
                     }
                   });
    warn_of_omissions(file, first);
    warn_of_misquotes(first);
    file = {};
  }

  void warn_of_omissions(const classad::AdFile& file, std::size_t first) {
    warnings_.insert(warnings_.end(), file.warnings.begin(), file.warnings.end());
    const auto is_unidentified = [](const Mark& mark) { return mark.fate == Fate::unidentified; };
    if (file.ads.size() > 1 &&
        std::ranges::all_of(std::span(marks_).subspan(first), is_unidentified)) {
      warnings_.push_back(
          {{file.name},
           fmt::format("nothing here is a whole {} ad; is it the right file?", Kind::kType)});
    }
    std::size_t of_other_type = 0;
    for (std::size_t place = first; place < records_.size(); ++place) {
      if (marks_[place].fate == Fate::other_type) ++of_other_type;
      if (marks_[place].fate != Fate::unidentified) continue;
      warnings_.push_back({records_[place].origin.location(),
                           Kind::why_unidentified(records_[place]) + ", so it is left out"});
    }
    if (of_other_type > 0 && of_other_type == file.ads.size()) {
      warnings_.push_back({{file.name},
                           fmt::format("this holds {} ads, but no {} ads; is it the right file?",
                                       text_in(records_.back().ad, attr().my_type), Kind::kType)});
    }
  }

  void warn_of_misquotes(std::size_t first) {
    Misquotes misquotes;
    for (std::size_t place = first; place < records_.size(); ++place) {
      if (!marks_[place].misquoted) continue;
      const Record& record = records_[place];
      misquotes.add(record.ad, Kind::typed_attributes(), record.origin.location());
    }
    misquotes.report(warnings_);
  }

  void drop_repeats() {
    const auto hash = [&](std::uint32_t place) { return marks_[place].hash; };
    const auto equal = [&](std::uint32_t a, std::uint32_t b) {
      return hash(a) == hash(b) && Kind::identity(records_[a]) == Kind::identity(records_[b]);
    };
    boost::unordered_flat_set<std::uint32_t, decltype(hash), decltype(equal)> firsts(
        2 * records_.size(), hash, equal);
    for (std::uint32_t place = 0; place < records_.size(); ++place) {
      if (marks_[place].fate != Fate::kept) continue;
      const auto [first, added] = firsts.insert(place);
      if (added) continue;
      marks_[place].fate = Fate::repeated;
      Record& kept = records_[*first];
      Record& dropped = records_[place];
      if (dropped.ad == kept.ad) continue;
      if (is_newer(dropped.ad, kept.ad)) std::swap(kept, dropped);
      warnings_.push_back(
          {dropped.origin.location(),
           fmt::format("{} is described twice, so this ad gives way to the one at {}",
                       Kind::label(kept), to_string(kept.origin.location()))});
    }
  }

  unsigned threads_;
  Warnings& warnings_;
  std::vector<Record> records_;
  std::vector<Mark> marks_;
};

// A running job stays, since its slot is still claimed.
void drop_daemon_jobs(std::vector<Job>& jobs, std::vector<negotiator::JobId> ids,
                      Warnings& warnings) {
  constexpr double kRunning = 2;
  std::sort(ids.begin(), ids.end());
  std::vector<bool> dropped(jobs.size());
  for (std::size_t place = 0; place < jobs.size(); ++place) {
    const Job& job = jobs[place];
    if (!std::binary_search(ids.begin(), ids.end(), job.id)) continue;
    dropped[place] = literal_in(job.ad, attr().job_status).number() != kRunning;
    warnings.push_back({job.origin.location(),
                        fmt::format("job {}: its machine no longer suits this daemon, so it {}",
                                    job.id.text(), dropped[place] ? "is left out" : "should end")});
  }
  // Ids view their ads, so none is dropped until all are compared.
  std::erase_if(jobs, [&](const Job& job) { return dropped[&job - jobs.data()]; });
}

}  // namespace

AdStore::AdStore(std::vector<classad::AdFile> machines, std::vector<classad::AdFile> jobs,
                 unsigned threads, Warnings& warnings)
    : machines_(Intake<MachineAds>(threads, warnings).take(machines, file_names_)),
      jobs_(Intake<JobAds>(threads, warnings).take(jobs, file_names_)) {
  // A failed condor_status leaves an empty file, which would pass for a pool that nobody uses.
  if (machines_.empty() && !machines.empty()) {
    warnings.push_back({{file_names_.front()}, "there are no slots here, so nobody has any usage"});
  }
}

void AdStore::settle_daemons(const config::Policy& policy, std::int64_t now, Warnings& warnings) {
  negotiator::DaemonChanges changes = negotiator::plan_daemons(snapshot(), policy, now);
  warnings.insert(warnings.end(), changes.warnings.begin(), changes.warnings.end());
  if (!changes.remove.empty()) drop_daemon_jobs(jobs_, std::move(changes.remove), warnings);
  jobs_.insert(jobs_.end(), std::make_move_iterator(changes.create.begin()),
               std::make_move_iterator(changes.create.end()));
}

}  // namespace parley::collector
