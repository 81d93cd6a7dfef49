#include <cmath>
#include <sstream>
#include <utility>

#include <catch2/catch.hpp>
#include <fmt/format.h>

#include "classad/name_budget.h"
#include "classad/parse.h"
#include "collector/htcondor/wire/vocabulary.h"
#include "tests/htcondor/wire/tape.h"

namespace parley::wire {
namespace {

using Catch::Contains;
using classad::Ad;
using classad::Name;
using classad::parse_ad;
using namespace std::string_literals;

template <typename T>
concept Printable = fmt::is_formattable<T>::value || std::convertible_to<T, std::string_view> ||
    requires(std::ostream& out, const T& value) {
  out << value;
};
static_assert(Printable<std::string> && !Printable<Secret>);

// What one end says, the other hears.
class Line {
 public:
  explicit Line(bool encrypted) : encrypted_(encrypted) {}

  Connection speaker() { return connection_on(raw_speaker()); }
  std::unique_ptr<Channel> raw_speaker() { return channel_on(spoken_, encrypted_); }
  std::string& bytes() { return spoken_.said; }
  Connection listener(std::size_t piece = 4096) {
    heard_.heard = spoken_.said;
    return connection_on(channel_on(heard_, encrypted_, piece));
  }

  // A collector's reply, with each ad as its lines.
  void say_reply(const std::vector<std::vector<std::string>>& ads) {
    const auto channel = raw_speaker();
    for (const std::vector<std::string>& lines : ads) {
      channel->put_integer(1).put_integer(std::ssize(lines));
      for (const std::string& line : lines) channel->put_text(line);
      channel->put_text("").put_text("");
    }
    channel->put_integer(0).end_message();
    channel->packets().flush();
  }

  std::vector<ReceivedAd> hear_reply(Warnings& warnings) {
    Connection connection = listener();
    return read_reply(connection, warnings);
  }

 private:
  bool encrypted_;
  Tape spoken_;
  Tape heard_;
};

TEST_CASE("a message in the clear is its values behind five bytes") {
  Line line(false);
  line.speaker().send(-2, "hi", parse_ad("[A = 1]"));
  CHECK(line.bytes() ==
        "\1\0\0\0\33"
        "\xff\xff\xff\xff\xff\xff\xff\xfe"
        "hi\0"
        "\0\0\0\0\0\0\0\1A = 1\0\0\0"s);
}

TEST_CASE("values arrive as they were sent, in whatever pieces") {
  Line line(GENERATE(false, true));
  const std::string large(200'000, 'x');
  const Ad ad = parse_ad(R"([Start = Cpus > 2 && Owner =?= "a\"b"; Path = "C:\\x"; Load = 0.1;
                             List = {1, "two", [c = 3]}; Nothing = undefined])");
  Connection speaker = line.speaker();
  speaker.queue(INT64_MIN, "", large, -1234.5678);
  speaker.put(ad, AdEnding::none).send(ad);

  Connection listener = line.listener(GENERATE(7, 1 << 20));
  CHECK(listener.read_integer() == INT64_MIN);
  CHECK(listener.read_text().empty());
  CHECK((listener.read_text() == large));
  CHECK(listener.read_real() == Approx(-1234.5678).epsilon(1e-9));
  listener.read_end();
  listener.read_end();
  CHECK((listener.read_ad(AdEnding::none).ad == ad));
  CHECK((listener.read_ad().ad == ad));
  listener.read_end();
  CHECK_THROWS_AS(listener.read_integer(), Unreachable);
}

TEST_CASE("many ads share bases, keep their own secrets, and can be sent on") {
  constexpr int kCount = 2500;
  std::vector<std::vector<std::string>> texts;
  std::vector<Ad> expected;
  const Ad common = parse_ad(R"([Arch = "X86_64"; Start = Cpus > 1; Rack = 1; Disk = 5])");
  for (int n = 0; n < kCount; ++n) {
    texts.push_back({R"(Arch = "X86_64")", fmt::format(R"(ClaimId = "hidden{}")", n),
                     "Start = Cpus > 1", "Rack = 1", "Disk = 5", fmt::format("Id = {}", n)});
    expected.push_back(common);
    expected.back().set(Name("Id"), classad::Expr(classad::Value::integer(n)));
    if (n % 97 != 0) continue;
    texts.back().emplace_back("RACK = 2");
    expected.back().set(Name("Rack"), classad::Expr(classad::Value::integer(2)));
  }
  Line line(true);
  line.say_reply(texts);
  Warnings warnings;
  const std::vector<ReceivedAd> ads = line.hear_reply(warnings);
  REQUIRE(ads.size() == kCount);
  CHECK(warnings.empty());
  CHECK(ads[1].ad.base() != nullptr);

  Line onward(true);
  Connection speaker = onward.speaker();
  for (const ReceivedAd& received : ads) speaker.put(1).put(received.ad);
  speaker.send(0);
  const std::vector<ReceivedAd> again = onward.hear_reply(warnings);
  for (int n = 0; n < kCount; ++n) {
    CAPTURE(n);
    REQUIRE((ads[n].ad == expected[n] && again.at(n).ad == expected[n]));
    REQUIRE(ads[n].find_secret("ClaimId")->at(0).reveal() == fmt::format("hidden{}", n));
  }
}

TEST_CASE("what an ad changes of its base is sent once") {
  const auto base = std::make_shared<const Ad>(parse_ad(R"([A = "kept"; B = "old"; C = 1])"));
  const Ad ad(base, parse_ad(R"([b = "new"; D = 2])").by_key());
  Line line(false);
  line.speaker().send(ad);
  CHECK_THAT(line.bytes(), !Contains("old"));
  CHECK((line.listener().read_ad().ad == ad));
}

TEST_CASE("secrets reach neither the ad nor a warning") {
  Line line(true);
  const auto channel = line.raw_speaker();
  channel->put_integer(5);  // The mark is not counted.
  for (const char* text :
       {R"(childclaimids = { "hidden1","hidden\"2" })", R"(_condor_PrivKey = "hidden3")", "ZKM",
        R"(Marked = "hidden4")", R"(Capability = "hidden5 +)", "Cpus = 1", "", ""}) {
    channel->put_text(text);
  }
  channel->end_message();
  channel->packets().flush();

