#include "negotiator/index.h"

#include <algorithm>
#include <deque>

#include <boost/unordered/unordered_flat_map.hpp>

#include "negotiator/cycle/cycle.h"
#include "negotiator/pool/assemble.h"
#include "negotiator/sleep/sleepers.h"

namespace parley::negotiator {

// A removed slot keeps its entry for a while. The names of dynamic slots come back, and then need
// no new place in the order.
class IndexedSlots {
 public:
  explicit IndexedSlots(Sleepers& sleepers) : sleepers_(sleepers) {}

  void put(Machine machine) {
    auto known = by_name_.find(machine.name);
    if (known == by_name_.end()) {
      Entry& entry =
          *order_.emplace_back(std::make_unique<Entry>(Entry{{std::move(machine.name)}}));
      known = by_name_.emplace(entry.machine.name, &entry).first;
    }
    Entry& entry = *known->second;
    sleepers_.note_replaced(entry.machine, std::exchange(entry.machine.ad, std::move(machine.ad)));
    entry.machine.origin = machine.origin;
    if (!std::exchange(entry.present, true)) ++present_;
    mark_unread(entry);
  }

  void remove(std::string_view name) {
    const auto known = by_name_.find(name);
    if (known == by_name_.end() || !std::exchange(known->second->present, false)) return;
    sleepers_.note_removed(known->second->machine);
    known->second->machine.ad = {};
    known->second->facts = {.in_pool = false};
    --present_;
    in_pool_.clear();
  }

  void forget_readings() {
    for (const auto& entry : order_) mark_unread(*entry);
  }

  // Those in the pool, in their stable order.
  std::span<const SlotFacts* const> read(const Reading& reading) {
    std::erase_if(timed_, [](const Entry* entry) { return !entry->present || entry->unread; });
    if (std::exchange(read_at_, reading.now) != reading.now) {
      Warnings given_before;
      read_entries(std::exchange(timed_, {}),
                   {reading.policy, reading.now, reading.threads, given_before});
    }
    for (Entry* entry : unread_) entry->unread = false;
    std::erase_if(unread_, [](const Entry* entry) { return !entry->present; });
    read_entries(std::exchange(unread_, {}), reading);
    if (in_pool_.empty()) {
      tidy_order();
      for (const auto& entry : order_) {
        if (entry->facts.in_pool) in_pool_.push_back(&entry->facts);
      }
    }
    return in_pool_;
  }

  const NameSet& names() const { return names_; }

 private:
  struct Entry {
    Machine machine;
    bool present = false;
    bool unread = false;
    SlotFacts facts{.in_pool = false};
  };
  using Entries = std::vector<Entry*>;

  void mark_unread(Entry& entry) {
    if (!std::exchange(entry.unread, true)) unread_.push_back(&entry);
  }

  void read_entries(const Entries& entries, const Reading& reading) {
    std::vector<SlotFacts*> facts;
    std::vector<bool> were_in_pool;
    for (Entry* entry : entries) {
      entry->facts.machine = &entry->machine;
      facts.push_back(&entry->facts);
      were_in_pool.push_back(entry->facts.in_pool);
    }
    read_slots(facts, reading, names_);
    auto was_in_pool = were_in_pool.begin();
    for (Entry* entry : entries) {
      if (entry->facts.in_pool != *was_in_pool++) in_pool_.clear();
      if (entry->facts.depends_on_time) timed_.push_back(entry);
    }
  }

  // Puts new entries in their places, and drops the removed once they are the most.
  void tidy_order() {
    const auto before = [](const auto& a, const auto& b) {
      return SlotKey(a->machine.name) < SlotKey(b->machine.name);
    };
    const auto first_new = order_.begin() + static_cast<std::ptrdiff_t>(sorted_);
    std::stable_sort(first_new, order_.end(), before);
    std::inplace_merge(order_.begin(), first_new, order_.end(), before);
    if (order_.size() > 2 * present_) {
      for (const auto& entry : order_) {
        if (!entry->present) by_name_.erase(entry->machine.name);
      }
      std::erase_if(order_, [](const auto& entry) { return !entry->present; });
    }
    sorted_ = order_.size();
  }

  Sleepers& sleepers_;
  std::vector<std::unique_ptr<Entry>> order_;
  std::size_t sorted_ = 0;  // how many at the front of order_
  std::size_t present_ = 0;
  boost::unordered_flat_map<std::string_view, Entry*> by_name_;  // A key views its entry's name.
  Entries unread_;
  Entries timed_;                          // read again whenever the time has moved
  std::vector<const SlotFacts*> in_pool_;  // empty when out of date
  NameSet names_;
  std::int64_t read_at_ = 0;
};

class IndexedJobs {
 public:
  // Returns its place.
  std::size_t put(Job job) {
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
    return place;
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

    idle_.forget(removed_);
    idle_.forget(aged);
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

class Index::Contents {
 public:
  config::Policy policy;
  Sleepers sleepers;
  IndexedSlots slots{sleepers};
  IndexedJobs jobs;
  Commitments commitments;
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
  contents_->sleepers.note_new_policy();
}

void Index::put(Machine machine) { contents_->slots.put(std::move(machine)); }
void Index::put(Job job) { contents_->sleepers.note_new_job(contents_->jobs.put(std::move(job))); }
void Index::remove_machine(std::string_view name) { contents_->slots.remove(name); }
void Index::remove_job(const JobId& id) { contents_->jobs.remove(id); }
void Index::set_commitments(Commitments commitments) {
  contents_->commitments = std::move(commitments);
}

void Index::set_sweep_interval(std::int64_t seconds) {
  contents_->sleepers.set_sweep_interval(seconds);
}

const Job& Index::job(std::size_t place) const { return contents_->jobs.at(place); }

Plan Index::negotiate(const accountant::Standings& standings, std::int64_t now,
                      const Options& options) {
  Warnings warnings;
  const Reading reading{contents_->policy, now, std::max(options.threads, 1U), warnings,
                        &contents_->commitments};
  const std::span<const SlotFacts* const> slots = contents_->slots.read(reading);
  const IdleJobs& jobs = contents_->jobs.read(reading);
  if (options.phase_done) options.phase_done("update");
  Pool pool = assemble_pool(slots, contents_->slots.names(), jobs, reading);
  Sleepers& sleepers = contents_->sleepers;
  sleepers.catch_up(pool, reading);
  const std::size_t examined =
      options.explain ? 0 : sleepers.put_to_sleep(pool, standings, reading);
  Plan plan = run_cycle(pool, standings, reading, options);
  plan.work.searches += examined;
  return plan;
}

}  // namespace parley::negotiator
