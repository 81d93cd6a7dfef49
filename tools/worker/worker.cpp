#include "tools/worker/worker.h"

#include <algorithm>
#include <map>
#include <random>

#include <fmt/format.h>
#include <poll.h>

#include "classad/evaluate.h"
#include "classad/io/read.h"
#include "tools/worker/claims.h"
#include "tools/worker/link.h"
#include "tools/worker/supervised_job.h"

namespace parley::worker {
namespace {

using namespace std::chrono_literals;

constexpr Uptime kShortestPause = 50ms;
constexpr Uptime kLongestPause = 1s;
constexpr Uptime kReplyTime = 10s;  // beyond the wait that was asked for
constexpr Uptime kFarewellTime = 5s;
constexpr Uptime kBetweenMeasurements = 5s;
constexpr int kReplaced = 409;

Offer inspect_host(const Options& options, Warnings& warnings) {
  const auto configuration = config::Configuration::from_file(options.config, warnings);
  return make_offer(options, configuration, detect_hardware(scratch_folder(configuration)),
                    own_identity(), warnings);
}

std::string new_incarnation() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}", random(), random());
}

std::string domain_in(const std::string& whoami) {
  for (const classad::Ad& ad : classad::read_ads_from_text("[" + whoami + "]").ads) {
    const classad::Value domain = classad::Evaluator(0).attribute(classad::Name("domain"), ad);
    if (domain.is(classad::Type::string)) return std::string(domain.as_string());
  }
  throw Error("the server names no domain; check that it is a Parley server");
}

std::string in_words(const Report& report) {
  using enum protocol::Outcome;
  if (report.outcome == exited) return fmt::format("exited with status {}", report.code);
  if (report.outcome == signalled) return fmt::format("died of signal {}", report.code);
  return fmt::format("{}: {}", report.outcome == failed ? "is held" : "was stopped",
                     report.reason.text());
}

}  // namespace

class Worker::Loop {
 public:
  Loop(Offer offer, Connect connect, Log log)
      : scratch_folder_(offer.scratch_folder),
        claims_(std::move(offer), new_incarnation()),
        link_(std::move(connect)),
        log_(std::move(log)) {}

  void stop() const { stop_.ring(); }

  void run() {
    if (!outlast_orphans()) return;
    while (!is_done()) {
      measure();
      speak();
      await_events();
      if (stop_.take()) leave();
      collect_reports();
      if (const auto answer = link_.take()) hear(*answer);
    }
    if (claims_.has_results() && !refusal_) {
      log_("the server never heard how the last jobs ended, so they will run again");
    }
    if (refusal_) throw Error(*refusal_);
  }

 private:
  struct Job {
    std::string id;
    std::unique_ptr<SupervisedJob> supervised;
  };

  // The server requeues a dead worker's jobs as soon as it hears from the next one.
  bool outlast_orphans() {
    for (bool said = false; has_orphaned_jobs(claims_.name()); said = true) {
      if (!said) log_("waiting for the jobs of an earlier worker to end");
      pollfd stop{stop_.descriptor(), POLLIN};
      if (poll(&stop, 1, static_cast<int>(kShortestPause.count())) > 0) return false;
    }
    return true;
  }

  bool is_done() {
    if (!claims_.is_leaving() || !jobs_.empty()) return false;
    if (!farewell_end_) farewell_end_ = uptime() + kFarewellTime;
    const bool is_heard = !claims_.has_news() && !link_.is_busy();
    const bool is_alone = !has_domain_ || !trouble_.empty();
    return refusal_ || uptime() >= *farewell_end_ ||
           (!claims_.has_results() && (is_heard || is_alone));
  }

  void leave() {
    claims_.leave();
    direct_jobs();
  }

  void measure() {
    const Uptime now = uptime();
    if (now < measure_at_) return;
    measure_at_ = now + kBetweenMeasurements;
    const Headroom left = measure_headroom(config::system_host(), scratch_folder_);
    for (const std::string& line : claims_.note_headroom(left, now)) log_(line);
  }

  void speak() {
    if (link_.is_busy()) {
      // A request that does not wait is left alone, or a stream of news would starve the replies.
      if (claims_.has_news() && is_waiting_) link_.cancel();
      return;
    }
    if (refusal_ || !is_due()) return;
    asked_ = uptime();
    if (!has_domain_) return link_.begin({"GET", "/v1/whoami"}, kReplyTime);
    const protocol::SyncRequest request = claims_.next_request(steady_time());
    is_waiting_ = request.wait_seconds > 0;
    const Uptime wait(static_cast<std::int64_t>(request.wait_seconds * 1000));
    link_.begin({"POST", "/v1/workers/sync", {}, protocol::encode(request)}, wait + kReplyTime);
  }

