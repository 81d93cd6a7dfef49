#include "classad/io/read.h"

#include <cstdio>
#include <fstream>
#include <thread>

#include <boost/iostreams/device/back_inserter.hpp>
#include <boost/iostreams/filter/gzip.hpp>
#include <boost/iostreams/filtering_stream.hpp>
#include <catch2/catch.hpp>
#include <fmt/format.h>
#include <sys/stat.h>

#include "classad/io/write.h"
#include "classad/parse.h"
#include "tests/classad/io/printing.h"
#include "tests/support/scratch.h"

using namespace parley;
using namespace parley::classad;
using namespace std::string_literals;
using Catch::Contains;

namespace {

const std::vector<ReadOptions> kWaysToRead = {
    {}, {.block_bytes = 1}, {.threads = 2, .block_bytes = 7}, {.threads = 4, .block_bytes = 300}};

std::string gzipped(std::string_view text) {
  std::string packed;
  boost::iostreams::filtering_ostream out;
  out.push(boost::iostreams::gzip_compressor());
  out.push(boost::iostreams::back_inserter(packed));
  out << text;
  out.reset();
  return packed;
}

std::string refusal_of(std::string_view text, const ReadOptions& options = {}) {
  try {
    read_ads_from_text(text, "f", options);
  } catch (const Error& error) {
    return error.what();
  }
  return "accepted";
}

std::string clusters_of_jobs(int clusters, int size) {
  std::string text;
  for (int job = 0; job < clusters * size; ++job) {
    for (char letter = 'a'; letter <= 'z'; ++letter) {
      text += fmt::format("Detail_{} = {}\n", letter, job / size);
      if (letter == 'm' && job % size == 2) text += "HoldReason = \"full\"\n";
    }
    text += fmt::format("MyType = \"Job\"\nProcId = {}\n\n", job % size);
  }
  return text;
}

}  // namespace

TEST_CASE("the same two ads are read from every layout") {
  const std::vector<Ad> expected = {parse_ad(R"([Name = "a"; Rank = Mips / 2; L = {1, "x"}])"),
                                    parse_ad(R"([Name = "b"; Load = -0.5; U = undefined])")};
  const std::string a = "Name = \"a\"\nRank = Mips / 2\nL = { 1,\"x\" }\n";
  const std::string b = "Name = \"b\"\nLoad = -0.5\nU = undefined\n";
  const std::string new_a = R"([ Name = "a"; Rank = Mips / 2; L = { 1,"x" } ])";
  const std::string new_b = R"([ Name = "b"; Load = -0.5; U = undefined ])";
  const std::string json_a = R"({"Name": "a", "Rank": "\/Expr(Mips / 2)\/", "L": [1, "x"]})";
  const std::string json_b = R"({"Name": "b", "Load": -0.5, "U": null})";
  const std::string title = "\n\n-- Schedd: ap.example.org : <192.0.2.1:9618?... @ 01/02/27\n";
  const std::string mark = "\xef\xbb\xbf";

  const std::vector<std::string> layouts = {
      a + "\n" + b + "\n",
      a + "\n" + b.substr(0, b.size() - 1),
      "\n\n" + a + " \t\n\n\n" + b + "\n\n",
      title + a + title + b + "\nAll queues are empty\n",
      a + "*** Offset = 0 ClusterId = 1 ProcId = 0\n" + b + "*** Offset = 51\n",
      mark + a + "\n" + mark + b,
      "# pool\n" + a + "\nName = \"b\"\n  # it's idle\nLoad = -0.5\n// so\nU = undefined\n",
      "Name = \"a\"\r\nRank = Mips / 2\r\nL = { 1,\"x\" }\r\n\r\n" + b,
      "  name=\"a\"\nRANK\t=  Mips/2 \nL ={1 , \"x\"}\n\nName = \"b\"\nLoad=-0.5\nU = UNDEFINED",
      "Rank = 1\nName = \"a\"\n" + a + "\nload = 7\n" + b,
      "{\n" + new_a + "\n,\n" + new_b + "\n}\n",
      new_a + new_b,
      "{\n}\n" + title + "{" + new_a + "}\n" + title + "{" + new_b + "}",
      "/* ] */\n[\r\n Name = \"a\"; // it's ]\r\n 'Rank' = Mips\n / 2;\n L = {1,\"x\"};\n]" + new_b,
      "[\n" + json_a + "\n,\n" + json_b + "\n]\n",
      json_a + "\n" + json_b + "\n",
      mark + "[\n]\n[" + json_a + "]\r\n[" + json_b + "]",
      R"json([{"N\u0061me":"\u0061","Rank":"/Expr(Mips \/ 2)/","L":[1,"x"]},)json" + json_b + "]",
      gzipped(a + "\n" + b),
      gzipped(a + "\nNa") + gzipped("") + gzipped(b.substr(2)),
      gzipped(json_a) + gzipped(json_b),
  };
  for (const std::string& text : layouts) {
    for (const ReadOptions& options : kWaysToRead) {
      CAPTURE(text, options.block_bytes);
      const AdFile file = read_ads_from_text(text, "f", options);
      CHECK(file.ads == expected);
      CHECK(file.warnings.empty());
    }
  }
}

