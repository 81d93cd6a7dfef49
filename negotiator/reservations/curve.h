#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <limits>
#include <span>
#include <vector>

namespace parley::reservations {

inline constexpr std::int64_t kNever = std::numeric_limits<std::int64_t>::max();

// [start, end), in Unix seconds.
struct Interval {
  std::int64_t start = 0;
  std::int64_t end = 0;

  std::int64_t length() const { return end - start; }
  bool overlaps(Interval other) const { return start < other.end && other.start < end; }
  Interval shifted(std::int64_t seconds) const { return {start + seconds, end + seconds}; }
  Interval mirrored() const { return {-end, -start}; }
  bool operator==(const Interval&) const = default;
};

// To a multiple of `step`, also below 0.
inline std::int64_t round_down(std::int64_t time, std::int64_t step) {
  return time - (time % step + step) % step;
}
inline std::int64_t round_up(std::int64_t time, std::int64_t step) {
  return -round_down(-time, step);
}

// A value over time, run-length encoded. It is zero before its first key and from its last, and no
// two neighbours are equal. The functions given to `map` and `combine` must take zeros to zero.
template <typename Value>
class Curve {
 public:
  struct Key {
    std::int64_t time = 0;
    Value value{};

    bool operator==(const Key&) const = default;
  };
  struct Box {
    Interval span;
    Value value{};
  };

  Curve() = default;
  Curve(Interval span, const Value& value) {
    if (span.length() <= 0) return;
    append(span.start, value);
    append(span.end, {});
  }

  // The boxes may overlap, and come in any order.
  static Curve sum_of(std::span<const Box> boxes) {
    struct Edge {
      std::int64_t time;
      const Box* box;
    };
    std::vector<Edge> edges;
    edges.reserve(2 * boxes.size());
    for (const Box& box : boxes) {
      if (box.span.length() <= 0) continue;
      edges.push_back({box.span.start, &box});
      edges.push_back({box.span.end, &box});
    }
    std::sort(edges.begin(), edges.end(), [](Edge a, Edge b) { return a.time < b.time; });
    Curve sum;
    Value level{};
    for (std::size_t i = 0; i < edges.size(); ++i) {
      const auto [time, box] = edges[i];
      level = time == box->span.start ? level + box->value : level - box->value;
      if (i + 1 == edges.size() || edges[i + 1].time != time) sum.append(time, level);
    }
    return sum;
  }

  const std::vector<Key>& keys() const { return keys_; }
  bool empty() const { return keys_.empty(); }
  bool operator==(const Curve&) const = default;

  Value at(std::int64_t time) const { return value_before(first_after(time)); }
  // kNever if the value stays as it is at that time.
  std::int64_t next_change(std::int64_t time) const { return time_of(first_after(time)); }

  // Calls visit(Interval, Value) for the runs that make up the window, zero ones too.
  template <typename Visit>
  void for_each_run(Interval window, Visit visit) const {
    for (std::size_t next = first_after(window.start); window.start < window.end; ++next) {
      const std::int64_t end = std::min(time_of(next), window.end);
      visit(Interval{window.start, end}, value_before(next));
      window.start = end;
    }
  }

  // Zero outside the window.
  Curve within(Interval window) const {
    Curve part;
    if (window.length() <= 0) return part;
    part.keys_.reserve(first_after(window.end) - first_after(window.start) + 2);
    for_each_run(window, [&](Interval run, const Value& value) { part.append(run.start, value); });
    part.append(window.end, {});
    return part;
  }

  Curve shifted(std::int64_t seconds) && {
    for (Key& key : keys_) key.time += seconds;
    return std::move(*this);
  }

  // What held over [a, b) then holds over [-b, -a).
  Curve mirrored() && {
    for (std::size_t i = keys_.size(); i-- > 0;) keys_[i] = {-keys_[i].time, value_before(i)};
    std::reverse(keys_.begin(), keys_.end());
    return std::move(*this);
  }

  template <typename Function>
  auto map(Function function) const {
    Curve<std::invoke_result_t<Function, Value>> result;
    result.keys_.reserve(keys_.size());
    for (const Key& key : keys_) result.append(key.time, function(key.value));
    return result;
  }

  // Walks both lists of keys once.
  template <typename Function>
  static Curve combine(const Curve& a, const Curve& b, Function function) {
    Curve result;
    result.keys_.reserve(a.keys_.size() + b.keys_.size());
    for (std::size_t i = 0, j = 0; i < a.keys_.size() || j < b.keys_.size();) {
      const std::int64_t time = std::min(a.time_of(i), b.time_of(j));
      if (a.time_of(i) == time) ++i;
      if (b.time_of(j) == time) ++j;
      result.append(time, function(a.value_before(i), b.value_before(j)));
    }
    return result;
  }

  // These walk only the keys within the other's span.
  void operator+=(const Curve& other) { combine_in_place(other, std::plus<>()); }
  void operator-=(const Curve& other) { combine_in_place(other, std::minus<>()); }

  friend Curve operator+(const Curve& a, const Curve& b) { return combine(a, b, std::plus<>()); }
  friend Curve operator-(const Curve& a, const Curve& b) { return combine(a, b, std::minus<>()); }
  friend Curve min(const Curve& a, const Curve& b) {
    using std::min;
    return combine(a, b, [](const Value& x, const Value& y) -> Value { return min(x, y); });
  }
  friend Curve max(const Curve& a, const Curve& b) {
    using std::max;
    return combine(a, b, [](const Value& x, const Value& y) -> Value { return max(x, y); });
  }

 private:
  template <typename Other>
  friend class Curve;

  static constexpr Value kZero{};

  std::size_t first_after(std::int64_t time) const {
    const auto passed = [time](const Key& key) { return key.time <= time; };
    return std::partition_point(keys_.begin(), keys_.end(), passed) - keys_.begin();
  }
  std::int64_t time_of(std::size_t key) const {
    return key < keys_.size() ? keys_[key].time : kNever;
  }
  const Value& value_before(std::size_t key) const {
    return key == 0 ? kZero : keys_[key - 1].value;
  }
  void append(std::int64_t time, const Value& value) {
    if (value != value_before(keys_.size())) keys_.push_back({time, value});
  }

  template <typename Function>
  void combine_in_place(const Curve& other, Function function) {
    if (other.empty()) return;
    const Interval span{other.keys_.front().time, other.keys_.back().time};
    const std::size_t first = first_after(span.start - 1);
    std::vector<Key> changed;
    const auto put = [&](std::int64_t time, const Value& value) {
      const Value& before = changed.empty() ? value_before(first) : changed.back().value;
      if (value != before) changed.push_back({time, value});
    };
    const Curve part = combine(within(span), other, function);
    part.for_each_run(span, [&](Interval run, const Value& value) { put(run.start, value); });
    put(span.end, at(span.end));
    const auto gap = keys_.erase(keys_.begin() + first, keys_.begin() + first_after(span.end));
    keys_.insert(gap, changed.begin(), changed.end());
  }

  std::vector<Key> keys_;
};

}  // namespace parley::reservations
