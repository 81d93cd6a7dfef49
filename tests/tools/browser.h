#pragma once

#include <fstream>
#include <memory>
#include <string>
#include <vector>

#include <boost/json/object.hpp>

#include "tests/tools/run.h"

namespace parley::testing {

// One tab of a headless Chromium, which can reach only files and 127.0.0.1, and trusts any
// certificate there. Each call throws if the browser refuses it, or if a script throws.
class Browser {
 public:
  Browser();
  ~Browser();

  // Returns once the page has loaded.
  void open(const std::string& url);
  // The value of a JavaScript expression, or of the promise that it gives.
  boost::json::value evaluate(const std::string& expression);
  // Until the expression is truthy, for at most a minute.
  void wait_for(const std::string& expression);
  // The text of each element that the CSS selector matches.
  std::vector<std::string> texts(const std::string& selector);

  // Uncaught exceptions, console errors, failed loads, breaches of policy and dialogs so far.
  const std::vector<std::string>& errors();

  void set_screen(int width, bool dark = false);
  // Saves the whole page as NAME.png in the folder PARLEY_SCREENSHOTS, if that is set.
  void screenshot(const std::string& name);

 private:
  // A command of the DevTools protocol, and its result.
  boost::json::object call(std::string_view method, boost::json::object parameters = {});
  void send(std::string_view method, boost::json::object parameters);
  void notice(const boost::json::object& event);

  Scratch folder_;
  std::unique_ptr<Process> chromium_;
  std::ofstream commands_;
  std::ifstream replies_;
  std::string tab_;
  std::int64_t last_id_ = 0;
  std::vector<std::string> errors_;
};

}  // namespace parley::testing
