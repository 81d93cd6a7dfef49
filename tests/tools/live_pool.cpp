#include "tests/tools/live_pool.h"

#include <stdexcept>
#include <thread>

#include <boost/json/parse.hpp>
#include <fmt/format.h>

#include "classad/support/text.h"

namespace parley::testing {
namespace {

Outcome successful(Outcome outcome) {
  if (outcome.status == 0) return outcome;
  throw std::runtime_error(fmt::format("exit {}: {}", outcome.status, outcome.err));
}

bool answers(const http::Endpoint& endpoint) {
  try {
    return http::Client(endpoint).send({.path = "/v1/whoami"}).ok();
  } catch (const http::Unreachable&) {
    return false;
  }
}

}  // namespace

bool eventually(const std::function<bool()>& condition) {
  const auto give_up = std::chrono::steady_clock::now() + std::chrono::minutes(1);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > give_up) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return true;
}

void make_certificate(const Scratch& folder, const std::string& name, const std::string& subject) {
  successful(Process({"req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
                      "-noenc", "-subj", "/CN=" + name, "-addext", "subjectAltName=" + subject,
                      "-out", name + ".pem", "-keyout", name + ".key"},
                     {.folder = folder.folder(), .program = "openssl"})
                 .wait());
}

LivePool::LivePool(PoolSetup setup) : setup_(std::move(setup)) {
  namespace fs = std::filesystem;
  fs::permissions(files_.folder(), fs::perms::all | fs::perms::sticky_bit);
  files_.write("pool.conf", setup_.config);
  if (setup_.tls) make_certificate(files_, "server", "IP:127.0.0.1");
  start_server();
}

// The workers go first, while there is a server to take their jobs back.
LivePool::~LivePool() { workers_.clear(); }

http::Endpoint LivePool::endpoint() const {
  return {.socket = std::filesystem::path(dir()) / http::kSocketName};
}

RunOptions LivePool::local() const {
  return {.folder = files_.folder(), .environment = {{"PARLEY_DIR", dir()}}};
}

RunOptions LivePool::remote(const std::string& token) const {
  return {.folder = files_.folder(),
          .environment = {{"PARLEY_SERVER", url_},
                          {"PARLEY_CA_FILE", files_.path("server.pem")},
                          {"PARLEY_TOKEN", token}}};
}

Outcome LivePool::run(const std::vector<std::string>& arguments) const {
  return run_parley(arguments, local());
}

boost::json::value LivePool::json(std::vector<std::string> arguments) const {
  arguments.emplace_back("--json");
  return boost::json::parse(successful(run(arguments)).out);
}

std::string LivePool::submit(const std::string& description) const {
  RunOptions options = local();
  options.input = description;
  const Outcome outcome = successful(run_parley({"submit", "-", "--json"}, options));
  return std::to_string(boost::json::parse(outcome.out).at("cluster").as_int64());
}

std::string LivePool::token(const std::string& user, const std::string& role) const {
  return std::string(trim(successful(run({"token", "create", user, "--role", role})).out));
}

void LivePool::start_server() {
  std::vector<std::string> arguments{"serve", "--config", config_file()};
  if (setup_.local) arguments.emplace_back("--local");
  if (setup_.tls) {
    arguments.insert(arguments.end(), {"--listen", url_.empty() ? "127.0.0.1:0" : url_,
                                       "--certificate", "server.pem", "--key", "server.key"});
  }
  server_.reset();
  server_ = std::make_unique<Process>(arguments, local());
  if (!eventually([this] { return !server_->running() || answers(endpoint()); }) ||
      !server_->running()) {
    throw std::runtime_error("the server did not start: " + server_->log());
  }
  if (!setup_.tls) return;
  constexpr std::string_view kHost = "https://127.0.0.1:";
  const std::string log = server_->log();
  url_ = fmt::format("{}{}", kHost, std::stoi(log.substr(log.find(kHost) + kHost.size())));
}

Process& LivePool::start_worker(const std::vector<std::string>& arguments,
                                const std::string& token) {
  std::vector<std::string> words{"worker"};
  words.insert(words.end(), arguments.begin(), arguments.end());
  return *workers_.emplace_back(
      std::make_unique<Process>(words, token.empty() ? local() : remote(token)));
}

}  // namespace parley::testing
