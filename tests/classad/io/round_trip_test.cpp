#include <bit>
#include <cmath>
#include <limits>
#include <random>

#include <boost/json/parse.hpp>
#include <catch2/catch.hpp>
#include <fmt/format.h>

#include "classad/forms.h"
#include "classad/io/expression_cache.h"
#include "classad/io/read.h"
#include "classad/io/write.h"
#include "tests/classad/io/printing.h"

using namespace parley;
using namespace parley::classad;

namespace {

class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}
  std::uint64_t bits() { return engine_(); }
  std::size_t below(std::size_t limit) { return engine_() % limit; }
  template <typename Item>
  Item pick(std::initializer_list<Item> items) {
    return items.begin()[below(items.size())];
  }

 private:
  std::mt19937_64 engine_;
};

// Ads with the values and names that are hardest to write. A tame one fits the long form.
class AdMaker {
 public:
  AdMaker(std::uint64_t seed, bool tame) : dice_(seed), tame_(tame) {}

  // Each ad is mostly like the one before, so that bases are shared.
  std::vector<Ad> ads(std::size_t count) {
    std::vector<Ad> all;
    Ad next = ad(12, 2);
    while (all.size() < count) {
      if (dice_.below(8) == 0) next = ad(12, 2);
      if (dice_.below(2) == 0) next.erase(name());
      next.set(name(), expr(2));
      all.push_back(next);
    }
    return all;
  }

  Ad ad(std::size_t most, int depth) {
    std::vector<Attribute> attributes(1 + dice_.below(most));
    for (Attribute& attribute : attributes) attribute = {name(), expr(depth)};
    return Ad(std::move(attributes));
  }

 private:
  Name name() {
    if (tame_ || dice_.below(6) != 0) {
      return Name(fmt::format("{}{}", dice_.pick({"Attr", "attr", "_"}), dice_.below(10)));
    }
    return Name(dice_.pick({"true", "is", "a b", "it's", "a\"b", "a\\", "x=y", "9", "a.b", "#c",
                            "--", "é", "two\nlines", "]}"}));
  }

  std::string string() {
    std::string text;
    for (std::size_t parts = dice_.below(6); parts > 0; --parts) {
      text += tame_ || dice_.below(2) == 0
                  ? dice_.pick({"a", " ", "\"", "'", "\\d", "é", "\xff", "]}", ";,", "//", "#"})
                  : dice_.pick({"\\", "\n", "\r", "\t", "\x01", "\x7f", "\xc3", "\n\n", "/*"});
    }
    return dice_.below(20) == 0 ? "/Expr(" + text + ")/" : text;
  }

  double real() {
    using Limits = std::numeric_limits<double>;
    const auto any = std::bit_cast<double>(dice_.bits());
    if (dice_.below(2) == 0 && std::isfinite(any)) return any;
    return dice_.pick({0.0, -0.0, 0.1, 1e22, 3.0, Limits::max(), Limits::lowest(), Limits::min(),
                       Limits::denorm_min(), Limits::infinity(), -Limits::infinity()});
  }

  Value value() {
    using Limits = std::numeric_limits<std::int64_t>;
    switch (dice_.below(5)) {
      case 0:
        return dice_.pick({Value(), Value::error(), Value::boolean(true), Value::boolean(false)});
      case 1:
        return Value::integer(dice_.pick<std::int64_t>({0, -1, 42, Limits::min(), Limits::max()}));
      case 2:
        return Value::real(real());
      default:
        return Value::string(string());
    }
  }

  Expr expr(int depth) {
    switch (depth == 0 ? 0 : dice_.below(8)) {
      case 1:
        return Expr(Record{dice_.below(5) == 0 ? Ad() : ad(3, depth - 1)});
      case 2: {
        std::vector<Expr> elements(dice_.below(4));
        for (Expr& element : elements) element = expr(depth - 1);
        return Expr(List{std::move(elements)});
      }
      case 3:
        return Expr(Binary{BinaryOperator::is, Expr(Reference{name()}), expr(0)});
      case 4:
        return Expr(Call{Name("strcat"), {expr(depth - 1), expr(depth - 1)}});
      default:
        return Expr(value());
    }
  }

  Dice dice_;
  bool tame_;
};

// Text with `#` for a number and `$` for a string, not always in places where they may stand.
std::string random_pattern(Dice& dice, int depth) {
  const std::string_view shape =
      depth == 0 ? dice.pick({"#", "#", "$", "$", "x1", "TARGET.e5", "true", "-#", "- #"})
      : dice.below(12) == 0
          ? dice.pick({"$ $",
                       "#.x",
                       "x.#",
                       "#x",
                       "@ /* 1 */",
                       "'a 1' + @",
                       "[a = @; a = @]",
                       "@ @",
                       "#.",
                       ".#",
                       "{#,}",
                       "{# #}",
                       "{$,$} + {$}",
                       "$(@)",
                       "real($)",
                       "--#",
                       "@) && (@",
                       "@ &&& @",
                       "@ || ",
                       "()",
                       "(@)(@)",
                       "@ // &&\n"})
          : dice.pick({"@ && @", "@ && @ && @", "@||@", "(@ || @)", "@ ? : @", "@ & @", "@-@", "-@",
                       "(@)", "f(@,@)", "@ ?: @", "@ ? @ : @", "{@, @}", "{ #,$,true }",
                       "[z = @; a = @]", "@[@]", "@ =?= @", "!@", "@ * @"});
  std::string pattern;
  for (const char c : shape) pattern += c == '@' ? random_pattern(dice, depth - 1) : std::string{c};
  return pattern;
}

