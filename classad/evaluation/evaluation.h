#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <utility>
#include <vector>

#include "classad/evaluate.h"
#include "classad/evaluation/patterns.h"
#include "classad/forms.h"

namespace parley::classad {

// A step is one operator, reference, call or list element, or 16 bytes of a string.
constexpr std::size_t kMostSteps = 4'000'000;
constexpr std::size_t kBytesPerStep = 16;
constexpr std::size_t kSearchWorkPerStep = 64;
// Attributes that refer to one another, as in HTCondor.
constexpr std::size_t kLongestReferenceChain = 400;
// Levels of all the trees being evaluated at once, which bounds the stack.
constexpr std::size_t kDeepestEvaluation = 8000;

// An ad, and where names are sought that it lacks.
struct Frame {
  const Scope* ad = nullptr;
  const Frame* parent = nullptr;    // the enclosing ad
  const Frame* fallback = nullptr;  // for bare names; at the top, the other ad of the match
};

// What a name was found to mean: an attribute of `frame`; without `expr`, that ad itself; without
// either, nothing.
struct Binding {
  const Expr* expr = nullptr;
  const Frame* frame = nullptr;
};

// The machinery behind an Evaluator, as built-in functions see it.
//
// Lists and ads are lazy, as in HTCondor: within a run their values borrow the unevaluated text and
// its frame. Read them through this class, never by Value::as_list or Value::as_ad.
class Evaluation {
 public:
  explicit Evaluation(std::int64_t now) : now_(Value::integer(now)) {}

  Value run(const Expr& expr, const Scope& my, const Scope* target, std::uint64_t seed);
  Abort aborted() const { return aborted_; }
  bool drew_random() const { return drew_random_; }
  bool take_clock_read() { return std::exchange(read_clock_, false); }

  Value evaluate(const Expr& expr, const Frame& frame) {
    if (const Value* literal = expr.literal()) return *literal;
    return evaluate_tree(expr, frame);
  }
  Value value_of(Binding binding) {
    if (!binding.expr) return binding.frame ? borrow(Type::ad, binding.frame) : Value();
    if (const Value* literal = binding.expr->literal()) return *literal;
    return evaluate_attribute(binding);
  }

  // Names, in lookup.cpp.
  // As `ad.name` does, in the ad and those around it.
  Binding look_up(Name name, const Frame& frame) const;
  Binding look_up(const Reference& reference, const Frame& frame) const;

  // Lists and ads, in containers.cpp.
  static std::size_t size_of(const Value& list);
  // Evaluates it in `frame`; HTCondor's functions use the caller's, not the list's own.
  Value element(const Value& list, std::size_t index, const Frame& frame);
  static const Frame& frame_of(const Value& ad) { return borrowed<Frame>(ad); }
  Value make_ad(Ad ad, const Frame& parent);
  // Unevaluated, as it was written.
  Expr text_of(const Value& value);
  // These two last until the run ends.
  const Expr& keep(Expr expr) { return kept_exprs_.emplace_back(std::move(expr)); }
  const Frame& keep(const Frame& frame) { return kept_frames_.emplace_back(frame); }

  // False once the run is abandoned. Loops should then end, with any result.
  bool spend(std::size_t steps) {
    if (steps > steps_left_) return abandon(Abort::too_much_work);
    steps_left_ -= steps;
    return true;
  }
  bool spend_on(std::string_view text) { return spend(1 + text.size() / kBytesPerStep); }
  // Runs `work` one level deeper, unless that passes a limit.
  template <typename Work>
  Value descend(std::size_t levels, const Work& work) {
    if (depth_ + levels > kDeepestEvaluation) abandon_as_too_deep();
    if (!spend(1)) return Value::error();
    depth_ += levels;
    Value value = work();
    depth_ -= levels;
    return value;
  }
  // Runs `work` as the evaluation of that attribute.
  template <typename Work>
  Value enter(Binding attribute, const Work& work) {
    if (active_.size() >= kLongestReferenceChain) abandon_as_too_deep();
    active_.push_back({attribute.expr, attribute.frame->ad});
    Value value = descend(kLevelsOfAnAttribute, work);
    active_.pop_back();
    return value;
  }

  const Expr& clock() const {
    read_clock_ = true;
    return now_;
  }
  std::int64_t now() const { return clock().literal()->as_integer(); }
  std::uint64_t draw_random();
  Patterns& patterns() { return patterns_; }
  // Matches, and spends the work. A boolean, or error if the search gave up.
  Value search(const Pattern& pattern, std::string_view subject, Patterns::Start start = {}) {
    const auto [matched, work] = patterns_.match(pattern, subject, start);
    return spend(1 + work / kSearchWorkPerStep) && matched ? Value::boolean(*matched)
                                                           : Value::error();
  }

 private:
  // These take more stack than an operator does.
  static constexpr std::size_t kLevelsOfAnAttribute = 2;
  static constexpr std::size_t kLevelsOfACall = 6;

  struct LazyList {
    const List* list;
    const Frame* frame;
  };
  struct Active {
    const Expr* expr;
    const Scope* ad;
    bool operator==(const Active&) const = default;
  };

  static Value borrow(Type type, const void* object) {
    return {type, std::bit_cast<std::uint64_t>(object), Value::kBorrowed};
  }
  static bool is_borrowed(const Value& value) { return (value.head_ & Value::kBorrowed) != 0; }
  template <typename Object>
  static const Object& borrowed(const Value& value) {
    return *std::bit_cast<const Object*>(value.payload_);
  }

  Value evaluate_tree(const Expr& expr, const Frame& frame);
  Value evaluate_attribute(Binding attribute);
  Value evaluate_root(const Value& literal, const Frame& frame);
  Value evaluate_root(const Reference& reference, const Frame& frame);
  Value evaluate_root(const Select& select, const Frame& frame);
  Value evaluate_root(const Subscript& subscript, const Frame& frame);
  Value evaluate_root(const Unary& unary, const Frame& frame);
  Value evaluate_root(const Binary& binary, const Frame& frame);
  Value evaluate_root(const Conditional& conditional, const Frame& frame);
  Value evaluate_root(const Call& call, const Frame& frame);
  Value evaluate_root(const List& list, const Frame& frame);
  Value evaluate_root(const Record& record, const Frame& frame);
  Value evaluate_logic(const Binary& binary, const Frame& frame);

  Binding look_up_keyword(Keyword keyword, const Frame& frame) const;
  Value select_from(const Value& base, Name name, const Frame& frame);
  Value element_in_place(const Value& list, std::size_t index);
  // A value that borrows nothing.
  Value settle(const Value& value);
  Ad copy_of(const Frame& frame);

  bool abandon(Abort reason);
  void abandon_as_too_deep();

  const Expr now_;
  Patterns patterns_;

  Frame my_;
  Frame target_;
  const Frame* root_ = nullptr;
  std::size_t steps_left_ = 0;
  std::size_t depth_ = 0;
  Abort aborted_ = Abort::none;
  std::uint64_t random_state_ = 0;
  bool drew_random_ = false;
  mutable bool read_clock_ = false;
  std::vector<Active> active_;
  std::deque<Expr> kept_exprs_;
  std::deque<Frame> kept_frames_;
  std::deque<LazyList> kept_lists_;
};

}  // namespace parley::classad
