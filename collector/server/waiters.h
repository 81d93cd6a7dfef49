#pragma once

#include <map>
#include <string>

#include "collector/http/server.h"
#include "collector/live/pool.h"
#include "collector/server/clock.h"

namespace parley::server {

// The requests that wait for something to happen: workers', and those of `parley wait`.
class Waiters {
 public:
  Waiters(const live::Pool& pool, http::Server& server) : pool_(&pool), server_(&server) {}

  // For a request that the pool has heard.
  void add_worker(protocol::SyncRequest request, live::Heard heard, http::Reply reply);
  void add_watcher(std::int64_t cluster, bool until_matched, double seconds, http::Reply reply);

  // Answers those who have news.
  void wake(const live::News& news);
  void answer_all();

 private:
  struct Worker {
    protocol::SyncRequest request;
    live::Heard heard;
    http::Reply reply;
    std::uint64_t serial = 0;
  };
  struct Watcher {
    bool until_matched = false;
    http::Reply reply;
  };
  using WatcherKey = std::pair<std::int64_t, std::uint64_t>;  // the cluster, and a serial number

  void answer_worker(const std::string& slot, bool only_with_news);
  void answer_watcher(WatcherKey key, bool only_with_news);

  const live::Pool* pool_;
  http::Server* server_;
  std::map<std::string, Worker> workers_;
  std::map<WatcherKey, Watcher> watchers_;
  std::uint64_t serial_ = 0;
};

}  // namespace parley::server
