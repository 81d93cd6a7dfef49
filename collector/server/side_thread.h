#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>

#include "collector/http/server.h"

namespace parley::server {

// Does long work, one piece at a time, while the server's thread goes on answering.
class SideThread {
 public:
  using Work = std::function<void()>;
  // Copies what the work needs when its turn comes, so that waiting takes no memory.
  using Prepare = std::function<Work()>;
  // Gets what either of those threw, or null.
  using Done = std::function<void(const std::exception_ptr&)>;

  explicit SideThread(http::Server& server);
  // Waits for the work under way.
  ~SideThread();

  // This, `prepare` and `done` run on the server's thread.
  void add(Prepare prepare, Done done);
  bool busy() const { return !waiting_.empty(); }

 private:
  void start_first();
  void finish_first(const std::exception_ptr& fault);
  void loop();

  http::Server& server_;
  std::deque<std::pair<Prepare, Done>> waiting_;  // The first is under way.

  std::mutex mutex_;
  std::condition_variable wake_;
  Work work_;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace parley::server