TEST_CASE("empty output holds no ads") {
  for (const std::string& text :
       {""s, "\n"s, "[\n]\n"s, "{\n}\n"s, "[]\n[]"s, "-- Schedd: a\n"s, "# none"s, gzipped("")}) {
    CAPTURE(text);
    CHECK(read_ads_from_text(text).ads.empty());
  }
}

TEST_CASE("each form has its own use of the backslash") {
  const std::vector<Ad> expected = {parse_ad(R"([A = "\\d\""; B = "C:\\"])")};
  CHECK(read_ads_from_text("A = \"\\d\\\"\"\r\nB = \"C:\\\"\r\n").ads == expected);
  CHECK(read_ads_from_text(R"([A = "\\d\""; B = "C:\\"])").ads == expected);
  CHECK(read_ads_from_text(R"({"A": "\\d\"", "B": "C:\\"})").ads == expected);
}

TEST_CASE("JSON strings keep bytes that are not UTF-8") {
  CHECK(read_ads_from_text("{\"A\": \"\xe9\", \"B\": [\"\\t\xe9\"]}").ads ==
        std::vector{parse_ad(R"([A = "\351"; B = {"\t\351"}])")});
}

TEST_CASE("each ad knows its first line") {
  for (const char* text : {"\n# one\nA = 1\n\n\nA = 1\nB = 2\n***\nA = 1\n",
                           "{\n\n[A = 1]\n,\n\n[A = 1;\nB = 2]\n,\n[A = 1]}"}) {
    for (const ReadOptions& options : kWaysToRead) {
      CHECK(read_ads_from_text(text, "f", options).lines == std::vector<std::size_t>{3, 6, 9});
    }
  }
}