  bool is_due() const { return uptime() >= resume_ || (claims_.has_news() && trouble_.empty()); }

  void await_events() const {
    std::vector<pollfd> sources{{stop_.descriptor(), POLLIN}, {link_.descriptor(), POLLIN}};
    for (const auto& [claim, job] : jobs_)
      sources.push_back({job.supervised->descriptor(), POLLIN});
    const Uptime pause = link_.is_busy() || refusal_
                             ? kLongestPause
                             : std::clamp(resume_ - uptime(), 0ms, kLongestPause);
    poll(sources.data(), sources.size(), static_cast<int>(pause.count()));
  }

  void hear(const Link::Answer& answer) {
    if (answer.was_cancelled) return claims_.miss_reply();
    if (!answer.response) return suffer(answer.fault, answer.is_lasting && !is_accepted_);
    const http::Response& response = *answer.response;
    if (!response.ok()) {
      const bool is_lasting = response.status < 500 && response.status != 429;
      return suffer(http::refusal_message(response),
                    response.status == kReplaced || (is_lasting && !is_accepted_));
    }
    try {
      has_domain_ ? obey(protocol::decode_sync_reply(response.body)) : join(response.body);
    } catch (const Error& error) {
      suffer(error.what(), !is_accepted_);
    }
  }

  void join(const std::string& whoami) {
    claims_.join(domain_in(whoami));
    has_domain_ = true;
  }

  void obey(const protocol::SyncReply& reply) {
    if (!is_accepted_ || !trouble_.empty()) log_(fmt::format("{} is in the pool", claims_.name()));
    is_accepted_ = true;
    trouble_.clear();
    pause_ = kShortestPause;
    // In case the server answers a waiting request at once, again and again.
    resume_ = is_waiting_ ? asked_ + kShortestPause : asked_;
    const std::vector<Claims::Start> starts = claims_.accept(reply, asked_, steady_time());
    direct_jobs();
    for (const Claims::Start& start : starts) begin_job(start);
  }

  void suffer(const std::string& trouble, bool is_final) {
    claims_.miss_reply();
    if (is_final) {
      refusal_ = trouble;
      claims_.forfeit();
      return direct_jobs();
    }
    if (trouble != trouble_) log_(trouble + " (trying again)");
    trouble_ = trouble;
    resume_ = uptime() + pause_;
    pause_ = std::min(pause_ * 2, kLongestPause);
  }

  void begin_job(const Claims::Start& start) {
    const std::string id = fmt::format("{}.{}", start.launch.cluster, start.launch.process);
    try {
      jobs_[start.claim] = {id, std::make_unique<SupervisedJob>(claims_.name(), start.launch,
                                                                claims_.directive(start.claim))};
      log_(fmt::format("job {} of {} starts on {}", id, start.launch.owner, start.launch.slot));
    } catch (const Error& error) {
      end_job(start.claim, id, {protocol::Outcome::failed, 0, Note(error.what())});
    }
  }

  void end_job(protocol::ClaimId claim, const std::string& id, const Report& report) {
    log_(fmt::format("job {} {}", id, in_words(report)));
    claims_.finish(claim, report, steady_time());
  }

  void direct_jobs() const {
    for (const auto& [claim, job] : jobs_) job.supervised->direct(claims_.directive(claim));
  }

  void collect_reports() {
    std::erase_if(jobs_, [&](const auto& entry) {
      const auto report = entry.second.supervised->report();
      if (report) end_job(entry.first, entry.second.id, *report);
      return report.has_value();
    });
  }

  std::string scratch_folder_;
  Uptime measure_at_{};
  Claims claims_;
  std::map<protocol::ClaimId, Job> jobs_;
  Link link_;
  Log log_;
  Bell stop_;

  bool has_domain_ = false;
  bool is_accepted_ = false;
  Uptime asked_{};           // when the last request began
  bool is_waiting_ = false;  // whether it lets the server wait for news
  Uptime resume_{};          // when the next one may begin
  Uptime pause_ = kShortestPause;
  std::string trouble_;  // why the last one failed
  std::optional<std::string> refusal_;
  std::optional<Uptime> farewell_end_;
};

Worker::Worker(const Options& options, Connect connect, Log log, Warnings& warnings)
    : loop_(std::make_unique<Loop>(inspect_host(options, warnings), std::move(connect),
                                   std::move(log))) {}

Worker::~Worker() = default;

void Worker::run() { loop_->run(); }

void Worker::stop() { loop_->stop(); }

}  // namespace parley::worker
