#include <algorithm>

#include <boost/json.hpp>

#include "accountant/priorities.h"
#include "tests/negotiator/outcome.h"
#include "tests/support/scratch.h"

namespace parley::negotiator::oracle {
namespace {

namespace json = boost::json;

std::string plain_text(const json::value& value) {
  return value.is_string() ? std::string(value.as_string()) : json::serialize(value);
}

json::value field(const json::value& object, std::string_view name, const json::value& otherwise) {
  const json::value* found = object.as_object().if_contains(name);
  return found ? *found : otherwise;
}

std::string attributes_in(const json::value& ad, std::string_view separator) {
  std::string text;
  for (const auto& [name, value] : ad.as_object()) {
    text.append(name).append(" = ").append(plain_text(value)).append(separator);
  }
  return text;
}

void add_machine_batch(Pool& pool, const json::value& batch) {
  const int count = batch.at("count").to_number<int>();
  const std::string attributes = attributes_in(field(batch, "ad", json::object()), ";");
  if (const json::value holder = field(batch, "claimed_by", nullptr); holder.is_string()) {
    pool.add_claimed(count, holder.as_string(), attributes);
  } else if (!field(batch, "partitionable", false).as_bool()) {
    pool.add_slots(count, attributes);
  } else if (!field(batch, "consumption_policy", true).as_bool()) {
    pool.add_partitionable(count, attributes);
  } else {
    pool.add_partitionable(count,
                           "ConsumptionCpus = quantize(TARGET.RequestCpus, {1});"
                           "ConsumptionMemory = quantize(TARGET.RequestMemory, {128});"
                           "ConsumptionDisk = quantize(TARGET.RequestDisk, {1024});" +
                               attributes);
  }
}

Pool pool_of(const json::value& sample) {
  std::string knobs;
  for (const json::value& line : sample.at("config").as_array()) knobs += plain_text(line) + "\n";
  Pool pool(knobs);
  for (const json::value& batch : sample.at("machines").as_array()) add_machine_batch(pool, batch);
  for (const json::value& batch : sample.at("jobs").as_array()) {
    pool.add_jobs(batch.at("count").to_number<int>(), batch.at("submitter").as_string(),
                  attributes_in(field(batch, "ad", json::object()), ";"));
  }
  std::string ads;
  const json::value priorities = field(sample, "priorities", json::object());
  for (const auto& [name, figures] : priorities.as_object()) {
    ads += "Name = \"" + at_domain(name) + "\"\n" + attributes_in(figures, "\n") + "\n";
  }
  Warnings warnings;
  accountant::apply_priorities(pool.standings, classad::read_ads_from_text(ads), pool.policy,
                               warnings);
  return pool;
}

// The most by which one count, or the total, is off.
int largest_gap(Counts gaps, const json::value& wanted) {
  for (const auto& [name, count] : wanted.as_object()) gaps[name] -= count.to_number<int>();
  int total = 0;
  int largest = 0;
  for (const auto& [name, gap] : gaps) {
    total += gap;
    largest = std::max(largest, std::abs(gap));
  }
  return std::max(largest, std::abs(total));
}

void check_names(const json::value& wanted, const Plan& plan,
                 std::string accountant::Match::*name) {
  if (wanted.is_null()) return;
  std::vector<std::string> names;
  for (const accountant::Match& match : plan.cycle.matches) names.push_back(match.*name);
  std::sort(names.begin(), names.end());
  CHECK(names == json::value_to<std::vector<std::string>>(wanted));
}

TEST_CASE("both negotiators pass the conformance cases") {
  const std::vector<std::string> lines = testing::source_lines("tests/data/negotiation.jsonl");
  REQUIRE_FALSE(lines.empty());
  for (const std::string& line : lines) {
    const json::value sample = json::parse(line);
    const json::value& expect = sample.at("expect");
    INFO(plain_text(sample.at("name")) << " expects " << plain_text(expect));
    const Outcome outcome(pool_of(sample));
    CAPTURE(outcome.started, outcome.evicted);
    const int tolerance = expect.at("tolerance").to_number<int>();
    CHECK(largest_gap(outcome.started, expect.at("submitters")) <= tolerance);
    CHECK(largest_gap(outcome.evicted, expect.at("preempted")) <= tolerance);
    check_names(field(expect, "machines", nullptr), outcome, &accountant::Match::machine);
    check_names(field(expect, "jobs", nullptr), outcome, &accountant::Match::job);
  }
}

}  // namespace
}  // namespace parley::negotiator::oracle