TEST_CASE("a fault is named with its place, however the file is cut") {
  const std::vector<std::array<std::string, 3>> cases = {
      {"A = 1\n\nB = 2 +* 3\n", "f:3:8:", ""},
      {"A = 1\n\nB 2\n", "f:3:3:", "Name = value"},
      {"A = 1\n\nB =\n", "f:3:4:", "B has no value"},
      {"A = 1\n\nB = \"cut sho", "f:3:5:", ""},
      {"A = 1\n\nB = { 1,2\n", "f:3:", ""},
      {"Name  OpSys  Arch\n", "f:1:7:", "-long"},
      {"Name = \"a\"\nCpus = 1\nname = \"b\"\n", "f:3:1:", "run together"},
      {"ClusterId = 1\nProcId = 0\n\nClusterId = 1\nProcId = 0\nClusterId = 1\nProcId = 1\n",
       "f:7:1:", "blank line"},
      {"A = 1\n\n" + std::string(2000, 'N') + " = 1\n", "f:3:1:", "name"},
      {"\xff\xfe"
       "A\0 \0=\0"s,
       "f:1:1:", "UTF-16"},
      {"A\0 \0=\0 \0"s, "f:1:1:", "UTF-16"},
      {"\x7f"
       "ELF\2\1\1\0\0"s,
       "f:1:1:", "binary"},
      {std::string(100, '\n') + "A = 1\n\0\0\0\n"s, "f:102:1:", "binary"},
      {"A\xc2\xa0= 1\n", "f:1:2:", "no-break space"},
      {"\x1b[1mA = 1\n", "f:1:1:", "colour code"},
      {"# pool\rA = 1\rB = 2\r", "f:1:1:", "carriage return"},
      {"<?xml version=\"1.0\"?>\n", "f:", "XML"},
      {"[A = 1][B = 2][C = 1 +* 2]", "f:1:23:", ""},
      {"[A = 1]\n[B = 1 +\n  * 2]", "f:3:3:", ""},
      {"[A = 1]\n[B 2]", "f:2:4:", "Name = value"},
      {"[A = 1]\n[true = 2]", "f:2:2:", "Name = value"},
      {"[A = 1]\n[B = 2}", "f:2:7:", "missing bracket"},
      {"[A = 1]\n[B = 2; C = \"x]\n", "f:2:9:", "not closed"},
      {"[A = 1]\nB = 2\n", "f:2:1:", "one form"},
      {"{[A=1]}{", "f:2:1:", "cut short"},
      {"{\n[A = 1]\n,\n", "f:4:1:", "cut short"},
      {"[{\"A\": 1},\n{\"B\": 2}\n", "f:3:1:", "cut short"},
      {"[{\"A\": 1},\n{\"B\": 2,", "f:3:1:", "cut short"},
      {"{\"A\": 1}\n{\"B\": [1, ?]}", "f:2:11:", "not valid JSON"},
      {"{\"A\": 1}\n{\"B\": 1 \"C\": 2}", "f:2:9:", "expected ','"},
      {"{\"A\": 1}\n{\"B\": \"\\/Expr(1 +)\\/\"}", "f:2:7:", "Expr"},
      {"{\"\": 1}", "f:1:2:", "cannot be empty"},
      {"['' = 1]", "f:1:2:", "cannot be empty"},
      {"{\"A\": {\"\": 1}}", "f:1:", "cannot be empty"},
      {"{\"A\": \"\\u0000\"}", "f:1:7:", "u0000"},
  };
  for (const auto& refusal : cases) {
    const std::string message = refusal_of(refusal[0]);
    CAPTURE(refusal[0]);
    CHECK_THAT(message, Catch::StartsWith(refusal[1]) && Contains(refusal[2]));
    for (const ReadOptions& way : kWaysToRead) CHECK(refusal_of(refusal[0], way) == message);
  }
}

TEST_CASE("of many faults the first is reported at any thread count") {
  std::string text = clusters_of_jobs(10, 5);
  const auto line = std::ranges::count(text, '\n') + 1;
  for (int i = 0; i < 500; ++i) text += "Broken\n\n";
  for (unsigned threads = 1; threads <= 8; ++threads) {
    CHECK_THAT(refusal_of(text, {.threads = threads, .block_bytes = 16}),
               Catch::StartsWith(fmt::format("f:{}:7:", line)));
  }
}

TEST_CASE("ads without identity that may have run together get a warning") {
  const AdFile file = read_ads_from_text("A = 0\n\nA = 1\nB = 1\nA = 2\nB = 2\n", "f");
  CHECK(file.ads.back() == parse_ad("[A = 2; B = 2]"));
  REQUIRE(file.warnings.size() == 1);
  CHECK(file.warnings[0].where == Location{"f", 3, 1});
}

