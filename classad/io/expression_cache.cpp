#include "classad/io/expression_cache.h"

#include <cstdint>
#include <mutex>
#include <optional>

#include <boost/unordered/unordered_flat_map.hpp>

#include "classad/forms.h"
#include "classad/io/clauses.h"
#include "classad/io/skeleton.h"
#include "classad/literals.h"
#include "classad/support/text.h"

namespace parley::classad::io {

// A map from text that forgets everything when it is full. Thread-safe.
template <typename Result>
class TextMemo {
 public:
  explicit TextMemo(std::size_t most_texts) : most_texts_(most_texts) {}

  // `compute` runs unlocked. If two threads race, both get the first one's result.
  template <typename Compute>
  Result get(std::string_view text, const Compute& compute) {
    std::unique_lock lock(mutex_);
    if (const auto found = results_.find(text); found != results_.end()) return found->second;
    lock.unlock();
    Result result = compute();
    lock.lock();
    if (bytes_ > kMostBytes || results_.size() >= most_texts_) {
      results_.clear();
      bytes_ = 0;
    }
    bytes_ += text.size() + kEntryBytes;
    return results_.emplace(text, std::move(result)).first->second;
  }

 private:
  static constexpr std::size_t kMostBytes = std::size_t{16} << 20;
  static constexpr std::size_t kEntryBytes = 64;

  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  std::size_t most_texts_;
  std::mutex mutex_;
  boost::unordered_flat_map<std::string, Result, Hash, std::equal_to<>> results_;
  std::size_t bytes_ = 0;
};

namespace {

// Nothing means only that the parser must decide.
std::optional<Expr> decode_literal_list(std::string_view text, Syntax syntax) {
  if (!text.starts_with('{') || !text.ends_with('}')) return std::nullopt;
  List list;
  while (text.front() != '}') {
    text = trim(text.substr(1));
    const std::size_t size =
        text.front() == '"' ? quoted_size(text, syntax).value_or(0) : text.find_first_of(",}");
    std::optional<Value> element = decode_literal(trim(text.substr(0, size)), syntax);
    if (!element) return std::nullopt;
    list.elements.emplace_back(std::move(*element));
    text = trim(text.substr(size));
    if (text != "}" && !text.starts_with(',')) return std::nullopt;
  }
  list.elements.shrink_to_fit();
  return Expr(std::move(list));
}

}  // namespace

class ExpressionCache::Trees {
 public:
  Trees(Syntax syntax, std::size_t most_texts)
      : syntax_(syntax), by_text_(most_texts), by_outline_(most_texts) {}

  // `depth` counts the splits into clauses that led to this text.
  Expr parse(std::string_view text, int depth = 0) {
    if (text.size() > kLongestText) return parse_directly(text);
    if (std::optional<Expr> list = decode_literal_list(text, syntax_)) return *list;
    return by_text_.get(text, [&] {
      std::optional<Expr> joined = parse_by_clauses(text, depth);
      return joined ? *joined : parse_by_skeleton(text);
    });
  }

 private:
  static constexpr int kDeepestSplit = 8;  // Each split scans its text again.

  std::optional<Expr> parse_by_clauses(std::string_view text, int depth) {
    if (depth == kDeepestSplit || text.size() > kMostTokens) return std::nullopt;
    const std::optional<Clauses> clauses = split_clauses(text, syntax_);
    if (!clauses) return std::nullopt;
    std::vector<Expr> parsed;
    try {
      for (const auto clause : clauses->texts) parsed.push_back(parse(clause, depth + 1));
    } catch (const Error&) {
      return std::nullopt;  // The cut may have been through a conditional.
    }
    return join_clauses(*clauses, parsed);
  }

  Expr parse_directly(std::string_view text) const {
    return parse_expression(text, syntax_, {"", 1, 1});
  }

  Expr parse_by_skeleton(std::string_view text) {
    const std::optional<Outline> outline = outline_of(text, syntax_);
    if (!outline || outline->literals.empty()) return parse_directly(text);
    const auto skeleton = by_outline_.get(outline->marked, [&] {
      std::optional<Skeleton> parsed = Skeleton::parse(*outline, syntax_);
      return parsed ? std::make_shared<const Skeleton>(std::move(*parsed)) : nullptr;
    });
    return skeleton ? skeleton->fill(outline->literals) : parse_directly(text);
  }

  Syntax syntax_;
  TextMemo<Expr> by_text_;
  TextMemo<std::shared_ptr<const Skeleton>> by_outline_;
};

ExpressionCache::ExpressionCache() : ExpressionCache(SIZE_MAX) {}

ExpressionCache::ExpressionCache(std::size_t most_texts)
    : old_style_(std::make_unique<Trees>(Syntax::old_style, most_texts)),
      new_style_(std::make_unique<Trees>(Syntax::new_style, most_texts)) {}

ExpressionCache::~ExpressionCache() = default;

Expr ExpressionCache::parse_tree(std::string_view text, Syntax syntax) {
  return (syntax == Syntax::old_style ? old_style_ : new_style_)->parse(text);
}

}  // namespace parley::classad::io
