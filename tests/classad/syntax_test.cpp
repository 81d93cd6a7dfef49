#include <array>
#include <random>

#include <catch2/catch.hpp>
#include <fmt/core.h>

#include "classad/evaluate.h"
#include "classad/forms.h"
#include "classad/literals.h"
#include "classad/support/parallel.h"
#include "classad/unparse.h"

namespace parley::classad {
namespace {

using Catch::Contains;

Expr parse_new(std::string_view text) { return parse_expression(text, Syntax::new_style); }

std::string times_over(std::string_view text, std::size_t count) {
  std::string all;
  while (count-- > 0) all += text;
  return all;
}

// Trees of every form, with no regard for precedence.
class RandomTrees {
 public:
  explicit RandomTrees(unsigned seed) : random_(seed) {}

  Expr tree(int depth) {
    const auto child = [&] { return tree(depth - 1); };
    // clang-format off
    switch (below(depth == 0 ? 3 : 13)) {
      case 0: return Expr(Reference{name(), below(8) == 0});
      case 1: case 2: return Expr(literal());
      case 3: return Expr(Select{child(), name()});
      case 4: return Expr(Subscript{child(), child()});
      case 5: case 6: return Expr(Unary{static_cast<UnaryOperator>(below(5)), child()});
      case 7: return Expr(Conditional{child(), child(), child()});
      case 8: return Expr(Call{Name("strcat"), {child(), child()}});
      case 9: return below(2) == 0 ? Expr(List{{child(), child()}}) : Expr(Record{Ad({{name(), child()}})});
      default: return Expr(Binary{static_cast<BinaryOperator>(below(23)), child(), child()});
    }
    // clang-format on
  }

 private:
  std::size_t below(std::size_t bound) { return random_() % bound; }

  Name name() {
    constexpr std::array kNames = {"a", "B", "MY", "is", "True", "two words", "it's", "9lives"};
    return Name(kNames[below(kNames.size())]);
  }

  Value literal() {
    constexpr std::string_view kBytes = "ab \\\\\"\"'\n\t\x01\xE9/*";
    std::string text(below(5), ' ');
    for (char& c : text) c = kBytes[below(kBytes.size())];
    const auto integer = static_cast<std::int64_t>(random_()) >> below(64);
    const std::array literals = {Value(),
                                 Value::error(),
                                 Value::boolean(below(2) == 0),
                                 Value::integer(integer),
                                 Value::real(static_cast<double>(integer) / 7),
                                 Value::string(text),
                                 Value::string(text)};
    return literals[below(literals.size())];
  }

