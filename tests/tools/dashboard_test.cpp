#include <catch2/catch.hpp>

#include "classad/support/text.h"
#include "tests/tools/browser.h"
#include "tests/tools/watched_pool.h"

namespace parley::testing {
namespace {

using Catch::Contains;
using Catch::VectorContains;
using Texts = std::vector<std::string>;

// A running `parley dashboard`.
class Relay {
 public:
  explicit Relay(const LivePool& pool) {
    RunOptions options = pool.local();
    options.output = pool.files().write("address", "");
    process_ = std::make_unique<Process>(Texts{"dashboard"}, options);
    REQUIRE(eventually([&] { return contents_of(options.output).ends_with('\n'); }));
    address_ = trim(contents_of(options.output));
  }

  const std::string& address() const { return address_; }
  std::string key() const { return address_.substr(address_.find('=') + 1); }

 private:
  std::unique_ptr<Process> process_;
  std::string address_;
};

void wait_for_text(Browser& browser, std::string_view selector, std::string_view text) {
  browser.wait_for(
      fmt::format("[...document.querySelectorAll('{}')].some((e) => e.checkVisibility() && "
                  "e.textContent.includes({}))",
                  selector, serialize(boost::json::string(text))));
}

void fill_in(Browser& browser, std::string_view selector, std::string_view text) {
  browser.evaluate(fmt::format(
      "{{ const field = document.querySelector('{}'); field.value = {};"
      "for (const kind of ['input', 'change']) field.dispatchEvent(new Event(kind)); }}",
      selector, serialize(boost::json::string(text))));
}

void click(Browser& browser, std::string_view selector) {
  browser.evaluate(fmt::format("document.querySelector('{}').click()", selector));
}

void wait_for_series(Browser& browser, std::string_view panel, std::string_view label) {
  browser.wait_for(
      fmt::format("Chart.getChart(document.querySelector('{} canvas'))?.data.datasets.some("
                  "(set) => set.label === {})",
                  panel, serialize(boost::json::string(label))));
}

void check_nothing_injected(Browser& browser) {
  CHECK(browser.texts("main :is(img, script, i), td.name b").empty());
  CHECK_THAT(browser.errors(), Catch::Equals(Texts{}));
}

TEST_CASE("the dashboard shows a pool, with markup in names as text") {
  const WatchedPool pool;
  pool.fill();
  const Relay relay(pool);
  Browser browser;
  browser.open(relay.address());
  wait_for_text(browser, "#updated", "Updated");
  CHECK(browser.evaluate("location.hash") == "");

  const std::string submitter = "physics.higgs." + kMarkupUser + "@site";
  CHECK(browser.texts("#groups td.name") == Texts{"Whole pool", "biology", "physics", "higgs"});
  CHECK_THAT(browser.texts("#users td"), VectorContains(submitter));
  CHECK_THAT(browser.texts("#users td"), VectorContains(std::string("<none>")));
  CHECK(browser.texts("#machines td.name") == Texts{kMarkupHost, "a"});
  CHECK(browser.texts("#resources tr:nth-child(4) .number") == Texts{"5", "4", "1"});
  CHECK_THAT(browser.texts("#machines td"), VectorContains(std::string("4 of 51 free")));
  CHECK(browser.texts("#reasons td.number") == Texts{"4", "1"});
  const Texts reasons = browser.texts("#queue td.prose");
  REQUIRE(reasons.size() == 12);
  CHECK_THAT(reasons[0], Contains("On slot1_"));
  CHECK_THAT(reasons[7], Contains("physics") && Contains("is at its quota"));
  CHECK(reasons[11] == "<i>on purpose</i>");
  wait_for_series(browser, "#cycles", "Cycle");
  wait_for_series(browser, "#usage", "physics");
  browser.screenshot("dashboard-wide");
  fill_in(browser, "#usage select", "by user");
  wait_for_series(browser, "#usage", submitter);

  browser.set_screen(380, true);
  browser.screenshot("dashboard-narrow");
  CHECK(browser.evaluate("document.documentElement.scrollWidth") == 380);

  // No configuration may give a group such a name, so one is renamed on its way to the page.
  browser.evaluate(R"({
    const real = fetch;
    fetch = async (...request) => new Response((await (await real(...request)).text())
      .replaceAll("biology", "<img src=x onerror=alert(3)>"));
  })");
  fill_in(browser, "#usage select", "");
  wait_for_series(browser, "#usage", "<img src=x onerror=alert(3)>");
  wait_for_text(browser, "#groups td", "<img src=x onerror=alert(3)>");
  check_nothing_injected(browser);

