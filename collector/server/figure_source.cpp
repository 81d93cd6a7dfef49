#include "collector/server/figure_source.h"

#include <utility>

#include "collector/server/waiters.h"

namespace parley::server {

void FigureSource::get(Use use) {
  if (!thread_.busy() && Clock::now() < good_until_) return use(&figures_, nullptr);
  askers_.emplace_back(Clock::now(), std::move(use));
  if (!thread_.busy()) gather();
}

void FigureSource::gather() {
  constexpr std::int64_t kThingsPerSecond = 25'000;
  const auto prepare = [this] {
    good_until_ = Clock::now() + std::chrono::seconds(pool_.size() / kThingsPerSecond);
    return [this, census = pool_.census(unix_now())] { figures_ = census(); };
  };
  thread_.add(prepare, [this](const std::exception_ptr& fault) { finish(fault); });
}

void FigureSource::finish(const std::exception_ptr& fault) {
  if (fault) good_until_ = {};
  for (auto& [asked_at, use] : std::exchange(askers_, {})) {
    if (fault || asked_at <= good_until_) {
      use(fault ? nullptr : &figures_, fault);
    } else {
      askers_.emplace_back(asked_at, std::move(use));
    }
  }
  if (!fault && figures_.waiting_by_reason.at(JobFigures().reason()) > 0) ask_for_reasons();
  if (!askers_.empty()) gather();
}

// Cycles of a large pool record reasons more often while somebody wants them.
void FigureSource::ask_for_reasons() {
  if (std::exchange(asked_for_reasons_, true)) return;
  pool_.when_explained([this] { asked_for_reasons_ = false; });
}

}  // namespace parley::server