  AdBatch batch;
  line.listener().read_ad(batch);
  Warnings warnings;
  const ReceivedAd received = batch.take(warnings).at(0);
  CHECK((received.ad == parse_ad("[Cpus = 1]")));
  CHECK(warnings.empty());
  CHECK((*received.find_secret("ChildClaimIds") ==
         std::vector{Secret("hidden1"), Secret("hidden\"2")}));
  CHECK(received.find_secret("Marked")->at(0).reveal() == "hidden4");
  CHECK(received.find_secret("Capability")->empty());
  CHECK(received.find_secret("Cpus") == nullptr);
  CHECK_THAT(line.bytes(), !Contains("hidden"));
}

TEST_CASE("what cannot travel safely is not sent") {
  Line line(false);
  CHECK_THROWS_WITH(line.speaker().send(Secret("hidden")), Contains("without encryption"));
  CHECK_THROWS_WITH(line.speaker().send(parse_ad(R"([ClaimId = "hidden"])")),
                    Contains("without encryption"));
  CHECK_THROWS_WITH(line.speaker().send("a\0b"s), Contains("NUL"));
  CHECK_THROWS_WITH(line.speaker().send(HUGE_VAL), Contains("not finite"));
  CHECK(line.bytes().empty());
}

TEST_CASE("one odd attribute spoils neither its ad nor the others") {
  Line line(true);
  line.say_reply({{"A = 1 +", "B = 2", " = 3", std::string(2000, 'n') + " = 4"}, {}, {"A = 5"}});
  Warnings warnings;
  const std::vector<ReceivedAd> ads = line.hear_reply(warnings);
  REQUIRE(ads.size() == 3);
  CHECK((ads[0].ad == parse_ad("[A = error; B = 2]")));
  CHECK((ads[1].ad == Ad()));
  CHECK((ads[2].ad == parse_ad("[A = 5]")));
  REQUIRE(warnings.size() == 3);
  CHECK_THAT(warnings[0].message, Contains("the attribute A counts as error"));
}

TEST_CASE("an ad that is cut short is left out of its batch") {
  Line line(true);
  line.say_reply({{"A = 1"}, {"A = 1", "B = 2", "hidden"}});
  Connection listener = line.listener();
  AdBatch batch;
  listener.read_integer();
  listener.read_ad(batch);
  listener.read_integer();
  CHECK_THROWS_WITH(listener.read_ad(batch),
                    "peer: it sent an attribute that is not 'Name = value'");
  Warnings warnings;
  CHECK(batch.take(warnings).size() == 1);
  CHECK_FALSE(listener.is_open());
}

