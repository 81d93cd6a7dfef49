#include "collector/server/side_thread.h"

#include <utility>

namespace parley::server {

SideThread::SideThread(http::Server& server) : server_(server), thread_([this] { loop(); }) {}

SideThread::~SideThread() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_one();
  thread_.join();
}

void SideThread::add(Prepare prepare, Done done) {
  waiting_.emplace_back(std::move(prepare), std::move(done));
  if (waiting_.size() == 1) start_first();
}

void SideThread::start_first() {
  try {
    Work work = waiting_.front().first();
    const std::scoped_lock lock(mutex_);
    work_ = std::move(work);
    wake_.notify_one();
  } catch (...) {
    server_.post([this, fault = std::current_exception()] { finish_first(fault); });
  }
}

void SideThread::finish_first(const std::exception_ptr& fault) {
  const Done done = std::move(waiting_.front().second);
  waiting_.pop_front();
  if (!waiting_.empty()) start_first();
  done(fault);
}

void SideThread::loop() {
  for (;;) {
    std::unique_lock lock(mutex_);
    wake_.wait(lock, [this] { return stopping_ || work_; });
    if (stopping_) return;
    std::exception_ptr fault;
    try {
      const Work work = std::exchange(work_, nullptr);
      lock.unlock();
      work();
    } catch (...) {
      fault = std::current_exception();
    }
    server_.post([this, fault = std::move(fault)] { finish_first(fault); });
  }
}

}  // namespace parley::server
