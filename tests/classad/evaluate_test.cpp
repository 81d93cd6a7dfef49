#include "classad/evaluate.h"

#include <cmath>
#include <set>

#include <boost/json/parse.hpp>
#include <catch2/catch.hpp>
#include <fmt/core.h>

#include "classad/unparse.h"
#include "tests/support/scratch.h"

namespace parley::classad {
namespace {

constexpr std::int64_t kNow = 1'700'000'000;

Expr expr_of(std::string_view text) { return parse_expression(text, Syntax::new_style); }

// Nothing if the case does not parse.
std::optional<Value> evaluate_case(const boost::json::object& item) {
  const auto ad = [&](std::string_view key) {
    return item.contains(key) ? parse_ad(item.at(key).as_string()) : Ad();
  };
  try {
    const Ad target = ad("target");
    return Evaluator(kNow).evaluate(expr_of(item.at("expr").as_string()), ad("my"),
                                    item.contains("target") ? &target : nullptr);
  } catch (const Error&) {
    return std::nullopt;
  }
}

bool agrees(const Value& value, const boost::json::value& expected) {
  if (to_string(value.type()) != std::string_view(expected.at("type").as_string())) return false;
  if (!expected.as_object().contains("value")) return true;
  const boost::json::value& content = expected.at("value");
  switch (value.type()) {
    case Type::boolean:
      return value.as_boolean() == content.as_bool();
    case Type::integer:
      return value.as_integer() == content.as_int64();
    case Type::string:
      return value.as_string() == std::string_view(content.as_string());
    case Type::list:
      return std::ranges::equal(value.as_list(), content.as_array(), agrees);
    default:
      if (content == "NaN") return std::isnan(value.as_real());
      if (content.is_string()) return value.as_real() == std::stod(content.as_string().c_str());
      // Boost.JSON reads reals to within a few bits.
      return value.as_real() == Approx(content.to_number<double>()).epsilon(1e-14).margin(1e-320);
  }
}

class RecordingScope final : public Scope {
 public:
  explicit RecordingScope(std::string_view bracketed) : ad_(parse_ad(bracketed)) {}

  const Expr* find(Name name) const override {
    asked.emplace(name.text());
    return ad_.find(name);
  }
  std::vector<Attribute> attributes() const override {
    asked.emplace("*");
    return ad_.attributes();
  }

  mutable std::set<std::string> asked;

