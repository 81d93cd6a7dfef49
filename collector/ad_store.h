#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include <boost/unordered/unordered_flat_set.hpp>

#include "classad/io/read.h"
#include "negotiator/snapshot.h"

namespace parley::collector {

// A pool's machine and job ads: one for each slot name, and one for each job of each schedd.
class AdStore {
 public:
  AdStore() = default;
  AdStore(const AdStore&) = delete;
  AdStore& operator=(const AdStore&) = delete;

  // Ads of another MyType are skipped. One that does not say what it is, such as a slot with no
  // Name, is left out with a warning. Of two ads for one slot or job, the newer stands.
  void add_machines(classad::AdFile file, Warnings& warnings);
  void add_jobs(classad::AdFile file, Warnings& warnings);

  // Valid until the store changes.
  negotiator::Snapshot snapshot() const { return {machines_.records, jobs_.records}; }

 private:
  // Records side by side, with a set of their places that finds them by identity.
  template <typename Record>
  struct Table {
    struct Hash {
      const std::vector<Record>* records;
      std::size_t operator()(std::uint32_t place) const;
    };
    struct Equal {
      const std::vector<Record>* records;
      bool operator()(std::uint32_t a, std::uint32_t b) const;
    };

    void make_room_for(std::size_t more);
    void add(Record record, Warnings& warnings);

    std::vector<Record> records;
    boost::unordered_flat_set<std::uint32_t, Hash, Equal> places{0, Hash{&records},
                                                                 Equal{&records}};
  };

  std::string_view keep(std::string_view text);

  Table<negotiator::Machine> machines_;
  Table<negotiator::Job> jobs_;
  std::set<std::string, std::less<>> texts_;  // names of schedds and files
};

}  // namespace parley::collector
