#pragma once

#include <functional>
#include <string>

#include "collector/live/settings.h"
#include "collector/live/usage.h"
#include "collector/server/figures.h"
#include "negotiator/why/why.h"

namespace parley::server {

// What the routes of every server need of its pool, be that Parley's own or HTCondor's. All is
// called on the server's thread, and may throw Error. A function that is returned has copied what
// it needs, and is called once, on another thread.
class ServedPool {
 public:
  // Always the same object.
  virtual const live::Settings& settings() const = 0;
  // Returns the new configuration's warnings.
  virtual Warnings reload() = 0;

  virtual accountant::Accounts accounts(std::int64_t now) const = 0;
  virtual void set_terms(const std::string& submitter, const live::Terms& terms,
                         std::int64_t now) = 0;

  // Its jobs and slots.
  virtual std::int64_t size() const = 0;
  virtual std::function<Figures()> census(std::int64_t now) const = 0;

  // Calls `then`, which must not throw, once the reasons why jobs wait are as new as can be had.
  virtual void when_explained(std::function<void()> then) = 0;
  // The function gives what negotiator::why::answer does.
  virtual std::function<std::string()> inquire(negotiator::why::Question question) const = 0;

  // A token was revoked, so requests that wait must show theirs again.
  virtual void answer_waiting_requests() {}

 protected:
  ~ServedPool() = default;
};

}  // namespace parley::server
