#include "tools/worker/launch.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <filesystem>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "classad/evaluate.h"
#include "classad/support/error.h"
#include "classad/support/text.h"
#include "config/submit/words.h"

namespace parley::worker {
namespace {

using classad::Type;
using classad::Value;

constexpr double kUsualGraceSeconds = 10;
constexpr double kUsualLongestGraceSeconds = 600;
constexpr double kLongestGraceSeconds = 1e9;

// A job and its machine, each read against the other.
class MatchReader {
 public:
  MatchReader(const classad::Ad& job, const classad::Ad& machine, std::int64_t now)
      : job_(job), machine_(machine), evaluator_(now) {}

  Value of_job(std::string_view name) {
    return evaluator_.attribute(classad::Name(name), job_, &machine_);
  }
  Value of_machine(std::string_view name) {
    return evaluator_.attribute(classad::Name(name), machine_, &job_);
  }

  std::string text(std::string_view name, std::string_view usual = {}) {
    const Value value = of_job(name);
    return value.is_undefined() ? std::string(usual) : as_text(value, name);
  }

  static std::string as_text(const Value& value, std::string_view name) {
    if (value.is(Type::string) && value.as_string().find('\0') == std::string_view::npos) {
      return std::string(value.as_string());
    }
    throw Error(fmt::format("{} does not hold plain text; set it with parley edit", name));
  }

 private:
  const classad::Ad& job_;
  const classad::Ad& machine_;
  classad::Evaluator evaluator_;
};

// Ads that HTCondor wrote have one of the other two in place of Argv.
std::vector<std::string> arguments_of(MatchReader& match) {
  std::vector<std::string> words;
  if (const Value list = match.of_job("Argv"); list.is(Type::list)) {
    for (const Value& word : list.as_list()) words.push_back(MatchReader::as_text(word, "Argv"));
  } else if (!list.is_undefined()) {
    throw Error("Argv is not a list of strings; set it with parley edit");
  } else if (const std::string quoted = match.text("Arguments"); !quoted.empty()) {
    words = submit::quoted_words(quoted);
  } else {
    const std::string plain = match.text("Args");
    for (const std::string_view word : split_list(plain, " \t")) words.emplace_back(word);
  }
  return words;
}

submit::Variables environment_of(MatchReader& match, const protocol::Order& order,
                                 const std::vector<std::string>& gpus) {
  submit::Variables variables = submit::parse_environment(match.text("Environment"));
  variables.emplace("PATH", "/usr/local/bin:/usr/bin:/bin");
  // Left alone, numerical libraries start a thread for each core of the host.
  const Value cores = classad::Evaluator(0).attribute(classad::Name("Cpus"), order.piece);
  const std::string threads = fmt::format("{}", std::ceil(cores.number().value_or(1)));
  for (const char* name : {"OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"}) {
    variables.emplace(name, threads);
  }
  variables["CUDA_VISIBLE_DEVICES"] = fmt::format("{}", fmt::join(gpus, ","));
  variables["_CONDOR_SLOT"] = order.slot.substr(0, order.slot.find('@'));
  return variables;
}

int kill_signal_of(MatchReader& match) {
  const Value given = match.of_job("KillSig");
  if (given.is_undefined()) return SIGTERM;
  const std::string name = given.is(Type::string) ? to_lower(given.as_string()) : "";
  for (int signal = 1; signal < NSIG; ++signal) {
    const char* known = sigabbrev_np(signal);
    if (given.number() == signal || (known && name == "sig" + to_lower(known))) return signal;
  }
  throw Error(R"(KillSig is not a signal; set it to one such as "SIGTERM" with parley edit)");
}

Uptime grace_of(MatchReader& match) {
  const auto seconds = [](const Value& value) {
    return value.number() >= 0 ? value.number() : std::nullopt;
  };
  const auto allowed = seconds(match.of_machine("MachineMaxVacateTime"));
  const auto asked = seconds(match.of_job("JobMaxVacateTime"));
  const double grace = asked ? std::min(*asked, allowed.value_or(kUsualLongestGraceSeconds))
                             : allowed.value_or(kUsualGraceSeconds);
  return Uptime(std::llround(std::min(grace, kLongestGraceSeconds) * 1000));
}

// Shows `visit` each part that is one string.
void visit_texts(auto& launch, auto&& visit) {
  for (auto* text : {&launch.slot, &launch.owner, &launch.log, &launch.fault, &launch.folder,
                     &launch.program, &launch.input, &launch.output, &launch.error}) {
    visit(*text);
  }
}

}  // namespace

Launch plan_launch(const protocol::Order& order, const classad::Ad& machine,
                   const std::vector<std::string>& gpus, std::int64_t now) {
  MatchReader match(*order.job, machine, now);
  Launch launch;
  launch.cluster = std::llround(match.of_job("ClusterId").number().value_or(0));
  launch.process = std::llround(match.of_job("ProcId").number().value_or(0));
  launch.slot = order.slot;
  try {
    launch.owner = match.text("Owner");
    launch.folder = match.text("Iwd", "/");
    if (const std::string log = match.text("UserLog"); !log.empty()) {
      launch.log = std::filesystem::path(launch.folder) / log;
    }
    launch.program = match.text("Cmd");
    launch.arguments = arguments_of(match);
    launch.environment = environment_of(match, order, gpus);
    launch.input = match.text("In", "/dev/null");
    launch.output = match.text("Out", "/dev/null");
    launch.error = match.text("Err", "/dev/null");
    launch.kill_signal = kill_signal_of(match);
    launch.grace = grace_of(match);
  } catch (const Error& error) {
    launch.fault = error.what();
  }
  return launch;
}

// Every part ends in a zero byte, which none holds.
std::string pack(const Launch& launch) {
  std::string packed;
  const auto put = [&](const auto& part) { packed.append(fmt::to_string(part)).push_back('\0'); };
  put(launch.cluster);
  put(launch.process);
  put(launch.kill_signal);
  put(launch.grace.count());
  visit_texts(launch, put);
  put(launch.arguments.size());
  for (const std::string& argument : launch.arguments) put(argument);
  for (const auto& [name, value] : launch.environment) {
    put(name);
    put(value);
  }
  return packed;
}

Launch unpack_launch(std::string_view packed) {
  const auto take = [&] {
    const std::size_t end = packed.find('\0');
    if (end == std::string_view::npos) throw Error("the job's description is cut short");
    std::string part(packed.substr(0, end));
    packed.remove_prefix(end + 1);
    return part;
  };
  Launch launch;
  launch.cluster = std::stoll(take());
  launch.process = std::stoll(take());
  launch.kill_signal = std::stoi(take());
  launch.grace = Uptime(std::stoll(take()));
  visit_texts(launch, [&](std::string& part) { part = take(); });
  launch.arguments.resize(std::stoull(take()));
  for (std::string& argument : launch.arguments) argument = take();
  while (!packed.empty()) {
    const std::string name = take();
    launch.environment[name] = take();
  }
  return launch;
}

}  // namespace parley::worker