std::string with_literals(std::string_view pattern, Dice& dice) {
  std::string text;
  for (const char c : pattern) {
    if (c == '#') {
      text += dice.below(4) != 0 ? dice.pick({"0", "1", "2", "37"})
                                 : dice.pick({"0.0", "2.5", "1e-3", "1E+400", "007",
                                              "9223372036854775808", "99999999999999999999"});
    } else if (c == '$') {
      text += dice.below(4) != 0
                  ? dice.pick({R"("1")", R"("")", R"("a, 2}")", R"("INF")"})
                  : dice.pick({R"("\"")", R"("\\")", R"("\d")", R"("a\")", R"("\0")", "\"\n\""});
    } else {
      text += c;
    }
  }
  return text;
}

template <typename Parse>
std::pair<Expr, std::string> outcome_of(const Parse& parse) {
  try {
    return {parse(), ""};
  } catch (const Error& error) {
    return {Expr(), error.what()};
  }
}

}  // namespace

TEST_CASE("writing ads and reading them back changes nothing") {
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    for (const FileForm form : {FileForm::long_form, FileForm::bracketed, FileForm::json}) {
      const std::vector<Ad> ads = AdMaker(seed, form == FileForm::long_form).ads(30);
      const std::string text = format_ads(ads, form);
      const ReadOptions options{.threads = static_cast<unsigned>(1 + seed % 4),
                                .block_bytes = std::size_t{1} << (seed % 17)};
      CAPTURE(seed, form);
      const std::vector<Ad> read = read_ads_from_text(text, "f", options).ads;
      REQUIRE(read.size() == ads.size());
      for (std::size_t i = 0; i < ads.size(); ++i) REQUIRE(read[i] == ads[i]);
      REQUIRE(format_ads(read, form) == text);
      if (form == FileForm::json) REQUIRE(boost::json::parse(text).as_array().size() == ads.size());
    }
  }
}

TEST_CASE("the long form refuses what it would change") {
  int refused = 0;
  for (std::uint64_t seed = 0; seed < 1000; ++seed) {
    const Ad ad = AdMaker(seed, false).ad(1, 1);
    std::string text;
    try {
      text = format_ad(ad, FileForm::long_form);
    } catch (const Error&) {
      ++refused;
      continue;
    }
    CAPTURE(seed, text);
    REQUIRE(read_ads_from_text(text).ads == std::vector{ad});
  }
  CHECK(refused > 0);
  CHECK(refused < 500);
  CHECK_THROWS_AS(format_ad(Ad(), FileForm::long_form), Error);
}

TEST_CASE("ads are laid out as condor_q prints them") {
  const std::vector<Ad> ads = {parse_ad(R"([b = x + 1; A = "s"])"), parse_ad("[L = {1.5}]")};
  CHECK(format_ads(ads, FileForm::long_form) == "A = \"s\"\nb = x + 1\n\nL = { 1.5 }\n\n");
  CHECK(format_ads(ads, FileForm::bracketed) ==
        "{\n[ A = \"s\"; b = x + 1 ]\n,\n[ L = { 1.5 } ]\n}\n");
  CHECK(format_ads(ads, FileForm::json) ==
        "[\n{\n  \"A\": \"s\",\n  \"b\": \"\\/Expr(x + 1)\\/\"\n}\n,\n"
        "{\n  \"L\": [\n    1.5\n  ]\n}\n]\n");
  CHECK(format_ads({}, FileForm::json) == "[\n]\n");
}

TEST_CASE("the expression cache gives what the parser gives, or the same error") {
  io::ExpressionCache cache;
  int parsed = 0;
  for (std::uint64_t seed = 0; seed < 600; ++seed) {
    Dice dice(seed);
    const std::string pattern = random_pattern(dice, static_cast<int>(seed % 4));
    const Syntax syntax = dice.pick({Syntax::old_style, Syntax::new_style});
    for (int variant = 0; variant < 8; ++variant) {
      const std::string text = with_literals(pattern, dice);
      const auto direct = outcome_of([&] { return parse_expression(text, syntax, {"", 1, 1}); });
      const auto cached = outcome_of([&] { return cache.parse(text, syntax); });
      CAPTURE(seed, text, syntax);
      REQUIRE(cached.second == direct.second);
      REQUIRE(cached.first == direct.first);
      parsed += direct.second.empty() ? 1 : 0;
    }
  }
  CHECK(parsed > 2000);
}

TEST_CASE("texts that differ in a literal or a clause share the rest of their tree") {
  const AdFile file = read_ads_from_text(GENERATE("Start = f(1) + 2\n\nStart = f(1) + 3\n",
                                                  "Start = f(1) && x\n\nStart = f(1) || !y\n"));
  const auto call_in = [](const Ad& ad) {
    return ad.find(Name("Start"))->as<Binary>()->left.as<Call>();
  };
  CHECK(call_in(file.ads[0]) == call_in(file.ads[1]));
}
