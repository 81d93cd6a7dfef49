#include "tests/negotiator/oracle/dice.h"
#include "tests/negotiator/reservations/planning.h"

// The agents against the rule as it is written: a plain array, and one second at a time.
namespace parley::reservations {
namespace {

class LiteralAgent {
 public:
  using Cores = std::vector<std::int64_t>;  // by second

  LiteralAgent(Cores load, Definition wanted)
      : base_(std::move(load)), wanted_(std::move(wanted)) {}

  // The cores that it gives; empty for a refusal.
  Cores run() {
    const bool late = wanted_.direction == Direction::late;
    Interval window{*wanted_.arrival, wanted_.deadline};
    if (late) {
      std::ranges::reverse(base_);
      std::ranges::reverse(wanted_.stages);
      window = window.mirrored().shifted(std::ssize(base_));
    }
    if (!place_all(window)) return {};
    if (late) std::ranges::reverse(own_);
    return own_;
  }

 private:
  static constexpr std::int64_t kCapacity = 10;

  bool place_all(Interval window) {
    if (wanted_.mode == Mode::any) {
      return std::ranges::any_of(wanted_.stages, [&](const Stage& one) {
        return place_stages({&one, 1}, window);
      });
    }
    if (!place_stages(wanted_.stages, window)) return false;
    for (bool placed = true; wanted_.mode == Mode::order_no_gap && (!placed || has_gap());) {
      if (++window.start == window.end) return false;
      placed = place_stages(wanted_.stages, window);
    }
    return true;
  }

  bool has_gap() const {
    std::string marks;
    for (const std::int64_t held : own_) marks += held > 0 ? 'x' : ' ';
    return trim(marks).find(' ') != std::string_view::npos;
  }

  bool place_stages(std::span<const Stage> stages, Interval window) {
    own_.assign(base_.size(), 0);
    const bool ordered = is_ordered(wanted_.mode);
    for (; !stages.empty(); stages = stages.subspan(1)) {
      last_end_ = 0;
      const bool placed = wanted_.agent == Agent::greedy
                              ? greedy(stages[0], window)
                              : aligned(stages[0], ordered ? window_for(stages, window) : window);
      if (!placed) return false;
      if (ordered) window.start = last_end_;
    }
    return true;
  }

  static Interval window_for(std::span<const Stage> unplaced, Interval window) {
    const auto weight = [](const Stage& one) {
      return one.duration * one.container[kMemory] * one.count;
    };
    std::int64_t slack = window.length();
    std::int64_t weights = 0;
    for (const Stage& one : unplaced) {
      slack -= one.duration;
      weights += weight(one);
    }
    if (slack < 0) return {};
    return {window.start,
            window.start + unplaced[0].duration + slack * weight(unplaced[0]) / weights};
  }

  std::int64_t fits(const Stage& one, std::int64_t start) const {
    std::int64_t free = kCapacity;
    for (std::int64_t t = start; t < start + one.duration; ++t) {
      free = std::min(free, kCapacity - base_[t] - own_[t]);
    }
    return free / one.gang;
  }

  void put(const Stage& one, std::int64_t start, std::int64_t pieces) {
    for (std::int64_t t = start; t < start + one.duration; ++t) own_[t] += pieces * one.gang;
    if (pieces > 0) last_end_ = std::max(last_end_, start + one.duration);
  }

  bool greedy(const Stage& one, Interval window) {
    std::int64_t left = one.pieces();
    for (std::int64_t start = window.start; start + one.duration <= window.end; ++start) {
      const std::int64_t pieces = std::min(left, fits(one, start));
      put(one, start, pieces);
      left -= pieces;
    }
    return left == 0;
  }

  bool aligned(const Stage& one, Interval window) {
    const std::int64_t tiles = window.length() / one.duration;
    for (std::int64_t left = one.pieces(); left > 0;) {
      std::pair cheapest{kNever, kNever};
      for (std::int64_t tile = 0; tile < tiles; ++tile) {
        const std::int64_t start = window.start + tile * one.duration;
        std::int64_t cost = 0;
        for (std::int64_t t = start; t < start + one.duration; ++t) cost += base_[t] + own_[t];
        if (fits(one, start) > 0) cheapest = std::min(cheapest, {cost, start});
      }
      if (cheapest.first == kNever) return false;
      const std::int64_t batch = std::max<std::int64_t>(1, one.pieces() / (tiles * 2));
      const std::int64_t pieces = std::min({batch, left, fits(one, cheapest.second)});
      put(one, cheapest.second, pieces);
      left -= pieces;
    }
    return true;
  }

  Cores base_;
  Definition wanted_;
  Cores own_;
  std::int64_t last_end_ = 0;
};

TEST_CASE("the agents give what the rule gives when followed to the letter") {
  constexpr int kSeconds = 90;
  Planning pool(10, "RESERVATION_SMOOTHNESS = 2");
  int accepted = 0;
  for (int seed = 0; seed < 250; ++seed) {
    negotiator::oracle::Dice dice(seed);
    pool.plans = {};
    LiteralAgent::Cores load(kSeconds);
    for (int round = 0; round < 12; ++round) {
      Definition wanted = asking({dice.between(0, 30), dice.between(40, kSeconds)}, {},
                                 dice.chance(60) ? Agent::greedy : Agent::aligned,
                                 static_cast<Mode>(std::min(dice.between(0, 5), 3)),
                                 static_cast<Direction>(dice.between(0, 1)));
      for (int n = dice.between(1, 3); n > 0; --n) {
        const int gang = dice.between(1, 7);
        wanted.stages.push_back(stage(gang * dice.between(1, 4), dice.between(1, 8), gang));
      }
      LiteralAgent::Cores given;
      try {
        const Reservation booked = pool.book(wanted);
        for (int t = 0; t < kSeconds; ++t) given.push_back(booked.held_at(t)[kCpus] / 1000);
        std::ranges::transform(given, load, load.begin(), std::plus<>());
        ++accepted;
      } catch (const Denial&) {
        given.clear();
      }
      LiteralAgent::Cores before = load;
      std::ranges::transform(before, given, before.begin(), std::minus<>());
      CAPTURE(seed, round);
      REQUIRE(given == LiteralAgent(before, wanted).run());
    }
  }
  CHECK(accepted > 1000);
}

}  // namespace
}  // namespace parley::reservations