  std::mt19937_64 random_;
};

Expr bare(const Expr& expr) { return map_children(without_parentheses(expr), bare); }

TEST_CASE("printing keeps the meaning, and what was parsed prints and parses back to itself") {
  const Ad ad = parse_ad(R"([a = 3; b = {1, "x"}; 'is' = true])");
  Evaluator evaluator(0);
  for (unsigned seed = 0; seed < 1500; ++seed) {
    const Expr built = RandomTrees(seed).tree(4);
    for (const Syntax syntax : {Syntax::new_style, Syntax::old_style}) {
      const std::string text = unparse(built, syntax);
      CAPTURE(seed, text);
      const Expr parsed = parse_expression(text, syntax);
      const Expr again = parse_expression(unparse(parsed, syntax), syntax);
      REQUIRE(text.find('\n') == std::string::npos);
      REQUIRE(again == parsed);
      REQUIRE(hash_value(again) == hash_value(parsed));
      REQUIRE(evaluator.evaluate(parsed, ad).type() == evaluator.evaluate(built, ad).type());
      // Chains of && and || are regrouped, and old syntax spells some strings with eval().
      if (text.find("&&") == text.rfind("&&") && text.find("||") == text.rfind("||") &&
          text.find("eval") == std::string::npos) {
        REQUIRE(bare(parsed) == bare(built));
      }
    }
  }
}

TEST_CASE("any string survives both syntaxes") {
  const std::string text =
      GENERATE(R"(C:\dir\)", R"(\")", R"(\\" x)", "two\nlines\\", "\xFF\xFE", "");
  const Syntax syntax = GENERATE(Syntax::new_style, Syntax::old_style);
  const Value string = Value::string(text);
  for (const Value& value : {string, Value::list({string, string})}) {
    CHECK(Evaluator(0).evaluate(parse_expression(unparse(value, syntax), syntax), Ad()) == value);
  }
}

TEST_CASE("old syntax keeps backslashes, except before a quote within the line") {
  const auto [text, meaning] =
      GENERATE(table<std::string, std::string>({{R"("\d+\n")", R"(\d+\n)"},
                                                {R"("say \"hi\"")", R"(say "hi")"},
                                                {R"("C:\dir\")", R"(C:\dir\)"},
                                                {R"("a\\"b")", R"(a\"b)"}}));
  CHECK(parse_expression(text, Syntax::old_style) == Expr(Value::string(meaning)));
  CHECK(parse_expression(text + " \r\n", Syntax::old_style) == Expr(Value::string(meaning)));
  CHECK(decode_literal(text, Syntax::old_style) == Value::string(meaning));
}

TEST_CASE("a literal is decoded alone only where the parser would agree") {
  for (const char* text : {"-5", "0", "-.5e3", "1e999", "TRUE", "Undefined", R"("a\101")"}) {
    CHECK(Expr(decode_literal(text, Syntax::new_style).value()) == parse_new(text));
  }
  for (const char* text : {"", "-", ".", "+5", "5.", "010", "1e", "1-2", "inf", "-nan", "0x1",
                           R"("a" "b")", R"("\0")", "\""}) {
    CAPTURE(text);
    CHECK_FALSE(decode_literal(text, Syntax::new_style));
  }
}

TEST_CASE("a syntax error names its place and its cure") {
  const auto parse_in_file = [](std::string_view text) {
    parse_expression(text, Syntax::new_style, {"pool.conf", 7, 10});
  };
  CHECK_THROWS_WITH(parse_in_file("a = 1"), Contains("pool.conf:7:12") && Contains("=="));
  CHECK_THROWS_WITH(parse_in_file("a &&\n  4GB"), Contains("pool.conf:8:4") && Contains("unit"));
  CHECK_THROWS_WITH(parse_in_file("f(\"open)"), Contains("pool.conf:7:12") && Contains("quote"));
  CHECK_THROWS_WITH(parse_in_file("(a"), Contains("ends too soon"));
  CHECK_THROWS_WITH(parse_in_file(""), Contains("empty"));
  CHECK_THROWS_WITH(parse_in_file("a \x1b"), Contains("\\x1b"));
}

TEST_CASE("text past a limit is refused") {
  CHECK_THROWS_WITH(parse_new(times_over("(", 100'000)), Contains("nested"));
  CHECK_THROWS_WITH(parse_new(times_over("a ? ", 100'000)), Contains("nested"));
  for (const char* link : {"!", "a + ", "a ?: ", "a ? b : ", "a."}) {
    CHECK_THROWS_WITH(parse_new(times_over(link, kTallestTree + 1) + "a"), Contains("nested"));
  }
  CHECK_THROWS_WITH(parse_new(times_over("a||", kMostTokens)), Contains("tokens"));
  CHECK_THROWS_WITH(parse_new(std::string(kLongestText + 1, ' ')), Contains("bytes"));
  CHECK_THROWS_WITH(parse_new(std::string(kLongestName + 1, 'a')), Contains("name"));
}

TEST_CASE("the longest chains and deepest nests work, also on other threads") {
  const std::vector<std::pair<std::string, Value>> cases = {
      {times_over(R"(Machine == "a" || )", 10'000) + "true", Value::boolean(true)},
      {times_over("1 + ", kTallestTree) + "1", Value::integer(kTallestTree + 1)},
      {times_over("false ? 1 : ", kTallestTree) + "2", Value::integer(2)},
      {times_over("int(", kDeepestNesting) + "3" + times_over(")", kDeepestNesting),
       Value::integer(3)},
      {times_over("true && (", kDeepestNesting) + "1" + times_over(")", kDeepestNesting),
       Value::boolean(true)}};
  std::vector<int> sound(cases.size());
  run_workers(static_cast<unsigned>(cases.size()), [&](unsigned i) {
    const Expr expr = parse_new(cases[i].first);
    sound[i] =
        Evaluator(0).evaluate(expr, Ad()) == cases[i].second && parse_new(unparse(expr)) == expr;
  });
  CHECK(sound == std::vector<int>(cases.size(), 1));

  const std::string every_precedence = times_over("a||a&&a|a^a&a==a<a<<a+a*(", kDeepestNesting);
  CHECK_THROWS_WITH(parse_new(every_precedence + "a" + times_over(")", kDeepestNesting)),
                    Contains("nested"));
}

TEST_CASE("names ignore case and keep their spelling") {
  CHECK(Name("RequestGPUs") == Name("requestgpus"));
  CHECK(Name("requestgpus").text() == "requestgpus");
  CHECK(Name::find("REQUESTGPUS") == Name("RequestGPUs"));
  CHECK_FALSE(Name::find("NoAdUsesThisName"));
  CHECK(parse_new("a + F(b)") == parse_new("A+f(B)"));
  CHECK(parse_new(R"("a")") != parse_new(R"("A")"));
  CHECK(parse_new("x + 1") != parse_new("x + 1.0"));
}

TEST_CASE("references are found in every form") {
  std::string found;
  for_each_reference(parse_new("MY.a + TARGET.b[c] ? f(d, {e}) : [x = g]"),
                     [&](Name name) { found += name.text(); });
  CHECK(found == "abcdeg");
}

TEST_CASE("an ad over a base means what a plain one does") {
  const auto base = std::make_shared<const Ad>(parse_ad("[a = 1; b = 2; c = 0; C = 3]"));
  Ad ad(base, {{Name("B"), parse_new("20")}});
  ad.set(Name("d"), parse_new("4"));
  CHECK(ad == parse_ad("[d = 4; c = 3; b = 20; a = 1]"));
  CHECK(hash_value(ad) == hash_value(parse_ad("[d = 4; c = 3; b = 20; a = 1]")));
  CHECK(unparse(Value::ad(ad)) == "[ a = 1; B = 20; C = 3; d = 4 ]");
  ad.erase(Name("b"));
  CHECK(ad.find(Name("b")) == nullptr);
  CHECK(ad == parse_ad("[a = 1; c = 3; d = 4]"));
  CHECK(*base->find(Name("b")) == parse_new("2"));
}

}  // namespace
}  // namespace parley::classad
