#pragma once

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <catch2/catch.hpp>

#include "tests/tools/live_pool.h"

namespace parley::testing {

// A real `parley serve --pool`, which finds the configuration as HTCondor's daemons do.
class SeatServer {
 public:
  SeatServer(std::string collector, std::string token_file, std::string config_file)
      : collector_(std::move(collector)),
        token_file_(std::move(token_file)),
        options_{
            .environment = {{"PARLEY_DIR", dir()}, {"CONDOR_CONFIG", std::move(config_file)}}} {}

  std::string dir() const { return files_.path("seat"); }
  // For the runs from now on.
  void set_variable(const std::string& name, std::string value) {
    options_.environment[name] = std::move(value);
  }
  Process& process() { return *process_; }
  // Of every run so far.
  std::string log() const { return earlier_logs_ + (process_ ? process_->log() : ""); }

  // Stops the last run, if need be, and does not wait.
  Process& launch(std::vector<std::string> arguments = {}) {
    if (process_) earlier_logs_ += process_->stop().err;
    arguments.insert(arguments.begin(),
                     {"serve", "--verbose", "--pool", collector_, "--token", token_file_});
    return *(process_ = std::make_unique<Process>(arguments, options_));
  }

  // Returns once a cycle has ended.
  void start(std::vector<std::string> arguments = {}) {
    launch(std::move(arguments));
    eventually([this] { return !process_->running() || count("a cycle ") > 0; });
    INFO(process_->log());
    REQUIRE(count("a cycle ") > 0);
  }

  // How often this run has logged the words.
  std::size_t count(const std::string& words) const {
    const std::string text = process_->log();
    std::size_t times = 0;
    for (auto at = text.find(words); at != std::string::npos; at = text.find(words, at + 1))
      ++times;
    return times;
  }
  bool logs(const std::string& words, std::size_t times = 1) const {
    return eventually([&] { return count(words) >= times; });
  }

  Outcome run(const std::vector<std::string>& arguments) const {
    return run_parley(arguments, options_);
  }
  boost::json::value json(std::vector<std::string> arguments) const {
    arguments.emplace_back("--json");
    const Outcome outcome = run(arguments);
    if (outcome.status != 0) throw std::runtime_error(outcome.err);
    return boost::json::parse(outcome.out);
  }
  // A figure from `parley usage`; -1 for an unknown submitter.
  double figure_of(const std::string& submitter, const std::string& key) const {
    const boost::json::value usage = json({"usage"});
    for (const boost::json::value& one : usage.at("submitters").as_array()) {
      if (one.at("name").as_string() == submitter) return one.at(key).to_number<double>();
    }
    return -1;
  }
  http::Response get(const std::string& path) const {
    return http::Client({.socket = std::filesystem::path(dir()) / http::kSocketName})
        .send({.path = path});
  }

 private:
  Scratch files_;
  std::string collector_;
  std::string token_file_;
  RunOptions options_;
  std::string earlier_logs_;
  std::unique_ptr<Process> process_;
};

}  // namespace parley::testing
