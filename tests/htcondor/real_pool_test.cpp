#include "tests/htcondor/real_pool.h"

#include <catch2/catch.hpp>

#include "tests/tools/live_pool.h"

namespace parley::testing {

// If this fails, the fault is in the daemons or their configuration, and not in Parley.
TEST_CASE("the test pool runs jobs under condor_negotiator") {
  const RealPool pool(RealPool::kWithNegotiator);
  pool.submit("one", 3, 600);
  pool.submit("two", 3, 600);
  CHECK(eventually([&] { return pool.slots("Activity == \"Busy\"") == 6; }));
  CHECK(pool.jobs("JobStatus == 2") == 6);
}

}  // namespace parley::testing
