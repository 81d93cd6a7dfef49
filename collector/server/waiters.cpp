#include "collector/server/waiters.h"

#include <algorithm>
#include <cmath>

namespace parley::server {
namespace {

constexpr double kLongestWait = 60;
constexpr double kPauseAfterFault = 1;

std::chrono::milliseconds delay_of(double seconds) {
  return std::chrono::milliseconds(std::lround(1000 * std::clamp(seconds, 0.0, kLongestWait)));
}

bool is_news(const protocol::SyncReply& reply, const protocol::SyncRequest& request) {
  std::set<protocol::ClaimId> ending;
  for (const protocol::Running& one : request.running) {
    if (one.stopping) ending.insert(one.claim);
  }
  return !reply.acknowledged.empty() || (request.leaving && request.running.empty()) ||
         std::ranges::any_of(reply.run, [](const auto& order) { return order.job.has_value(); }) ||
         std::ranges::any_of(reply.stop,
                             [&](const auto& stop) { return !ending.contains(stop.claim); });
}

}  // namespace

void Waiters::add_worker(protocol::SyncRequest request, live::Heard heard, http::Reply reply) {
  const std::string slot = live::worker_slot_name(request.name);
  answer_worker(slot, false);
  const std::int64_t lease = pool_->lease_of(slot);
  double seconds = std::min(request.wait_seconds, static_cast<double>(lease) / 3);
  // What could not be stored would be news at once, again and again.
  const bool faulty = !heard.fault.empty();
  if (faulty) seconds = std::min(seconds, kPauseAfterFault);

  request.machine = {};
  const std::uint64_t serial = ++serial_;
  workers_[slot] = {std::move(request), std::move(heard), std::move(reply), serial};
  if (!faulty) answer_worker(slot, seconds > 0);
  if (!workers_.contains(slot)) return;
  server_->after(delay_of(seconds), [this, slot, serial] {
    const auto waiting = workers_.find(slot);
    if (waiting != workers_.end() && waiting->second.serial == serial) answer_worker(slot, false);
  });
}

void Waiters::answer_worker(const std::string& slot, bool only_with_news) {
  const auto waiting = workers_.find(slot);
  if (waiting == workers_.end()) return;
  const Worker& worker = waiting->second;
  protocol::SyncReply reply = pool_->orders(worker.request, unix_now());
  reply.acknowledged = worker.heard.acknowledged;
  if (only_with_news && !is_news(reply, worker.request)) return;
  workers_.extract(waiting).mapped().reply({.body = encode(reply)});
}

void Waiters::add_watcher(std::int64_t cluster, bool until_matched, double seconds,
                          http::Reply reply) {
  pool_->cluster_status(cluster);  // This refuses an unknown one.
  const WatcherKey key{cluster, ++serial_};
  watchers_[key] = {until_matched, std::move(reply)};
  answer_watcher(key, seconds > 0);
  if (!watchers_.contains(key)) return;
  server_->after(delay_of(seconds), [this, key] { answer_watcher(key, false); });
}

void Waiters::answer_watcher(WatcherKey key, bool only_with_news) {
  const auto waiting = watchers_.find(key);
  if (waiting == watchers_.end()) return;
  http::Response response;
  try {
    const protocol::ClusterStatus status = pool_->cluster_status(key.first);
    const bool arrived = waiting->second.until_matched ? status.unmatched == 0 : status.settled();
    if (only_with_news && !arrived) return;
    response.body = encode(status);
  } catch (const Error& error) {
    response = http::refusal(static_cast<int>(live::Ground::busy), error.what());
  }
  watchers_.extract(waiting).mapped().reply(std::move(response));
}

void Waiters::wake(const live::News& news) {
  for (const std::string& slot : news.workers) answer_worker(slot, true);
  for (const std::int64_t cluster : news.clusters) {
    auto next = watchers_.lower_bound({cluster, 0});
    while (next != watchers_.end() && next->first.first == cluster) {
      answer_watcher((next++)->first, true);
    }
  }
}

void Waiters::answer_all() {
  while (!workers_.empty()) answer_worker(std::string(workers_.begin()->first), false);
  while (!watchers_.empty()) answer_watcher(watchers_.begin()->first, false);
}

}  // namespace parley::server