TEST_CASE("size and nesting are bounded") {
  const std::string huge(std::size_t{65} << 20, 'x');
  CHECK_THAT(refusal_of("A = 1\n\nB = \"" + huge + "\"\n"),
             Contains("f:3:1") && Contains("64 MiB"));
  CHECK_THAT(refusal_of("{\"B\": \"" + huge + "\"}"), Contains("64 MiB"));
  const std::string lists = std::string(50'000, '{') + std::string(50'000, '}');
  const std::string arrays = std::string(50'000, '[') + std::string(50'000, ']');
  for (const std::string& text :
       {"A = " + lists, "[A = " + lists + "]", "{\"A\":" + arrays + "}"}) {
    CHECK_THAT(refusal_of(text), Catch::StartsWith("f:1:"));
  }
}

TEST_CASE("damaged gzip is refused") {
  const std::string first = gzipped(clusters_of_jobs(2, 2));
  const std::string packed = first + gzipped("A = 1\n");
  for (std::size_t size = 2; size < packed.size(); ++size) {
    CAPTURE(size, first.size());
    if (size != first.size()) CHECK_THAT(refusal_of(packed.substr(0, size)), Contains("gzip"));
  }
  for (const std::size_t at : {std::size_t{40}, first.size() - 6, packed.size() - 6}) {
    std::string corrupt = packed;
    corrupt[at] ^= 1;
    CHECK_THAT(refusal_of(corrupt), Contains("gzip"));
  }
}

TEST_CASE("the jobs of a cluster share a base, in every form") {
  const std::vector<Ad> jobs = read_ads_from_text(clusters_of_jobs(3, 5)).ads;
  for (const FileForm form : {FileForm::long_form, FileForm::bracketed, FileForm::json}) {
    const std::vector<Ad> ads = read_ads_from_text(format_ads(jobs, form)).ads;
    REQUIRE(ads.size() == 15);
    for (std::size_t i = 0; i < ads.size(); ++i) {
      REQUIRE(ads[i].base() != nullptr);
      CHECK(ads[i].base() == ads[i / 5 * 5].base());
      CHECK(ads[i].own().size() == (i % 5 == 2 ? 2 : 1));
      CHECK((ads[i].find(Name("HoldReason")) != nullptr) == (i % 5 == 2));
    }
  }
}

TEST_CASE("each ad keeps its own spelling of a name") {
  CHECK(format_ads(read_ads_from_text("Cpus = 1\n\nCPUS = 1\n\nCpus = 1\n").ads,
                   FileForm::long_form) == "Cpus = 1\n\nCPUS = 1\n\nCpus = 1\n\n");
}

TEST_CASE("files, pipes and standard input are read alike") {
  const testing::Scratch scratch;
  const std::string text = clusters_of_jobs(100, 10);
  const std::vector<Ad> expected = read_ads_from_text(text).ads;
  const std::string content = GENERATE(false, true) ? gzipped(text) : text;
  const std::string path = scratch.write("jobs", content);

  SECTION("a file, with progress") {
    std::vector<std::pair<std::uint64_t, std::uint64_t>> reports;
    const auto progress = [&](auto bytes, auto total) { reports.emplace_back(bytes, total); };
    CHECK(read_ads(path, {.threads = 3, .progress = progress, .block_bytes = 5000}).ads ==
          expected);
    CHECK(std::ranges::is_sorted(reports));
    CHECK(reports.back().first == content.size());
    CHECK(reports.back().second == content.size());
  }
  SECTION("a pipe") {
    const std::string pipe = scratch.path("pipe");
    REQUIRE(mkfifo(pipe.c_str(), 0600) == 0);
    const std::jthread writer([&] { std::ofstream(pipe) << content; });
    CHECK(read_ads(pipe, {.threads = 2}).ads == expected);
  }
  SECTION("standard input") {
    REQUIRE(std::freopen(path.c_str(), "rb", stdin) != nullptr);
    CHECK(read_ads("-").ads == expected);
  }
}

TEST_CASE("a path that cannot be read is named") {
  const testing::Scratch scratch;
  CHECK_THROWS_WITH(read_ads(scratch.path("absent")), Contains("absent: cannot open"));
  CHECK_THROWS_WITH(read_ads(scratch.folder()), Contains("directory"));
}
