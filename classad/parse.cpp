// The only file that knows of ANTLR.
#include "classad/parse.h"

#include <mutex>

#include <ClassAdLexer.h>
#include <ClassAdParser.h>
#include <fmt/core.h>

#include "classad/forms.h"
#include "classad/grammar/source.h"
#include "classad/grammar/spelling.h"

namespace parley::classad {
namespace {

using antlr4::Token;
using Grammar = parley_grammar::ClassAdParser;

std::string_view text_of(const Token* token, const Source& source) {
  if (token->getType() == Token::EOF) return source.text().substr(source.text().size());
  const std::size_t start = token->getStartIndex();
  return source.text().substr(start, token->getStopIndex() + 1 - start);
}

int nesting_change(std::size_t token_type) {
  switch (token_type) {
    case Grammar::OPEN_ROUND:
    case Grammar::OPEN_SQUARE:
    case Grammar::OPEN_CURLY:
    case Grammar::QUESTION:
      return 1;
    case Grammar::CLOSE_ROUND:
    case Grammar::CLOSE_SQUARE:
    case Grammar::CLOSE_CURLY:
    case Grammar::COLON:
      return -1;
    default:
      return 0;
  }
}

// Reads all the tokens, refusing what would cost the parser too much stack or memory.
void read_within_limits(antlr4::BufferedTokenStream& tokens, const Source& source) {
  std::ptrdiff_t depth = 0;
  for (const Token* token = tokens.LT(1); token->getType() != Token::EOF; token = tokens.LT(1)) {
    const std::string_view text = text_of(token, source);
    if (token->getType() == Grammar::STRAY) source.refuse_unexpected(text);
    depth += nesting_change(token->getType());
    if (depth > static_cast<std::ptrdiff_t>(kDeepestNesting)) {
      source.refuse(
          text, fmt::format("the expression is nested over {} deep; flatten it", kDeepestNesting));
    }
    if (tokens.index() >= kMostTokens) {
      source.refuse(text, fmt::format("the expression has over {} tokens; split it", kMostTokens));
    }
    tokens.consume();
  }
  tokens.seek(0);
}

class RefuseAtFirstFault final : public antlr4::DefaultErrorStrategy {
 public:
  explicit RefuseAtFirstFault(const Source& source) : source_(source) {}

  void reportError(antlr4::Parser* /*parser*/, const antlr4::RecognitionException& fault) override {
    source_.refuse_unexpected(text_of(fault.getOffendingToken(), source_));
  }
  Token* recoverInline(antlr4::Parser* parser) override {
    source_.refuse_unexpected(text_of(parser->getCurrentToken(), source_));
  }
  void sync(antlr4::Parser* /*parser*/) override {}

 private:
  const Source& source_;
};

constexpr const char* kNestedTooDeeply =
    "operators are nested too deeply here; split the expression";

// Each bracket opens an operation, and so does each right operand. Both take stack.
class ShallowGrammar final : public Grammar {
 public:
  ShallowGrammar(antlr4::TokenStream* tokens, const Source& source)
      : Grammar(tokens), source_(source) {}

  using Grammar::enterRecursionRule;
  void enterRecursionRule(antlr4::ParserRuleContext* operation, std::size_t state, std::size_t rule,
                          int precedence) override {
    if (_precedenceStack.size() > 1 + 2 * kDeepestNesting) {
      source_.refuse(text_of(getCurrentToken(), source_), kNestedTooDeeply);
    }
    Grammar::enterRecursionRule(operation, state, rule, precedence);
  }

 private:
  const Source& source_;
};

// Turns ANTLR's tree into ours. It recurses only where the parser did, and keeps its steps out of
// line so that each level takes little stack.
class TreeBuilder {
 public:
  explicit TreeBuilder(const Source& source) : source_(source) {}

  Expr expression(Grammar::ExpressionContext* node) {
    const auto branches = node->branch();
    Expr tree = operation(branches.empty() ? node->operation() : branches.back()->operation());
    for (std::size_t i = branches.size(); i-- > 0;) {
      Expr condition = operation(i == 0 ? node->operation() : branches[i - 1]->operation());
      auto* middle = branches[i]->expression();
      tree = middle ? make(node, Conditional{condition, expression(middle), tree})
                    : make(node, Binary{BinaryOperator::loose_elvis, condition, tree});
    }
    return tree;
  }

  [[gnu::noinline]] Ad record(Grammar::RecordContext* node) {
    std::vector<Attribute> attributes;
    for (auto* attribute : node->attribute()) {
      attributes.push_back({name(attribute->name), expression(attribute->expression())});
    }
    return Ad(std::move(attributes));
  }

 private:
  Expr operation(Grammar::OperationContext* node) {
    std::vector<Grammar::OperationContext*> spine;
    for (; node->op; node = node->left) spine.push_back(node);
    Expr tree = operand(node->operand());
    while (!spine.empty()) {
      const BinaryOperator op = operator_of(spine.back());
      if (op == BinaryOperator::logical_and || op == BinaryOperator::logical_or) {
        std::vector<Expr> terms = {tree};
        for (; !spine.empty() && operator_of(spine.back()) == op; spine.pop_back()) {
          terms.push_back(operation(spine.back()->right));
        }
        tree = checked(node, chain(op, terms));
      } else {
        tree = make(node, Binary{op, tree, operation(spine.back()->right)});
        spine.pop_back();
      }
    }
    return tree;
  }

