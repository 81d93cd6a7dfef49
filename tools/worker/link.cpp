#include "tools/worker/link.h"

#include <utility>

namespace parley::worker {

void Link::begin(http::Request request, Uptime timeout) {
  std::string fault;
  try {
    if (!client_) client_ = connect_();
  } catch (const Error& error) {
    fault = error.what();
  }
  answer_ = std::async(std::launch::async, [this, request = std::move(request), timeout, fault] {
    Answer answer{std::nullopt, fault, true};
    try {
      if (client_) answer.response = client_->send(request, timeout);
    } catch (const http::Unreachable& error) {
      answer = {std::nullopt, error.what(), false};
    } catch (const std::exception& error) {
      answer.fault = error.what();
    }
    done_.ring();
    return answer;
  });
}

void Link::cancel() {
  if (is_busy() && client_ && !std::exchange(is_cancelled_, true)) client_->cancel();
}

std::optional<Link::Answer> Link::take() {
  if (!done_.take()) return std::nullopt;
  Answer answer = answer_.get();
  const bool was_cancelled = std::exchange(is_cancelled_, false);
  answer.was_cancelled = was_cancelled && !answer.response;
  // A cancellation that came too late would strike this client's next request.
  const bool is_spoilt = answer.response ? was_cancelled : !was_cancelled;
  if (is_spoilt) client_.reset();
  return answer;
}

}  // namespace parley::worker
