#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "classad/support/text.h"
#include "collector/live/ads.h"
#include "collector/live/placing.h"
#include "collector/live/pool.h"
#include "collector/placement_protocol.h"

namespace parley::live {
namespace {

// The host or slot that an admin means, as the pool spells it.
std::string machine_called(const Slots& slots, const std::string& name) {
  if (const auto known = slots.marks().find(to_lower(name)); known != slots.marks().end()) {
    return known->second.name;
  }
  std::vector<std::string_view> hosts;
  hosts.reserve(slots.all().size());
  for (const auto& [slot_name, slot] : slots.all()) {
    hosts.push_back(host_name_of(*slot.told));
    if (equal_ignoring_case(hosts.back(), name)) return std::string(hosts.back());
  }
  const std::string of_worker = worker_slot_name(name);
  for (const auto& [slot_name, slot] : slots.all()) {
    if (equal_ignoring_case(slot_name, name) || equal_ignoring_case(slot_name, of_worker)) {
      return slot_name;
    }
  }
  if (slots.marks().contains(to_lower(of_worker))) return machine_called(slots, of_worker);
  const auto meant = nearest(name, hosts);
  throw Refusal(Ground::not_found, fmt::format("there is no machine {}; {}", name,
                                               meant ? fmt::format("did you mean {}?", *meant)
                                                     : "'parley status' lists them"));
}

std::string marks_in_words(const Marks& marks) {
  std::vector<std::string> words = protocol::taint_texts(marks.taints);
  if (marks.cordoned) words.emplace_back(marks.drain ? "draining" : "cordoned");
  return words.empty() ? "no marks" : fmt::format("{}", fmt::join(words, ", "));
}

}  // namespace

MachineReport Pool::mark(const Caller& caller, const MarkRequest& request, std::int64_t now) {
  const std::string name = machine_called(slots_, request.machine);
  const auto known = slots_.marks().find(to_lower(name));
  Marks marks = known != slots_.marks().end() ? known->second : Marks{name};
  apply_request(marks, request, last_claim_, now);
  marks.set_by = caller.user;
  store_->write(marks);
  slots_.set_marks(marks, now);
  urgency_ = Urgency::now;
  news_.events.push_back(
      fmt::format("{} marked {}, which now has: {}", caller.user, name, marks_in_words(marks)));
  ahead_of_tick(&Pool::advance_drains, now);
  if (marks.empty()) marks = {name};
  return reports_for({{to_lower(name), {std::move(marks)}}}, now).front();
}

std::vector<MachineReport> Pool::marked_machines(const std::string& only, std::int64_t now) const {
  std::map<std::string, MachineReport> reports;
  if (only.empty()) {
    for (const auto& [key, marks] : slots_.marks()) reports[key] = {marks};
  } else {
    const std::string name = machine_called(slots_, only);
    const auto known = slots_.marks().find(to_lower(name));
    reports[to_lower(name)] = {known != slots_.marks().end() ? known->second : Marks{name}};
  }
  return reports_for(std::move(reports), now);
}

std::vector<MachineReport> Pool::reports_for(std::map<std::string, MachineReport> reports,
                                             std::int64_t now) const {
  const auto count = [&](const Slot& slot, MachineReport& report) {
    ++report.slots;
    report.jobs += std::ranges::count_if(slot.claims, [&](const SharedClaim& claim) {
      return !is_daemon_job(queue_.at(claim->job).ad);
    });
    if (const auto taints = taints_on(*slot.ad, now)) {
      for (const negotiator::Taint& taint : *taints) report.in_force.insert(to_string(taint));
    }
  };
  for (const auto& [name, slot] : slots_.all()) {
    for (const std::string& key : mark_keys_of(slot)) {
      if (const auto found = reports.find(key); found != reports.end()) count(slot, found->second);
    }
  }
  std::vector<MachineReport> all;
  all.reserve(reports.size());
  for (auto& [key, report] : reports) all.push_back(std::move(report));
  return all;
}

}  // namespace parley::live
