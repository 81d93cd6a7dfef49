#pragma once

#include <cstdint>
#include <memory>

#include "classad/ad.h"

namespace parley::classad {

// Why an evaluation was abandoned. Its value is then `error`.
enum class Abort { none, circular, too_much_work };

class Evaluation;

// The one evaluator. A result depends on the arguments, `now`, what the scopes answer and, for
// dates, the process's time zone; and on nothing else. It keeps compiled patterns between calls, so
// reuse it, on one thread at a time.
//
// What a scope's find() returns must stay valid until the call ends, and a scope must not call back
// into the same Evaluator.
class Evaluator {
 public:
  // `now`, in Unix seconds, is the value of time() and CurrentTime.
  explicit Evaluator(std::int64_t now);
  Evaluator(Evaluator&& other) noexcept;
  Evaluator& operator=(Evaluator&& other) noexcept;
  ~Evaluator();

  // Evaluates `expr` as if it were an attribute of `my`. The numbers that random() draws depend on
  // `seed` and on how many were drawn before in this call. The result refers to neither scope.
  Value evaluate(const Expr& expr, const Scope& my, const Scope* target = nullptr,
                 std::uint64_t seed = 0);
  // The value of my's attribute; undefined if it has none.
  Value attribute(Name name, const Scope& my, const Scope* target = nullptr,
                  std::uint64_t seed = 0);

  // These describe the last evaluation.
  Abort aborted() const;
  bool drew_random() const;

  // Whether any evaluation since the last call has read `now`.
  bool take_clock_read();

 private:
  std::unique_ptr<Evaluation> evaluation_;
};

}  // namespace parley::classad
