// The worker's decisions, and the event log, without a pool.
#include <catch2/catch.hpp>

#include "classad/evaluate.h"
#include "classad/parse.h"
#include "classad/support/text.h"
#include "tests/config/fake_host.h"
#include "tests/support/scratch.h"
#include "tools/event_log/event_log.h"
#include "tools/worker/claims.h"
#include "tools/worker/process_tree.h"

namespace parley::worker {
namespace {

using namespace std::chrono_literals;
using Catch::Contains;
using classad::parse_ad;
using protocol::StopCause;
using Texts = std::vector<std::string>;

const Identity kRoot{"root", 0, true};
const Identity kPlainUser{"ana", 1000, false};
const Hardware kHardware{
    8, 16000, 500000, {{"GPU-a", "T4", 15000, 7.5}, {"GPU-b", "A100", 80000, 8}}};

Offer offer_from(std::string_view knobs, const Options& options = {},
                 const Identity& identity = kRoot, Warnings* warnings = nullptr) {
  const testing::FakeHost host;
  Warnings ignored;
  return make_offer(options, config::Configuration::from_text(knobs, ignored, host), kHardware,
                    identity, warnings ? *warnings : ignored);
}

bool holds(const classad::Ad& machine, std::string_view test, std::string_view job = "[]") {
  const classad::Ad target = parse_ad(job);
  const classad::Expr expr = classad::parse_expression(test, classad::Syntax::new_style);
  return classad::Evaluator(0).evaluate(expr, machine, &target).is_true();
}

protocol::Order order_for(protocol::ClaimId claim, std::string_view job,
                          std::string_view piece = "[Cpus = 1]") {
  return {claim, parse_ad(job), "slot1_1@n1", parse_ad(piece)};
}

TEST_CASE("a pressure begins at once, and ends after a steady relief") {
  Pressures pressures(offer_from("MEMORY_PRESSURE_THRESHOLD = 500").pressure_limits);
  for (const auto& [time, left, pressed] : {std::tuple{0s, 500, false},
                                            {5s, 499, true},
                                            {10s, 999, true},
                                            {100s, 1000, true},
                                            {150s, 999, true},
                                            {155s, 1000, true},
                                            {214s, 5000, true},
                                            {215s, 1000, false},
                                            {220s, 600, false}}) {
    pressures.update({.memory = left}, time);
    classad::Ad machine;
    pressures.write_to(machine);
    CHECK(holds(machine, "MemoryPressure") == pressed);
    CHECK(holds(machine, "!DiskPressure && !PIDPressure"));
  }
}

TEST_CASE("headroom is the host's, or its control group's if that is less") {
  testing::FakeHost host;
  host.files = {{"/proc/meminfo", "MemTotal:  9000000 kB\nMemAvailable:   2048000 kB\n"},
                {"/proc/loadavg", "0.10 0.20 0.30 2/768 6789\n"},
                {"/proc/sys/kernel/pid_max", "32768\n"},
                {"/proc/self/cgroup", "0::/a/b\n"}};
  const Headroom whole = measure_headroom(host, "/no/such/folder");
  CHECK((whole.memory == 2000 && whole.pids == 32000 && !whole.disk));
  host.files.insert({{"/sys/fs/cgroup/a/memory.max", "1073741824\n"},
                     {"/sys/fs/cgroup/a/memory.current", "1063256064\n"},
                     {"/sys/fs/cgroup/a/memory.stat", "anon 5\ninactive_file 104857600\n"},
                     {"/sys/fs/cgroup/a/b/pids.max", "50\n"},
                     {"/sys/fs/cgroup/a/b/pids.current", "8\n"}});
  const Headroom limited = measure_headroom(host, "/");
  CHECK((limited.memory == 110 && limited.pids == 42 && limited.disk));
}

TEST_CASE("taints and cached images may be configured") {
  CHECK(holds(offer_from("TAINTS = gpu=a100:NoSchedule, slow:prefernoschedule").machine,
              R"(Taints[0].Value == "a100" && Taints[1].Effect =?= "PreferNoSchedule")"));
  CHECK(holds(offer_from(R"(Taints = {[Key = "a"; Effect = "NoExecute"]})").machine,
              "size(Taints) == 1"));
  CHECK(holds(offer_from(R"(CachedImages = {[Name = "app"; SizeMB = 800]})").machine,
              "CachedImages[0].SizeMB == 800"));
  CHECK_THROWS_WITH(offer_from("TAINTS = gpu"), Contains("TAINTS") && Contains("is no taint"));
}

TEST_CASE("a reason cannot forge an event") {
  const std::string forged = "x\n...\n005 (001.000.000) 2027-01-08 09:00:00 Job terminated.\r\n...";
  const event_log::Stamp stamp{12, 3, 1'800'000'000};
  const std::string text = GENERATE_COPY(
      event_log::held(stamp, forged, 1), event_log::aborted(stamp, forged),
      event_log::released(stamp, "..."), event_log::evicted(stamp, {}, forged),
      event_log::submitted(stamp, forged), event_log::executing(stamp, forged, forged));
  CHECK(text.substr(3, 15) == " (012.003.000) ");
  REQUIRE(text.ends_with("\n...\n"));
  for (std::size_t end = text.find('\n'); end < text.size() - 5; end = text.find('\n', end + 1)) {
    CHECK(text[end + 1] == '\t');
  }
}

TEST_CASE("an event log is appended to, and tells how a job ended") {
  const testing::Scratch files;
  const std::string path = files.write("job.log", "earlier\n");
  event_log::LockedLog(path).append(event_log::terminated({1, 0, 0}, {false, 3}, {90061, 5}));
  event_log::LockedLog(path).append(event_log::terminated({1, 1, 0}, {true, 9}, {}));
  CHECK_THAT(testing::contents_of(path),
             Catch::StartsWith("earlier\n005 (001.000.000) ") &&
                 Contains("\t(1) Normal termination (return value 3)\n"
                          "\t\tUsr 1 01:01:01, Sys 0 00:00:05  -  Run Remote Usage\n") &&
                 Contains("\t(0) Abnormal termination (signal 9)\n\t(0) No core file\n"));
  CHECK_THROWS_WITH(event_log::LockedLog(files.path("absent/job.log")), Contains("absent/job.log"));
}

TEST_CASE("the tightest control group bounds cores and memory") {
  testing::FakeHost host;
  Hardware hardware = kHardware;
  SECTION("version 2") {
    host.files = {{"/proc/self/cgroup", "0::/batch/parley\n"},
                  {"/sys/fs/cgroup/batch/cpu.max", "250000 100000\n"},
                  {"/sys/fs/cgroup/batch/memory.max", "max\n"},
                  {"/sys/fs/cgroup/batch/parley/cpu.max", "max 100000\n"},
                  {"/sys/fs/cgroup/batch/parley/memory.max", "1073741824\n"}};
  }
  SECTION("version 1, in a container that sees its own group as the root") {
    host.files = {{"/proc/self/cgroup", "4:memory:/docker/1f\n1:cpu,cpuacct:/docker/1f\n"},
                  {"/sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "200000\n"},
                  {"/sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n"},
                  {"/sys/fs/cgroup/memory/memory.limit_in_bytes", "1073741824\n"}};
  }
  apply_cgroup_limits(host, hardware);
  CHECK(hardware.cpus == 2);
  CHECK(hardware.memory == 1024);
}

TEST_CASE("GPUs are read from nvidia-smi, within what the worker may see") {
  const std::string_view listing = "GPU-a1, Tesla T4, 15360, 7.5\nGPU-b2, Other, [N/A], 8.0\n";
  const std::string_view report = "Driver Version    : 535.1.2\nCUDA Version      : 12.2\n";
  const Gpu first{"GPU-a1", "Tesla T4", 15360, 7.5, 12020};
  const Gpu second{"GPU-b2", "Other", std::nullopt, 8.0, 12020};
  CHECK(parse_gpus(listing, report, std::nullopt) == std::vector{first, second});
  CHECK(parse_gpus(listing, report, "1") == std::vector{second});
  CHECK(parse_gpus(listing, report, "GPU-a") == std::vector{first});
  CHECK(parse_gpus(listing, report, "").empty());
}

TEST_CASE("options stand over knobs, and knobs over hardware") {
  CHECK(offer_from("").name == "cm.example.org");
  CHECK(holds(offer_from("").machine,
              "Requirements && PartitionableSlot && Cpus == 8 && Memory == 16000 && GPUs == 2 && "
              "Disk == 500000 && countMatches(Capability >= 8, AvailableGPUs) == 1"));
  const std::string_view knobs =
      "NUM_CPUS = 4\nSTARTD.NUM_CPUS = 6\nRESERVED_MEMORY = 1000\nSTARTD_NAME = two\n"
      "MACHINE_RESOURCE_Tapes = 3\nRack = \"r7\"\nSTARTD_ATTRS = Rack\nRANK = TARGET.Urgent\n"
      "START = TARGET.Urgent > 1\n";
  const Offer offer = offer_from(knobs);
  CHECK(offer.name == "two@cm.example.org");
  CHECK(holds(offer.machine, R"(Cpus == 6 && Memory == 15000 && Tapes == 3 && Rack == "r7" &&
                                MachineResources == "Cpus Memory Disk GPUs Tapes")"));
  CHECK(holds(offer.machine, "Requirements && Rank == 2", "[Urgent = 2]"));
  CHECK_FALSE(holds(offer.machine, "Requirements", "[Urgent = 1]"));
  CHECK(holds(offer_from(knobs, {{}, "n1", 2, 512, 3, {"Rack = 9"}}).machine,
              R"(Cpus == 2 && Memory == 512 && AvailableGPUs[2].Id == "2" && Rack == 9)"));
}

TEST_CASE("a setting that a worker cannot honour is refused or warned of") {
  CHECK_THROWS_WITH(offer_from("\nMEMORY = 4 GB"), Contains("2") && Contains("MEMORY"));
  CHECK_THROWS_WITH(offer_from("START = (1"), Contains("START"));
  CHECK_THROWS_WITH(offer_from("", {.attributes = {"Rack"}}), Contains("--attribute"));
  CHECK_THROWS_WITH(offer_from("", {.attributes = {"Requirements = true"}}), Contains("START"));
  Warnings warnings;
  offer_from("STARTD_ATTRS = Absent\nPREEMPT = true\nSUSPEND = False\n", {}, kRoot, &warnings);
  REQUIRE(warnings.size() == 2);
  CHECK_THAT(warnings[0].message, Contains("Absent"));
  CHECK_THAT(warnings[1].message, Contains("PREEMPT is ignored"));
  offer_from("", {.attributes = {"Rack=r7"}}, kRoot, &warnings);
  CHECK_THAT(warnings.back().message, Contains(R"(write 'Rack = "r7"')"));
}

TEST_CASE("a worker that cannot switch users takes only its own user's jobs") {
  const classad::Ad machine = offer_from("START = true || false", {}, kPlainUser).machine;
  CHECK(holds(machine, "Requirements", R"([Owner = "ana"])"));
  CHECK_FALSE(holds(machine, "Requirements", R"([Owner = "Ana"])"));
  CHECK_FALSE(objection_to({"ana", 1000}, kPlainUser));
  CHECK(objection_to({"ben", 1001}, kPlainUser));
  CHECK(objection_to({"ben", 1001}, {"root", 0, false}));
}

TEST_CASE("only root's own jobs run as root") {
  CHECK_FALSE(objection_to({"root", 0}, kRoot));
  CHECK_FALSE(objection_to({"ben", 1001}, kRoot));
  CHECK(objection_to({"toor", 0}, kRoot));
}

TEST_CASE("a job's ad says how to launch it") {
  const auto plan = [](std::string_view job, std::string_view machine = "[]") {
    return plan_launch(order_for(1, job, "[Cpus = 4]"), parse_ad(machine), {"0", "2"}, 0);
  };
  const Launch launch = plan(R"([Owner = "ana"; Iwd = "/w"; UserLog = "l"; Argv = {"a b", ""};
      Environment = "A='x y' CUDA_VISIBLE_DEVICES=5 MKL_NUM_THREADS=9"; KillSig = "SIGUSR1"])");
  CHECK(launch.fault.empty());
  CHECK(launch.log == "/w/l");
  CHECK(launch.arguments == Texts{"a b", ""});
  CHECK(launch.environment.at("A") == "x y");
  CHECK(launch.environment.at("CUDA_VISIBLE_DEVICES") == "0,2");
  CHECK(launch.environment.at("OMP_NUM_THREADS") == "4");
  CHECK(launch.environment.at("MKL_NUM_THREADS") == "9");
  CHECK(launch.kill_signal == SIGUSR1);
  CHECK((unpack_launch(pack(launch)) == launch));

  CHECK(plan(R"([Arguments = "1 'a b'"])").arguments == Texts{"1", "a b"});
  CHECK(plan(R"([Args = "1 'a"])").arguments == Texts{"1", "'a"});
  CHECK_THAT(plan("[Argv = {1}]").fault, Contains("Argv"));
  CHECK_THAT(plan(R"([KillSig = "SIGNONE"])").fault, Contains("KillSig"));

  CHECK(plan("[]").grace == 10s);
  CHECK(plan("[JobMaxVacateTime = 1e30]").grace == 600s);
  CHECK(plan("[]", "[MachineMaxVacateTime = 30]").grace == 30s);
  CHECK(plan("[JobMaxVacateTime = 2]", "[MachineMaxVacateTime = 30]").grace == 2s);
}

TEST_CASE("a job is asked to stop, then killed after its grace or by the end of its lease") {
  using Step = Countdown::Step;
  Countdown countdown(5s, Lease::granted(0s, 100s, 5s));
  CHECK(countdown.step(80s) == Step::wait);
  SECTION("stopped") {
    countdown.stop();
    CHECK(countdown.step(81s) == Step::ask);
    CHECK(countdown.step(85s) == Step::wait);
    CHECK(countdown.step(86s) == Step::kill);
  }
  SECTION("lapsed") {
    CHECK(countdown.step(94s) == Step::ask);
    CHECK(countdown.step(95s) == Step::kill);
  }
  SECTION("renewed") {
    countdown.renew(Lease::granted(80s, 100s, 5s));
    CHECK(countdown.step(150s) == Step::wait);
  }
}

TEST_CASE("descendants are found however deep they lie") {
  CHECK(descendants_of(10, {{13, 12}, {12, 10}, {11, 1}, {10, 1}}) == std::vector<pid_t>{12, 13});
}

TEST_CASE("a claim starts once, and its result is told until it is acknowledged") {
  Claims claims(offer_from(""), "first");
  const protocol::SyncReply run{{order_for(7, "[]")}, {}, {}, 120};
  CHECK(claims.next_request(100).wait_seconds == 0);
  CHECK(claims.accept(run, 0s, 100).size() == 1);
  CHECK(claims.next_request(100).running.at(0).claim == 7);
  CHECK(claims.accept(run, 1s, 101).empty());
  CHECK(claims.next_request(101).wait_seconds > 0);
  CHECK(claims.directive(7).lease.end < 121s);

  claims.finish(7, {protocol::Outcome::exited, 3}, 105);
  CHECK(claims.accept(run, 5s, 105).empty());
  const protocol::SyncRequest request = claims.next_request(105);
  CHECK(request.running.empty());
  CHECK(request.results.at(0).code == 3);
  claims.accept({{}, {}, {7}, 120}, 6s, 106);
  CHECK(claims.next_request(106).results.empty());
}

TEST_CASE("a claim that the server does not count gets no grace") {
  Claims claims(offer_from(""), "first");
  claims.accept({{order_for(1, "[]"), order_for(2, "[]")}, {}, {}, 120}, 10s, 0);
  claims.accept({{}, {{1, StopCause::removed, "by ana"}}, {}, 120}, 20s, 0);
  CHECK(claims.directive(1).stop == StopCause::removed);
  CHECK(claims.directive(1).lease.end > 100s);
  CHECK(claims.directive(2).lease.end < 20s);
}

TEST_CASE("a worker that is leaving gives back what it is sent") {
  Claims claims(offer_from(""), "first");
  claims.leave();
  CHECK(claims.accept({{order_for(1, "[]")}, {}, {}, 120}, 0s, 0).empty());
  CHECK(claims.next_request(0).results.at(0).outcome == protocol::Outcome::evicted);
}

TEST_CASE("each job gets GPUs of its own that suit it") {
  Claims claims(offer_from(""), "first");
  const auto devices = [&](const std::vector<protocol::Order>& orders) {
    const std::vector<Claims::Start> starts = claims.accept({orders, {}, {}, 120}, 0s, 0);
    return starts.empty() ? "none" : starts.at(0).launch.environment.at("CUDA_VISIBLE_DEVICES");
  };
  const std::string_view picky = "[Least = 8; RequireGPUs = Capability >= Least]";
  CHECK(devices({order_for(1, picky, "[GPUs = 1]")}) == "GPU-b");
  CHECK(holds(claims.next_request(0).machine, "size(AvailableGPUs) == 1"));
  CHECK(devices({{1}, order_for(2, picky, "[GPUs = 1]")}) == "none");
  CHECK(devices({{1}, order_for(3, "[]", "[GPUs = 1]")}) == "GPU-a");
  CHECK(devices({{1}, {3}, order_for(4, "[]")}).empty());
}

}  // namespace
}  // namespace parley::worker
