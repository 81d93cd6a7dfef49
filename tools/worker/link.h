#pragma once

#include <future>
#include <memory>
#include <optional>
#include <string>

#include "collector/http/client.h"
#include "tools/worker/system.h"
#include "tools/worker/worker.h"

namespace parley::worker {

// Sends one request at a time in the background, so that the worker can watch its jobs meanwhile.
class Link {
 public:
  struct Answer {
    std::optional<http::Response> response;
    std::string fault;        // why there is none
    bool is_lasting = false;  // as for a certificate that is not trusted
    bool was_cancelled = false;
  };

  explicit Link(Worker::Connect connect) : connect_(std::move(connect)) {}
  ~Link() { cancel(); }

  bool is_busy() const { return answer_.valid(); }
  void begin(http::Request request, Uptime timeout);
  // The answer then comes at once. It is a response if that was already on its way.
  void cancel();

  // Readable when take() has an answer.
  int descriptor() const { return done_.descriptor(); }
  std::optional<Answer> take();

 private:
  Worker::Connect connect_;
  std::unique_ptr<http::Client> client_;
  Bell done_;
  bool is_cancelled_ = false;
  std::future<Answer> answer_;  // last, since its thread uses the others
};

}  // namespace parley::worker