 private:
  Ad ad_;
};

// [a0 = first; a1 = step(a0); ...], where {0} in `step` stands for the attribute before.
Ad ladder(std::string_view first, std::string_view step, int rungs) {
  std::string text = fmt::format("[a0 = {}", first);
  for (int i = 1; i <= rungs; ++i) {
    text +=
        fmt::format("; a{} = {}", i, fmt::format(fmt::runtime(step), fmt::format("a{}", i - 1)));
  }
  return parse_ad(text + fmt::format("; top = a{}]", rungs));
}

Abort abort_of(const Ad& ad, std::string_view text = "top") {
  Evaluator evaluator(kNow);
  const Value value = evaluator.evaluate(expr_of(text), ad);
  CHECK(value.is_error() == (evaluator.aborted() != Abort::none));
  return evaluator.aborted();
}

TEST_CASE("expressions give HTCondor's answers") {
  // See "Departures" in docs/classads.md: HTCondor loses the list when the name is not found.
  const boost::json::value departure = "evalInEachContext(RequireGPUs, TARGET.AvailableGPUs)";
  for (const std::string& line : testing::source_lines("tests/data/expressions.jsonl")) {
    const boost::json::value item = boost::json::parse(line);
    if (item.at("expr") == departure && item.at("type") == "undefined") continue;
    const auto value = evaluate_case(item.as_object());
    CAPTURE(line, value ? unparse(*value) : "a parse error");
    CHECK((value ? agrees(*value, item) : item.at("type") == "parse-error"));
  }
}

TEST_CASE("times, further functions and the departures give their answers") {
  for (const std::string& line : testing::source_lines("tests/data/expressions_extra.jsonl")) {
    const boost::json::object item = boost::json::parse(line).as_object();
    CAPTURE(line);
    CHECK(unparse(evaluate_case(item).value()) == item.at("prints").as_string().c_str());
  }
}

TEST_CASE("evaluation asks a scope only for what it needs, and asks anew each time") {
  Evaluator evaluator(kNow);
  const Ad job = parse_ad("[Want = 4; Fits = TARGET.Memory >= Want || TARGET.Disk > 0]");
  const RecordingScope large("[Memory = Total / 2; Total = 16; Disk = 0]");
  const RecordingScope small("[Memory = 1; Disk = 0]");
  CHECK(evaluator.attribute(Name("Fits"), job, &large) == Value::boolean(true));
  CHECK(evaluator.attribute(Name("Fits"), job, &small) == Value::boolean(false));
  CHECK(large.asked == std::set<std::string>{"Memory", "Total"});
  CHECK(small.asked == std::set<std::string>{"Disk", "Memory"});
  CHECK(evaluator.evaluate(expr_of("size(TARGET)"), job, &small) == Value::integer(2));
  CHECK(small.asked.contains("*"));
  CHECK(evaluator.attribute(Name("Memory"), job, &small).is_undefined());
}

TEST_CASE("a result outlives its ads and its evaluator") {
  const Value value = Evaluator(kNow).evaluate(expr_of(R"({Long, eval("[b = 2]"), MY})"),
                                               parse_ad(R"([Long = "more than fits in place"])"));
  CHECK(unparse(value) ==
        R"({ "more than fits in place",[ b = 2 ],[ Long = "more than fits in place" ] })");
}

TEST_CASE("random numbers follow the seed") {
  Evaluator evaluator(kNow);
  const Expr draws = expr_of("{random(1000000), random(1000000)}");
  const Value first = evaluator.evaluate(draws, Ad(), nullptr, 7);
  CHECK(evaluator.drew_random());
  CHECK(first.as_list()[0] != first.as_list()[1]);
  CHECK(evaluator.evaluate(draws, Ad(), nullptr, 7) == first);
  CHECK(evaluator.evaluate(draws, Ad(), nullptr, 8) != first);
  evaluator.evaluate(expr_of("true || random()"), Ad());
  CHECK_FALSE(evaluator.drew_random());
}

TEST_CASE("a circle is reported as one") {
  CHECK(abort_of(parse_ad("[top = isError(b); b = top + top]")) == Abort::circular);
  CHECK(abort_of(parse_ad("[top = {top}]")) == Abort::circular);
  CHECK(abort_of(parse_ad(R"([top = eval("top")])")) == Abort::circular);
  CHECK(abort_of(parse_ad("[top = countMatches(top, {[]})]")) == Abort::circular);
  CHECK(abort_of(parse_ad("[top = L.a; L = {L}]")) != Abort::none);
  CHECK(abort_of(parse_ad("[top = " + std::string(4000, '!') + "top]")) == Abort::circular);
}

TEST_CASE("work, depth and growth are bounded") {
  CHECK(abort_of(ladder("1", "{0} + 1", 300)) == Abort::none);
  CHECK(abort_of(ladder("1", "{0} + 1", 1000)) == Abort::too_much_work);
  CHECK(abort_of(ladder("1", "{0} + {0}", 60)) == Abort::too_much_work);
  CHECK(abort_of(ladder("1", "{{{0}, {0}}}", 60)) == Abort::too_much_work);
  CHECK(abort_of(ladder(R"("x")", "strcat({0}, {0})", 60)) == Abort::too_much_work);
  CHECK(abort_of(ladder(R"("x")", R"(replaceAll(".+", {0}, "\\0\\0\\0"))", 60)) ==
        Abort::too_much_work);
  CHECK(abort_of(ladder("1", "int(int(int(int(int(int({0}))))))", 300)) == Abort::too_much_work);
}

TEST_CASE("a runaway pattern gives error, and the evaluator goes on") {
  Evaluator evaluator(kNow);
  const Ad ad = parse_ad(fmt::format(R"([s = "{}!"])", std::string(60, 'a')));
  CHECK(evaluator.evaluate(expr_of(R"(regexp("^(a+)+$", s))"), ad).is_error());
  CHECK(evaluator.evaluate(expr_of(R"(regexp("^a+!$", s))"), ad) == Value::boolean(true));
}

}  // namespace
}  // namespace parley::classad
