#include "tests/tools/browser.h"

#include <cstdlib>
#include <stdexcept>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <boost/json/value_to.hpp>
#include <fmt/core.h>
#include <sys/stat.h>

#include "tests/tools/live_pool.h"

namespace parley::testing {
namespace {

// Chromium takes commands on descriptor 3, and answers on 4. The resolver's rule covers addresses
// as well as names. The sandbox is off because it cannot run as root or in most containers.
constexpr const char* kStartChromium = R"(exec 3<commands 4>replies
exec chromium --headless --remote-debugging-pipe --user-data-dir=profile --no-sandbox \
  --host-resolver-rules='MAP * ^NOTFOUND, EXCLUDE 127.0.0.1' --no-proxy-server \
  --disable-background-networking --disable-component-update --disable-sync --disable-extensions \
  --disable-features=MediaRouter,NetworkTimeServiceQuerying,OptimizationHints --no-first-run \
  --disable-gpu --hide-scrollbars --ignore-certificate-errors about:blank)";

}  // namespace

Browser::Browser() {
  for (const char* name : {"commands", "replies"}) mkfifo(folder_.path(name).c_str(), 0600);
  chromium_ = std::make_unique<Process>(std::vector<std::string>{"-c", kStartChromium},
                                        RunOptions{.folder = folder_.folder(), .program = "sh"});
  commands_.open(folder_.path("commands"));
  replies_.open(folder_.path("replies"));
  const auto target = call("Target.createTarget", {{"url", "about:blank"}}).at("targetId");
  tab_ = call("Target.attachToTarget", {{"targetId", target}, {"flatten", true}})
             .at("sessionId")
             .as_string();
  for (const char* command : {"Page.enable", "Runtime.enable", "Log.enable"}) call(command);
  set_screen(1280);
}

Browser::~Browser() {
  tab_.clear();
  if (chromium_->running()) send("Browser.close", {});
  chromium_->wait();
}

void Browser::open(const std::string& url) {
  const boost::json::object result = call("Page.navigate", {{"url", url}});
  if (result.contains("errorText")) throw std::runtime_error(serialize(result));
  wait_for("location.href !== 'about:blank' && document.readyState === 'complete'");
}

boost::json::value Browser::evaluate(const std::string& expression) {
  boost::json::object reply =
      call("Runtime.evaluate",
           {{"expression", expression}, {"returnByValue", true}, {"awaitPromise", true}});
  if (reply.contains("exceptionDetails")) {
    throw std::runtime_error(fmt::format("{}: {}", expression, serialize(reply.at("result"))));
  }
  return reply.at("result").as_object()["value"];
}

void Browser::wait_for(const std::string& expression) {
  if (eventually([&] { return evaluate("Boolean(" + expression + ")").as_bool(); })) return;
  throw std::runtime_error(fmt::format("{} never held; the page says {}; errors: {}", expression,
                                       serialize(evaluate("document.body.innerText")),
                                       errors_.empty() ? "none" : errors_.front()));
}

std::vector<std::string> Browser::texts(const std::string& selector) {
  return boost::json::value_to<std::vector<std::string>>(
      evaluate(fmt::format("[...document.querySelectorAll({})].map((e) => e.textContent)",
                           serialize(boost::json::string(selector)))));
}

const std::vector<std::string>& Browser::errors() {
  evaluate("0");  // reads the events that came before it
  return errors_;
}

void Browser::set_screen(int width, bool dark) {
  call("Emulation.setDeviceMetricsOverride",
       {{"width", width}, {"height", 900}, {"deviceScaleFactor", 1}, {"mobile", false}});
  const boost::json::object scheme{{"name", "prefers-color-scheme"},
                                   {"value", dark ? "dark" : "light"}};
  boost::json::array features;
  features.emplace_back(scheme);
  call("Emulation.setEmulatedMedia", {{"features", features}});
  // Charts follow their frames a few paints later.
  for (int paint = 0; paint < 4; ++paint) evaluate("new Promise(requestAnimationFrame)");
}

void Browser::screenshot(const std::string& name) {
  const char* folder = std::getenv("PARLEY_SCREENSHOTS");
  if (folder == nullptr) return;
  const auto clip = evaluate(
      "({x: 0, y: 0, scale: 1, width: innerWidth, height: document.documentElement.scrollHeight})");
  const auto image =
      call("Page.captureScreenshot", {{"captureBeyondViewport", true}, {"clip", clip}});
  const RunOptions decode{.input = std::string(image.at("data").as_string()), .program = "base64"};
  std::ofstream(fmt::format("{}/{}.png", folder, name)) << Process({"-d"}, decode).wait().out;
}

boost::json::object Browser::call(std::string_view method, boost::json::object parameters) {
  send(method, std::move(parameters));
  const std::int64_t id = last_id_;
  for (std::string text; std::getline(replies_, text, '\0');) {
    boost::json::object message = boost::json::parse(text).as_object();
    if (message.contains("method")) notice(message);
    if (message["id"] != id) continue;
    if (message.contains("error")) throw std::runtime_error(fmt::format("{}: {}", method, text));
    return message.at("result").as_object();
  }
  throw std::runtime_error("Chromium has gone: " + chromium_->log());
}

void Browser::send(std::string_view method, boost::json::object parameters) {
  boost::json::object command{
      {"id", ++last_id_}, {"method", method}, {"params", std::move(parameters)}};
  if (!tab_.empty()) command["sessionId"] = tab_;
  commands_ << serialize(command) << '\0' << std::flush;
}

void Browser::notice(const boost::json::object& event) {
  const std::string_view kind = event.at("method").as_string();
  const boost::json::value& details = event.at("params");
  const bool dialog = kind == "Page.javascriptDialogOpening";
  if (dialog) send("Page.handleJavaScriptDialog", {{"accept", false}});
  if (dialog || kind == "Runtime.exceptionThrown" ||
      (kind == "Runtime.consoleAPICalled" && details.at("type") == "error") ||
      (kind == "Log.entryAdded" && details.at("entry").at("level") == "error")) {
    errors_.push_back(serialize(details));
  }
}

}  // namespace parley::testing