TEST_CASE("bytes that are no packets are refused") {
  const auto [bytes, complaint] = GENERATE(table<std::string, std::string>({
      {"GET / HTTP/1.1\r\n", "does not speak HTCondor's protocol"},
      {"\1\0\0\0\0"s, "does not speak HTCondor's protocol"},
      {"\1\0\20\0\1"s, "packet above the limit of 1048576 bytes"},
      {"\1\0\0\0\3abc"s, "ended too soon"},
      {"\0\0\0\0\3abc"s, "hung up"},
  }));
  Line line(false);
  line.bytes() = bytes;
  CHECK_THROWS_WITH(line.listener().read_integer(), Contains(complaint));
}

TEST_CASE("sizes and counts are held to their limits") {
  const auto [numbers, complaint] = GENERATE(table<std::vector<std::int64_t>, std::string>({
      {{-1}, "an ad of -1 attributes"},
      {{500'001}, "the limit is 500000"},
      {{1, -1}, "string above the limit"},
      {{1, (16 << 20) + 1}, "string above the limit"},
      {{1, 0}, "string that has no end"},
      {{1, 8, -1}, "string that has no end"},
      {{1, 9, 0}, "ended too soon"},
  }));
  Line line(true);
  Connection speaker = line.speaker();
  for (const std::int64_t number : numbers) speaker.put(number);
  speaker.send();
  CHECK_THROWS_WITH(line.listener().read_ad(), Contains(complaint));
}

TEST_CASE("many small messages cannot pass the limit of an answer") {
  Line line(GENERATE(false, true));
  Connection speaker = line.speaker();
  for (int n = 0; n < 3; ++n) speaker.send(n);
  Connection listener = line.listener();
  listener.limit_answer(30);
  for (int n = 0; n < 2; ++n) {
    CHECK(listener.read_integer() == n);
    listener.read_end();
  }
  CHECK(listener.answer_size() == 26);
  CHECK_THROWS_WITH(listener.read_integer(), Contains("above the limit of 30 bytes"));
}

TEST_CASE("a party that has used up its names loses only the attributes that need new ones") {
  const classad::NameBudget budget("the schedd one");
  for (std::size_t n = 0; n < classad::kMostNamesOfOneParty; ++n) {
    classad::name_from_input(fmt::format("Coined{}", n));
  }
  Line line(true);
  line.say_reply({{"OneTooMany = 1", "Coined1 = OneTooMany", "Coined2 = 2"}});
  Warnings warnings;
  const Ad ad = line.hear_reply(warnings).at(0).ad;
  CHECK(*ad.find(Name("Coined2"))->literal()->number() == 2);
  CHECK(ad.find(Name("Coined1"))->literal()->is(classad::Type::error));
  CHECK_FALSE(Name::find("OneTooMany"));
  CHECK_THAT(warnings.at(0).message, Contains("OneTooMany is left out: the schedd one has"));
}

TEST_CASE("a message holds just what is expected") {
  Line line(GENERATE(false, true));
  line.speaker().send(1, 1 << 30);
  Connection listener = line.listener();
  listener.read_integer();
  CHECK_THROWS_WITH(listener.read_end(), Contains("holds more than was expected"));
  CHECK_THROWS_WITH(line.listener().read_real(), Contains("not finite"));
}

TEST_CASE("encrypted packets cannot be dropped, repeated or swapped") {
  Line line(true);
  Connection speaker = line.speaker();
  std::vector<std::string> packets;
  for (int number = 0; number < 3; ++number) {
    speaker.send(number);
    packets.push_back(std::exchange(line.bytes(), {}));
  }
  const auto hear = [&](const std::vector<int>& order) {
    line.bytes().clear();
    for (const int number : order) line.bytes() += packets[number];
    Connection listener = line.listener();
    for (const int number : order) {
      const std::int64_t heard = listener.read_integer();
      CHECK(heard == number);
      listener.read_end();
    }
  };
  hear({0, 1, 2});
  for (const std::vector<int>& order : {std::vector{1}, {0, 2}, {0, 0}, {0, 1, 1}}) {
    CHECK_THROWS_WITH(hear(order), Contains("integrity check"));
  }
}

TEST_CASE("callers cannot coin names without end") {
  Vocabulary vocabulary;
  vocabulary.admit("Requirements = Cpus > 1");
  for (std::size_t n = 2; n < Vocabulary::kMostWords; ++n) {
    vocabulary.admit(fmt::format("Cpus = w{}", n));
  }
  vocabulary.admit("Requirements = w7 + 123456 < Cpus");
  for (const char* attribute :
       {"New = 1", "Cpus = CPUS", "Cpus = 'w7 w8'", "w7 w8 = 1", R"(Cpus = "fresh")"}) {
    CHECK_THROWS_WITH(vocabulary.admit(attribute), Contains("limit of 50000"));
  }
}

}  // namespace
}  // namespace parley::wire