  [[gnu::noinline]] Expr operand(Grammar::OperandContext* node) {
    std::span<Token* const> signs = node->signs;
    const bool negative = !signs.empty() && negates_number(signs.back(), node->postfix());
    Expr tree = postfix(node->postfix(), negative ? signs.back() : nullptr);
    if (const auto fallbacks = node->fallback(); !fallbacks.empty()) {
      tree = make(node, Binary{BinaryOperator::elvis, tree, fallback(fallbacks)});
    }
    for (std::size_t i = signs.size() - (negative ? 1 : 0); i-- > 0;) {
      tree = make(node, Unary{unary_operator(text(signs[i]).front()), tree});
    }
    return tree;
  }

  [[gnu::noinline]] Expr fallback(std::span<Grammar::FallbackContext* const> nodes) {
    Expr tree;
    for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
      const Token* minus = (*node)->minus;
      if (minus && !negates_number(minus, (*node)->postfix())) {
        source_.refuse(text(minus),
                       "?: binds tighter than a sign; put what follows it in parentheses");
      }
      const Expr term = postfix((*node)->postfix(), minus);
      tree = node == nodes.rbegin() ? term : make(*node, Binary{BinaryOperator::elvis, term, tree});
    }
    return tree;
  }

  [[gnu::noinline]] bool negates_number(const Token* sign, Grammar::PostfixContext* node) const {
    return text(sign) == "-" && node->start->getType() == Grammar::NUMBER &&
           node->start->getStartIndex() == sign->getStopIndex() + 1;
  }

  // With `minus`, the node starts with a number that it belongs to.
  Expr postfix(Grammar::PostfixContext* node, const Token* minus) {
    Expr tree = minus ? Expr(source_.literal({text(minus).begin(), text(node->start).end()}))
                      : primary(node->primary());
    for (auto* suffix : node->suffix()) {
      tree = suffix->name ? make(node, Select{tree, name(suffix->name)})
                          : make(node, Subscript{tree, expression(suffix->expression())});
    }
    return tree;
  }

  Expr primary(Grammar::PrimaryContext* node) {
    if (node->literal) return Expr(source_.literal(text(node->literal)));
    if (auto* arguments = node->arguments()) {
      return make(node, Call{name(node->name), expressions(arguments->expression())});
    }
    if (node->name) return Expr(Reference{name(node->name), node->root != nullptr});
    if (auto* list = node->list()) return make(node, List{expressions(list->expression())});
    if (auto* ad = node->record()) return make(node, Record{record(ad)});
    return make(node, Unary{UnaryOperator::parentheses, expression(node->expression())});
  }

  std::vector<Expr> expressions(const std::vector<Grammar::ExpressionContext*>& nodes) {
    std::vector<Expr> trees;
    trees.reserve(nodes.size());
    for (auto* node : nodes) trees.push_back(expression(node));
    return trees;
  }

  template <typename Root>
  [[gnu::noinline]] Expr make(const antlr4::ParserRuleContext* node, Root root) const {
    return checked(node, Expr(std::move(root)));
  }

  [[gnu::noinline]] Expr checked(const antlr4::ParserRuleContext* node, Expr tree) const {
    if (tree.height() > kTallestTree) refuse_as_too_deep(node);
    return tree;
  }

  [[noreturn]] void refuse_as_too_deep(const antlr4::ParserRuleContext* node) const {
    source_.refuse(text(node->start), kNestedTooDeeply);
  }

  [[gnu::noinline]] BinaryOperator operator_of(const Grammar::OperationContext* node) const {
    return binary_operator(text(node->op)).value();
  }
  Name name(const Token* token) const { return source_.name(text(token)); }
  std::string_view text(const Token* token) const { return text_of(token, source_); }

  const Source& source_;
};

// Parsers share their tables, and the 4.9 runtime updates parts of them, and a counter of
// prediction contexts, without a lock.
std::mutex antlr_mutex;

template <typename Build>
auto run_parser(const Source& source, const Build& build) {
  const std::scoped_lock lock(antlr_mutex);
  antlr4::ANTLRInputStream input(source.masked());
  parley_grammar::ClassAdLexer lexer(&input);
  antlr4::BufferedTokenStream tokens(&lexer);
  read_within_limits(tokens, source);

  ShallowGrammar parser(&tokens, source);
  parser.setErrorHandler(std::make_shared<RefuseAtFirstFault>(source));
  parser.getInterpreter<antlr4::atn::ParserATNSimulator>()->setPredictionMode(
      antlr4::atn::PredictionMode::SLL);
  return build(parser, TreeBuilder(source));
}

}  // namespace

Expr parse_expression(std::string_view text, Syntax syntax, const Location& start) {
  return run_parser(Source(text, syntax, start), [](Grammar& parser, TreeBuilder builder) {
    return builder.expression(parser.wholeExpression()->expression());
  });
}

Ad parse_ad(std::string_view bracketed, const Location& start) {
  return run_parser(Source(bracketed, Syntax::new_style, start),
                    [](Grammar& parser, TreeBuilder builder) {
                      return builder.record(parser.wholeAd()->record());
                    });
}

}  // namespace parley::classad
