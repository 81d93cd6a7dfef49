#pragma once

#include <cstddef>
#include <functional>

namespace parley {

// Calls work(0) to work(workers - 1), each on its own thread, and waits for all of them. Rethrows
// the exception of the lowest worker that threw.
void run_workers(unsigned workers, const std::function<void(unsigned worker)>& work);

// Cuts 0..count into consecutive ranges, one a worker. Starts no more workers than `threads`, nor
// any for fewer than `grain` items.
void for_each_range(
    std::size_t count, unsigned threads, std::size_t grain,
    const std::function<void(unsigned worker, std::size_t begin, std::size_t end)>& work);

}  // namespace parley
