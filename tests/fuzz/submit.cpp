// A submit file, and the files that it names.

#include "config/submit/submit.h"

#include "classad/io/read.h"
#include "classad/io/write.h"
#include "tests/fuzz/input_host.h"

namespace parley::fuzz {
namespace {

constexpr std::size_t kMostFuzzedJobs = 20;

std::optional<std::vector<classad::Ad>> jobs_of(std::string_view input) {
  const InputHost host(input);
  const submit::Context context{"ana",   "example.org", 12, kNow,
                                "/pool", &host,         {}, kMostFuzzedJobs};
  return accepted([&] { return submit::expand({InputHost::kMainFile}, context).jobs; });
}

void fuzz_submit(std::string_view input) {
  const auto jobs = jobs_of(input);
  if (!jobs) return;
  require(jobs->size() <= kMostFuzzedJobs, "the limit on jobs holds");
  for (std::int64_t proc = 0; const classad::Ad& job : *jobs) {
    const classad::Expr* id = job.find(classad::Name("ProcId"));
    const classad::Expr* owner = job.find(classad::Name("Owner"));
    require(id && *id == classad::Expr(classad::Value::integer(proc++)), "jobs count from 0");
    require(owner && *owner == classad::Expr(classad::Value::string("ana")),
            "a file cannot choose its owner");
  }
  const auto json = accepted([&] { return format_ads(*jobs, classad::FileForm::json); });
  if (!json) return;
  require(classad::read_ads_from_text(*json, "jobs", {.block_bytes = 4096}).ads == *jobs,
          "jobs reach a server as they were made", *json);
}

const Target kSubmitTarget("submit", fuzz_submit);

}  // namespace
}  // namespace parley::fuzz
