#include "negotiator/index.h"

#include <algorithm>
#include <deque>
#include <map>

#include <boost/unordered/unordered_flat_map.hpp>

#include "negotiator/cycle.h"
#include "negotiator/pool/assemble.h"

namespace parley::negotiator {
namespace {

class IndexedSlots {
 public:
  void put(Machine machine) {
    const auto known = entries_.find(SlotKey(machine.name));
    if (known != entries_.end()) {
      known->second->machine.ad = std::move(machine.ad);
      known->second->machine.origin = machine.origin;
      known->second->unread = true;
      return;
    }
    auto entry = std::make_unique<Entry>(Entry{std::move(machine)});
    entry->facts.machine = &entry->machine;
    const SlotKey key(entry->machine.name);
    entries_.emplace(key, std::move(entry));
    in_order_.clear();
  }

  void remove(std::string_view name) {
    if (entries_.erase(SlotKey(name)) > 0) in_order_.clear();
  }

  void forget_readings() {
    for (const auto& [key, entry] : entries_) entry->unread = true;
  }

  // Those in the pool, in their stable order.
  std::vector<const SlotFacts*> read(const Reading& reading) {
    if (in_order_.empty()) {
      for (const auto& [key, entry] : entries_) in_order_.push_back(entry.get());
    }
    std::vector<SlotFacts*> changed;
    std::vector<SlotFacts*> aged;
    for (Entry* entry : in_order_) {
      if (std::exchange(entry->unread, false)) {
        changed.push_back(&entry->facts);
      } else if (entry->facts.depends_on_time && reading.now != read_at_) {
        aged.push_back(&entry->facts);
      }
    }
    Warnings given_before;
    read_slots(aged, {reading.policy, reading.now, reading.threads, given_before}, names_);
    read_slots(changed, reading, names_);
    read_at_ = reading.now;

    std::vector<const SlotFacts*> slots;
    slots.reserve(in_order_.size());
    for (const Entry* entry : in_order_) {
      if (entry->facts.in_pool) slots.push_back(&entry->facts);
    }
    return slots;
  }

  const NameSet& names() const { return names_; }

 private:
  struct Entry {
    Machine machine;
    bool unread = true;
    SlotFacts facts;
  };

  std::map<SlotKey, std::unique_ptr<Entry>> entries_;  // A key views its entry's name.
  std::vector<Entry*> in_order_;                       // empty when out of date
  NameSet names_;
  std::int64_t read_at_ = 0;
};

class IndexedJobs {
 public:
  void put(Job job) {
    remove(job.id);
    std::size_t place = jobs_.size();
    if (vacant_.empty()) {
      jobs_.emplace_back();
    } else {
      place = vacant_.back();
      vacant_.pop_back();
    }
    places_.emplace(key_of(job.id), place);
    jobs_[place] = std::move(job);
    unread_.push_back(place);
  }

  // Its place is not used again until the queues have forgotten it.
  void remove(const JobId& id) {
    const auto known = places_.find(key_of(id));
    if (known == places_.end()) return;
    jobs_[known->second] = {};
    removed_.push_back(known->second);
    places_.erase(known);
  }

  void forget_readings() {
    idle_ = {};
    timed_.clear();
    unread_.clear();
    for (const auto& [key, place] : places_) unread_.push_back(place);
    std::ranges::sort(unread_);
  }

  const IdleJobs& read(const Reading& reading) {
    std::vector<bool> stale(jobs_.size());
    for (const std::size_t place : removed_) stale[place] = true;
    const auto is_removed = [&](std::size_t place) { return stale[place]; };
    std::erase_if(unread_, is_removed);
    std::erase_if(timed_, is_removed);

    std::vector<std::size_t> aged;
    if (std::exchange(read_at_, reading.now) != reading.now) aged.swap(timed_);
    for (const std::size_t place : aged) stale[place] = true;
    if (!removed_.empty() || !aged.empty()) idle_.forget(stale);
    vacant_.insert(vacant_.end(), removed_.rbegin(), removed_.rend());
    removed_.clear();

    Warnings given_before;
    read_places(aged, {reading.policy, reading.now, reading.threads, given_before});
    read_places(std::exchange(unread_, {}), reading);
    return idle_;
  }

  const Job& at(std::size_t place) const { return jobs_.at(place); }

 private:
  using Key = std::tuple<std::int64_t, std::int64_t, std::string_view>;
  static Key key_of(const JobId& id) { return {id.cluster, id.proc, id.schedd}; }

  void read_places(const std::vector<std::size_t>& places, const Reading& reading) {
    const auto job_at = [&](std::size_t n) { return QueuedJob{&jobs_[places[n]], places[n]}; };
    const std::vector<std::size_t> timed = idle_.read(places.size(), job_at, reading);
    timed_.insert(timed_.end(), timed.begin(), timed.end());
  }

  std::deque<Job> jobs_;
  boost::unordered_flat_map<Key, std::size_t> places_;
  std::vector<std::size_t> unread_;
  std::vector<std::size_t> timed_;  // read again whenever the time has moved
  std::vector<std::size_t> removed_;
  std::vector<std::size_t> vacant_;
  IdleJobs idle_;
  std::int64_t read_at_ = 0;
};

}  // namespace

class Index::Contents {
 public:
  config::Policy policy;
  IndexedSlots slots;
  IndexedJobs jobs;
};

Index::Index(config::Policy policy) : contents_(std::make_unique<Contents>()) {
  contents_->policy = std::move(policy);
}

Index::~Index() = default;

const config::Policy& Index::policy() const { return contents_->policy; }

void Index::set_policy(config::Policy policy) {
  contents_->policy = std::move(policy);
  contents_->slots.forget_readings();
  contents_->jobs.forget_readings();
}

void Index::put(Machine machine) { contents_->slots.put(std::move(machine)); }
void Index::put(Job job) { contents_->jobs.put(std::move(job)); }
void Index::remove_machine(std::string_view name) { contents_->slots.remove(name); }
void Index::remove_job(const JobId& id) { contents_->jobs.remove(id); }
const Job& Index::job(std::size_t place) const { return contents_->jobs.at(place); }

Plan Index::negotiate(const accountant::Standings& standings, std::int64_t now,
                      const Options& options) {
  Warnings warnings;
  const Reading reading{contents_->policy, now, std::max(options.threads, 1U), warnings};
  const std::vector<const SlotFacts*> slots = contents_->slots.read(reading);
  const IdleJobs& jobs = contents_->jobs.read(reading);
  return run_cycle(assemble_pool(slots, contents_->slots.names(), jobs, reading), standings,
                   reading, options);
}

}  // namespace parley::negotiator
