#pragma once

#include <cstdlib>
#include <functional>

#include <catch2/catch.hpp>

#include "classad/support/text.h"
#include "negotiator/index.h"
#include "tests/negotiator/oracle/random_pool.h"

namespace parley::negotiator::oracle {

// PARLEY_SEEDS=1000-5000 runs those seeds in place of the usual few.
inline void for_each_seed(std::uint64_t count, const std::function<void(std::uint64_t)>& check) {
  std::uint64_t first = 1;
  std::uint64_t last = count;
  if (const char* range = std::getenv("PARLEY_SEEDS")) {
    const auto ends = split_list(range, "-");
    first = std::stoull(std::string(ends.at(0)));
    last = std::stoull(std::string(ends.back()));
  }
  for (std::uint64_t seed = first; seed <= last; ++seed) {
    CAPTURE(seed);
    check(seed);
  }
}

// PARLEY_DUMP=FOLDER writes each pool there before it is run, so that the one which failed is left
// for `parley negotiate`.
inline void for_random_pools(std::uint64_t count, const Recipe& recipe,
                             const std::function<void(const Pool&)>& check) {
  for_each_seed(count, [&](std::uint64_t seed) {
    const Pool pool = random_pool(seed, recipe);
    if (const char* folder = std::getenv("PARLEY_DUMP")) pool.write(folder);
    check(pool);
  });
}

// Moves about half of the ads to what they are in `other`, and tells the index.
template <typename Record, typename Identity, typename Remove>
void drift(std::vector<Record>& ads, const std::vector<Record>& other, Index& index,
           Identity identity, Remove remove) {
  std::size_t toss = other.size();
  std::erase_if(ads, [&](const Record& ad) {
    if (++toss % 3 == 0) remove(ad);
    return toss % 3 == 0;
  });
  for (const Record& ad : other) {
    if (++toss % 2 == 0) continue;
    std::erase_if(ads, [&](const Record& old) { return old.*identity == ad.*identity; });
    ads.push_back(ad);
    index.put(ad);
  }
}

inline void drift_towards(const Pool& other, Pool& pool, Index& index) {
  drift(pool.machines, other.machines, index, &Machine::name,
        [&](const Machine& machine) { index.remove_machine(machine.name); });
  drift(pool.jobs, other.jobs, index, &Job::id, [&](const Job& job) { index.remove_job(job.id); });
}

}  // namespace parley::negotiator::oracle
