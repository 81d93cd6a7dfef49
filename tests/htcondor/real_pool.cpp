#include "tests/htcondor/real_pool.h"

#include <cstdlib>
#include <random>
#include <stdexcept>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <netinet/in.h>
#include <pwd.h>
#include <sys/socket.h>
#include <unistd.h>

#include "classad/support/text.h"
#include "tests/tools/live_pool.h"

namespace parley::testing {
namespace {

namespace fs = std::filesystem;

fs::path folder_or_skip(const char* variable) {
  constexpr int kSkipped = 77;
  const char* folder = std::getenv(variable);
  if (folder != nullptr && *folder != '\0') return folder;
  fmt::print("Skipped: these tests need HTCondor's daemons, and {} is not set.\n", variable);
  std::exit(kSkipped);
}

int free_loopback_port() {
  const int probe = socket(AF_INET, SOCK_STREAM, 0);
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  auto* any = reinterpret_cast<sockaddr*>(&address);
  const bool bound = bind(probe, any, size) == 0 && getsockname(probe, any, &size) == 0;
  close(probe);
  if (!bound) throw std::runtime_error("there is no free port");
  return ntohs(address.sin_port);
}

const passwd& pool_user() { return *(geteuid() == 0 ? getpwnam("nobody") : getpwuid(geteuid())); }

void give_to_pool_user(const fs::path& path) {
  const passwd& user = pool_user();
  if (geteuid() != 0 || chown(path.c_str(), user.pw_uid, user.pw_gid) == 0) return;
  throw std::runtime_error("cannot give away " + path.string());
}

void keep_private(const fs::path& file) {
  fs::permissions(file, fs::perms::owner_read | fs::perms::owner_write);
  give_to_pool_user(file);
}

std::string random_key() {
  std::random_device random;
  std::string key;
  while (key.size() < 48) key += fmt::format("{:08x}", random());
  return key;
}

}  // namespace

RealPool::RealPool(const std::string& config)
    : daemons_(folder_or_skip("PARLEY_HTCONDOR_DAEMONS")),
      tools_(folder_or_skip("PARLEY_HTCONDOR_TOOLS")),
      port_(free_loopback_port()) {
  lay_out(config);
  make_token("parley");
  master_ = std::make_unique<Process>(std::vector<std::string>{"-f"}, options_for("condor_master"));
  const auto advertised = [this](const char* kind) {
    return split_list(run({"condor_status", kind, "-af", "Name"}).out).size();
  };
  const auto settled = [&] {
    return !master_->running() || (advertised("-schedd") == 2 && advertised("-startd") > 0);
  };
  if (eventually(settled) && master_->running()) return;
  throw std::runtime_error("the pool did not start: " + master_->log() + log("MasterLog"));
}

RealPool::~RealPool() { master_->stop(SIGQUIT); }

void RealPool::lay_out(const std::string& config) const {
  fs::permissions(files_.folder(), fs::perms::others_exec | fs::perms::others_read,
                  fs::perm_options::add);
  give_to_pool_user(files_.folder());
  for (const char* name : {"execute", "lock", "log", "run", "spool", "spool2", "tokens", "work"}) {
    fs::create_directory(files_.path(name));
    give_to_pool_user(files_.path(name));
  }
  keep_private(files_.write("key", random_key()));
  files_.write("pool.conf",
               fmt::format("RELEASE_DIR = {}\nSBIN = {}\nLOCAL_DIR = {}\nPOOL_PORT = {}\n"
                           "POOL_USER = {}\n{}\n{}\n",
                           tools_.string(), daemons_.string(), files_.folder().string(), port_,
                           pool_user().pw_name,
                           fmt::join(source_lines("tests/data/real_pool.conf"), "\n"), config));
}

std::string RealPool::make_token(const std::string& user) const {
  const std::string token =
      lines({"condor_token_create", "-identity", user + "@example.org"}).at(0);
  std::string file = files_.write(fmt::format("tokens-{}/token", user), token + "\n");
  keep_private(file);
  return file;
}

std::string RealPool::schedd_name(const std::string& schedd) {
  return schedd + "@127-0-0-1.localhost";
}

// The tools that command daemons, such as condor_off, may be with either.
std::string RealPool::program(const std::string& name) const {
  for (const fs::path& folder : {daemons_, tools_ / "bin", tools_ / "sbin"}) {
    if (fs::exists(folder / name)) return folder / name;
  }
  throw std::runtime_error(name + " is neither with HTCondor's daemons nor with its tools");
}

RunOptions RealPool::options_for(const std::string& name) const {
  return {.folder = files_.path("work"),
          .environment = {{"CONDOR_CONFIG", config_file()},
                          {"HOME", files_.path("work")},
                          {"PATH", "/usr/bin:/bin"}},
          .user = geteuid() == 0 ? pool_user().pw_name : "",
          .program = program(name)};
}

Outcome RealPool::run(std::vector<std::string> command, const std::string& token_of) const {
  RunOptions options = options_for(command.front());
  command.erase(command.begin());
  if (!token_of.empty()) {
    options.environment["_CONDOR_SEC_CLIENT_AUTHENTICATION_METHODS"] = "IDTOKENS";
    options.environment["_CONDOR_SEC_TOKEN_DIRECTORY"] = files_.path("tokens-" + token_of);
  }
  return Process(command, options).wait();
}

Outcome RealPool::run_script(const std::string& script) const {
  RunOptions options = options_for("condor_status");
  options.program = "sh";
  options.input = script;
  options.environment["PATH"] += ":" + (tools_ / "bin").string();
  return Process({}, options).wait();
}

std::vector<std::string> RealPool::lines(std::vector<std::string> command) const {
  const std::string name = command.front();
  const Outcome outcome = run(std::move(command));
  if (outcome.status != 0) throw std::runtime_error(name + " failed: " + outcome.err + outcome.out);
  const std::vector<std::string_view> found = split_list(outcome.out, "\n");
  return {found.begin(), found.end()};
}

std::string RealPool::submit(const std::string& schedd, int count, int seconds,
                             const std::string& commands) const {
  const std::string file = files_.write(
      "work/job.sub",
      fmt::format("executable = /bin/sleep\narguments = {}\nshould_transfer_files = no\n"
                  "request_memory = 128\nrequest_disk = 1024\n{}\nqueue {}\n",
                  seconds, commands, count));
  const std::string ids = lines({"condor_submit", "-terse", "-name", schedd_name(schedd), file})[0];
  return ids.substr(0, ids.find('.'));
}

std::size_t RealPool::jobs(const std::string& constraint) const {
  const auto at = [&](const char* schedd) {
    const Outcome outcome = run({"condor_q", "-allusers", "-name", schedd_name(schedd),
                                 "-constraint", constraint, "-af", "ProcId"});
    return outcome.status == 0 ? split_list(outcome.out).size() : 0;
  };
  return at("one") + at("two");
}

std::size_t RealPool::slots(const std::string& constraint) const {
  return split_list(run({"condor_status", "-constraint", constraint, "-af", "Name"}).out).size();
}

void RealPool::signal(const std::string& daemon, int signal) const {
  kill(std::stoi(contents_of(files_.path("run/" + daemon + ".pid"))), signal);
}

std::string RealPool::log(const std::string& name) const {
  const std::string file = files_.path("log/" + name);
  return fs::exists(file) ? contents_of(file) : "";
}

}  // namespace parley::testing
