#include "collector/ad_store.h"

#include <algorithm>

#include <fmt/core.h>

#include "classad/support/text.h"
#include "classad/unparse.h"
#include "negotiator/pool/ad_cursor.h"
#include "negotiator/pool/attributes.h"

namespace parley::collector {

using classad::Ad;
using classad::Value;
using negotiator::attr;
using negotiator::Job;
using negotiator::Machine;
using negotiator::text_of;

namespace {

// What an ad is must not depend on when it is read, so only literals count.
const Value& literal(const Ad& ad, classad::Name name) {
  static const Value missing;
  const classad::Expr* expr = ad.find(name);
  return expr != nullptr && expr->literal() != nullptr ? *expr->literal() : missing;
}

const std::string& identity(const Machine& machine) { return machine.name; }
auto identity(const Job& job) { return std::tie(job.id.cluster, job.id.proc, job.id.schedd); }

std::string label(const Machine& machine) { return "slot " + machine.name; }
std::string label(const Job& job) { return "job " + job.id.text(); }

// Falls back on the ads' text, so that their order in the files decides nothing.
bool is_newer(const Ad& a, const Ad& b) {
  const auto written_at = [](const Ad& ad) {
    return std::pair(literal(ad, attr().last_heard_from).number(),
                     literal(ad, attr().server_time).number());
  };
  if (written_at(a) != written_at(b)) return written_at(a) > written_at(b);
  return classad::unparse(Value::ad(a)) > classad::unparse(Value::ad(b));
}

// Passes on the ads of the wanted types, and those of no stated type.
template <typename Add>
void for_each_of_type(classad::AdFile& file, std::initializer_list<std::string_view> types,
                      Warnings& warnings, Add add) {
  warnings.insert(warnings.end(), file.warnings.begin(), file.warnings.end());
  std::string other_type;
  bool any_wanted = false;
  for (std::size_t i = 0; i < file.ads.size(); ++i) {
    const std::string_view type = text_of(literal(file.ads[i], attr().my_type));
    const auto is_type = [&](std::string_view wanted) { return equal_ignoring_case(type, wanted); };
    if (type.empty() || std::ranges::any_of(types, is_type)) {
      any_wanted = true;
      add(file.ads[i], file.lines[i]);
    } else {
      other_type = type;
    }
  }
  if (!any_wanted && !other_type.empty()) {
    warnings.push_back({{file.name},
                        fmt::format("this holds {} ads, but no {} ads; is it the right file?",
                                    other_type, *types.begin())});
  }
}

}  // namespace

template <typename Record>
std::size_t AdStore::Table<Record>::Hash::operator()(std::uint32_t place) const {
  return boost::hash_value(identity((*records)[place]));
}

template <typename Record>
bool AdStore::Table<Record>::Equal::operator()(std::uint32_t a, std::uint32_t b) const {
  return identity((*records)[a]) == identity((*records)[b]);
}

template <typename Record>
void AdStore::Table<Record>::make_room_for(std::size_t more) {
  if (more < records.size()) return;  // Doubling does better for small additions.
  records.reserve(records.size() + more);
  places.reserve(records.capacity());
}

template <typename Record>
void AdStore::Table<Record>::add(Record record, Warnings& warnings) {
  records.push_back(std::move(record));
  const auto [place, added] = places.insert(static_cast<std::uint32_t>(records.size() - 1));
  if (added) return;

  Record& kept = records[*place];
  Record& dropped = records.back();
  if (dropped.ad != kept.ad) {
    if (is_newer(dropped.ad, kept.ad)) std::swap(kept, dropped);
    warnings.push_back({dropped.origin.location(),
                        fmt::format("{} is described twice, so this ad gives way to the one at {}",
                                    label(kept), to_string(kept.origin.location()))});
  }
  records.pop_back();
}

std::string_view AdStore::keep(std::string_view text) {
  const auto known = texts_.find(text);
  return known != texts_.end() ? *known : *texts_.emplace(text).first;
}

void AdStore::add_machines(classad::AdFile file, Warnings& warnings) {
  const std::string_view file_name = keep(file.name);
  machines_.make_room_for(file.ads.size());
  for_each_of_type(file, {"Machine", "Slot"}, warnings, [&](Ad& ad, std::size_t line) {
    std::string name(text_of(literal(ad, attr().name)));
    if (!name.empty()) {
      return machines_.add({std::move(name), std::move(ad), {file_name, line}}, warnings);
    }
    const std::string_view host = text_of(literal(ad, attr().machine));
    warnings.push_back({{file.name, line},
                        fmt::format("this slot{}{} has no Name that is a string, so it is left out",
                                    host.empty() ? "" : " of ", host)});
  });
}

void AdStore::add_jobs(classad::AdFile file, Warnings& warnings) {
  const std::string_view file_name = keep(file.name);
  std::string_view schedd;
  jobs_.make_room_for(file.ads.size());
  for_each_of_type(file, {"Job"}, warnings, [&](Ad& ad, std::size_t line) {
    const Value& cluster = literal(ad, attr().cluster_id);
    const Value& proc = literal(ad, attr().proc_id);
    if (!cluster.is(classad::Type::integer) || !proc.is(classad::Type::integer)) {
      return warnings.push_back(
          {{file.name, line}, "this job needs an integer ClusterId and ProcId, so it is left out"});
    }
    // A cluster's own ad is no job.
    if (proc.as_integer() < 0) return;

    const std::string_view global_id = text_of(literal(ad, attr().global_job_id));
    const std::string_view named = global_id.substr(0, global_id.find('#'));
    if (named != schedd) schedd = keep(named);
    jobs_.add({{cluster.as_integer(), proc.as_integer(), schedd}, std::move(ad), {file_name, line}},
              warnings);
  });
}

}  // namespace parley::collector
