#include "classad/support/parallel.h"

#include <algorithm>
#include <future>
#include <vector>

namespace parley {

void run_workers(unsigned workers, const std::function<void(unsigned)>& work) {
  std::vector<std::future<void>> others;
  for (unsigned worker = 1; worker < workers; ++worker) {
    others.push_back(std::async(std::launch::async, std::cref(work), worker));
  }
  work(0);
  for (auto& other : others) other.get();
}

void for_each_range(std::size_t count, unsigned threads, std::size_t grain,
                    const std::function<void(unsigned, std::size_t, std::size_t)>& work) {
  const std::size_t workers = std::clamp<std::size_t>(count / grain, 1, std::max(threads, 1U));
  run_workers(static_cast<unsigned>(workers), [&](unsigned worker) {
    work(worker, count * worker / workers, count * (worker + 1) / workers);
  });
}

}  // namespace parley
