#include "collector/pages/pages.h"

#include <catch2/catch.hpp>

#include "tests/tools/browser.h"

namespace parley::testing {

TEST_CASE("a standalone page carries Chart.js, and keeps markup in its title and data as text") {
  const std::string name = "</title></script><!--<script>alert(1)</script>&amp;";
  const std::string page = pages::standalone_page(name, {{"name", name}, {"size", 3}}, {});
  CHECK_THAT(page, Catch::Contains("Released under the MIT License"));

  const Scratch files;
  Browser browser;
  browser.open("file://" + files.write("page.html", page));
  browser.evaluate(R"(
    const frames = [Charts.frame("over time"), Charts.frame("bars")];
    const table = Dom.table([{title: "Name", cell: (row) => row.name}], [DATA]);
    document.body.append(Dom.element("main", {}, Dom.section("all", "All", table, frames)));
    const series = [{label: DATA.name, values: [1, DATA.size]}, {label: "b", values: [2, 1]},
                    {label: "limit", values: [5, 5], dashed: true}];
    Charts.overTime(frames[0], {times: [0, 86400], series, stacked: true});
    Charts.bars(frames[1], {labels: [DATA.name, "b"], series}).id)");
  browser.set_screen(400, true);
  browser.screenshot("standalone");
  CHECK(browser.texts("title, td") == std::vector{name, name});
  CHECK(browser.evaluate("Chart.instances[0].scales.y.max") == 5);
  CHECK_THAT(browser.errors(), Catch::Equals(std::vector<std::string>{}));

  browser.evaluate("document.body.append(Dom.element('img', {src: 'page.png'}))");
  browser.wait_for("document.images[0].complete");
  CHECK_THAT(browser.errors().at(0), Catch::Contains("Content Security Policy"));
}

}  // namespace parley::testing
