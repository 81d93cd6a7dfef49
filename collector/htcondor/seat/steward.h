#pragma once

#include <mutex>
#include <set>

#include "collector/htcondor/pool.h"
#include "collector/htcondor/seat/errands.h"
#include "collector/htcondor/seat/own_ads.h"
#include "collector/htcondor/seat/pacer.h"
#include "collector/htcondor/seat/settings.h"
#include "collector/htcondor/seat/shadow.h"

namespace parley::seat {

enum class Mode {
  shadow,  // decides and compares, but hands out and publishes nothing
  alone,   // acts while no other negotiator advertises
  forced,  // acts regardless
};

// What the cycles have come to so far.
struct Outlook {
  SharedSighting last;  // null until one has ended
  server::CycleLog cycles;
  std::shared_ptr<const Comparison> comparison;  // in shadow mode
  std::string trouble;                           // why the last try ran no cycle, if it did not
};

// A negotiator's duties in an HTCondor pool, one cycle at a time. Only `outlook`, `own_ad` and
// `reconfigure` may be called while one runs.
class Steward {
 public:
  using SharedSettings = std::shared_ptr<const Settings>;

  // The client and the books must outlive this. `stop` cuts a cycle short.
  Steward(Mode mode, const std::string& collector, SharedSettings settings, wire::Client& client,
          Books& books, const std::stop_token& stop);

  // Throws Error if the collector refuses Parley, or another negotiator is in the way. A collector
  // that is down is only logged, since it may be starting too.
  void look_around(Identity identity);
  // Logs what goes wrong.
  CycleEnd run_cycle();
  // Withdraws what was published.
  void leave();

  Outlook outlook() const;
  classad::Ad own_ad() const;
  SharedSettings settings() const;
  void reconfigure(SharedSettings settings);

 private:
  using Clock = std::chrono::steady_clock;
  enum class Voice { aloud, quiet };

  void follow_clock(std::int64_t seconds);
  std::vector<classad::Ad> other_negotiators();
  void give_way_to(const std::vector<classad::Ad>& others);
  void take_seat(const std::vector<classad::Ad>& others);

  // Oldest first.
  std::vector<Inheritance> their_priorities(const TheirAds& theirs) const;
  void inherit(std::span<const Inheritance> found, Voice voice);
  void follow_priorities(const TheirAds& theirs);

  CycleEnd act(const std::vector<classad::Ad>& others);
  CycleEnd watch(std::vector<classad::Ad> others);
  // The sighting still lacks the plan.
  std::pair<std::shared_ptr<Sighting>, htcondor::Decision> look_and_decide();
  void note(SharedSighting sighting, double seconds,
            std::shared_ptr<const Comparison> comparison = {});
  void note_trouble(const std::string& trouble);
  void publish();
  void log_news(Warnings warnings);

  Mode mode_;
  Books& books_;
  std::stop_token stop_;
  wire::Client& client_;
  std::unique_ptr<htcondor::Pool> pool_;
  Errands errands_;
  Errands last_errands_;  // for after `stop`
  Identity identity_;
  bool seated_ = false;
  std::optional<Clock::time_point> last_asked_;  // for all priorities, in shadow mode
  RunningMeans means_;
  std::set<std::string> warned_of_;  // by the last cycle

  mutable std::mutex mutex_;  // for the rest
  SharedSettings settings_;
  Outlook outlook_;
};

}  // namespace parley::seat