  CHECK_THROWS_WITH(browser.evaluate("document.body.innerHTML = '<p>'"), Contains("TrustedHTML"));
}

TEST_CASE("the dashboard follows a pool from empty to busy, away, and back") {
  WatchedPool pool;
  const Relay relay(pool);
  Browser browser;
  browser.open(relay.address());
  wait_for_text(browser, "#headline", "This pool is empty");
  wait_for_text(browser, "#queue", "The queue is empty");
  browser.screenshot("dashboard-empty");

  pool.add_jobs("ana", "biology", 40);
  wait_for_text(browser, "#queue .pager", "1–15 of 40");
  click(browser, "#queue button:last-child");
  wait_for_text(browser, "#queue .pager", "16–30 of 40");
  CHECK(browser.texts("#queue td").at(0) == "1.15");
  fill_in(browser, "#queue input", "1.39");
  wait_for_text(browser, "#queue td", "1.39");
  fill_in(browser, "#queue select", "held");
  wait_for_text(browser, "#queue", "Nothing matches");
  check_nothing_injected(browser);

  pool.server().stop();
  wait_for_text(browser, "#trouble", "The server is unreachable");
  browser.screenshot("dashboard-unreachable");
  pool.start_server();
  browser.wait_for("document.querySelector('#trouble').hidden");
}

TEST_CASE("the dashboard draws a plan's bookings under its capacity") {
  const WatchedPool pool("GROUP_RESERVABLE_physics.higgs = true\n");
  pool.fill();
  const std::int64_t now = pool.view("summary").at("time").as_int64();
  pool.book("<i>fit</i>", 3, now + 3600, now + 7200);
  pool.book("scan", 1, now + 5400, now + 9000);
  const Relay relay(pool);
  Browser browser;
  browser.open(relay.address());
  wait_for_series(browser, "#plans", "<i>fit</i> (ana)");
  wait_for_text(browser, "#plans", "0 of 4 cores booked now; 2 reservations");
  const auto drawn = [&] {
    return serialize(browser.evaluate(
        "Chart.getChart(document.querySelector('#plans canvas')).data.datasets.map("
        "(set) => set.data.map(({y}) => y))"));
  };
  CHECK(drawn() == "[[0,3,3,0,0,0],[0,0,1,1,0,0],[4,4,4,4,4,4]]");
  browser.screenshot("dashboard-plans");

  fill_in(browser, "#plans select", "memory");
  wait_for_series(browser, "#plans", "Booked");
  CHECK_THAT(drawn(), Catch::StartsWith("[[0,3145728,4194304,1048576,0,0],"));
  check_nothing_injected(browser);
}

TEST_CASE("the panel of holds gives their cost in core-hours") {
  const WatchedPool pool;
  const Relay relay(pool);
  Browser browser;
  browser.open(relay.address());
  wait_for_text(browser, "#updated", "Updated");
  CHECK(browser.evaluate("document.querySelector('#holds').hidden") == true);
  browser.evaluate(R"({
    const panel = holdsPanel();
    document.querySelector("#holds").replaceWith(panel.element);
    panel.refresh({held_machines: 1, idle_core_seconds: 9000, holds: [
      {machine: "<i>n1</i>", job: "7.0", submitter: "ana@site", since: 0, ready_at: null,
       idle_cores: 6, idle_core_seconds: 5400}]});
  })");
  CHECK(browser.texts("#holds td:not(.extra)") == Texts{"<i>n1</i>", "7.0", "6", "1.5"});
  wait_for_text(browser, "#holds", "2.5 idle core-hours");
  check_nothing_injected(browser);
}

TEST_CASE("on the network the dashboard asks for a token, until that is revoked") {
  WatchedPool pool;
  const std::string token = pool.token("ana");
  Browser browser;
  const auto sign_in = [&](const std::string& text) {
    fill_in(browser, "#token", text);
    click(browser, "#sign-in button");
  };
  browser.open(pool.url());
  wait_for_text(browser, "#sign-in", "needs a token");
  browser.screenshot("dashboard-sign-in");
  sign_in("parley_wrong");
  wait_for_text(browser, "#sign-in", "unknown to the server");
  sign_in(" " + token + " ");
  wait_for_text(browser, "#headline", "This pool is empty");
  CHECK_THAT(serialize(browser.evaluate("[location.href, document.cookie, {...localStorage}, "
                                        "performance.getEntries().map((one) => one.name)]")),
             !Contains(token));

  REQUIRE(pool.run({"token", "revoke", "1"}).status == 0);
  wait_for_text(browser, "#sign-in", "revoked");
  CHECK(browser.evaluate("sessionStorage.length") == 0);

  pool.server().stop();
  sign_in(token);
  wait_for_text(browser, "#trouble", "The server is unreachable");
}

TEST_CASE("parley dashboard passes on only the dashboard's requests, for whoever has its key") {
  const WatchedPool pool;
  const Relay relay(pool);
  Browser browser;
  browser.open(relay.address().substr(0, relay.address().find('#')));
  wait_for_text(browser, "#sign-in", "open the whole address");
  const auto status = [&](std::string_view method, std::string_view path, std::string_view key) {
    return browser.evaluate(
        fmt::format("fetch('{}', {{method: '{}', headers: {{Authorization: 'Bearer {}'}}}}).then(r "
                    "=> r.status)",
                    path, method, key));
  };
  CHECK(status("GET", "/v1/dashboard/summary", relay.key()) == 200);
  CHECK(status("GET", "/v1/dashboard/summary", "wrong") == 401);
  CHECK(status("GET", "/v1/tokens", relay.key()) == 404);
  CHECK(status("POST", "/v1/clusters", relay.key()) == 405);

  const Outcome no_pool = run_parley({"dashboard", "--dir", pool.files().path("elsewhere")});
  CHECK(no_pool.status == 1);
  CHECK_THAT(no_pool.err, Contains("parley serve"));
}

}  // namespace
}  // namespace parley::testing
