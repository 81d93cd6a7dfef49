#include "classad/unparse.h"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "classad/forms.h"
#include "classad/grammar/spelling.h"
#include "classad/literals.h"
#include "classad/support/text.h"
#include "classad/times.h"

namespace parley::classad {
namespace {

enum class Dialect { old_style, new_style, htcondor };

Dialect dialect_of(Syntax syntax) {
  return syntax == Syntax::old_style ? Dialect::old_style : Dialect::new_style;
}

std::string in_quotes(std::string_view text, char quote, Dialect dialect) {
  constexpr std::string_view kEscaped = "\a\b\f\n\r\t\v\\";
  constexpr std::string_view kLetters = "abfnrtv\\";
  const bool escaping = dialect != Dialect::old_style;
  std::string quoted(1, quote);
  for (const char c : text) {
    const auto code = static_cast<unsigned char>(c);
    const bool unprintable =
        code < ' ' || code == 0x7f || (code > 0x7f && dialect == Dialect::htcondor);
    if (c == quote) {
      quoted += {'\\', quote};
    } else if (escaping && (c == '\\' || unprintable)) {
      const std::size_t known = kEscaped.find(c);
      quoted += known < kEscaped.size() ? std::string{'\\', kLetters[known]}
                                        : fmt::format("\\{:03o}", code);
    } else {
      quoted += c;
    }
  }
  return quoted + quote;
}

std::string string_text(std::string_view text, Dialect dialect, bool ends_line) {
  const bool beyond_old_syntax =
      dialect == Dialect::old_style &&
      ((text.ends_with('\\') && !ends_line) || text.find('\n') != std::string_view::npos ||
       text.find('\r') != std::string_view::npos);
  if (!beyond_old_syntax) return in_quotes(text, '"', dialect);
  // eval() reads new syntax.
  return "eval(" + in_quotes(in_quotes(text, '"', Dialect::new_style), '"', dialect) + ")";
}

std::string name_text(Name name, Dialect dialect) {
  const std::string_view text = name.text();
  const auto fits = [](char c) {
    return is_digit(c) || c == '_' || (to_lower(c) >= 'a' && to_lower(c) <= 'z');
  };
  const bool plain = !text.empty() && !is_digit(text.front()) && std::ranges::all_of(text, fits) &&
                     !decode_keyword(text) && !binary_operator(text);
  return plain ? std::string(text) : in_quotes(text, '\'', dialect);
}

std::string real_text(double real, Dialect dialect) {
  if (std::isnan(real)) return R"(real("NaN"))";
  if (dialect == Dialect::htcondor && real != 0) {
    if (std::isinf(real)) return real > 0 ? R"(real("INF"))" : R"(real("-INF"))";
    return fmt::format("{:.15E}", real);
  }
  if (std::isinf(real)) return real > 0 ? "1e999" : "-1e999";
  const std::string shortest = fmt::format("{}", real);
  return shortest.find_first_of(".e") == std::string::npos ? shortest + ".0" : shortest;
}

std::string literal_text(const Value& value, Dialect dialect, bool ends_line) {
  switch (value.type()) {
    case Type::boolean:
      return value.as_boolean() ? "true" : "false";
    case Type::integer:
      return std::to_string(value.as_integer());
    case Type::real:
      return real_text(value.as_real(), dialect);
    case Type::string:
      return string_text(value.as_string(), dialect, ends_line);
    case Type::absolute_time:
      return "absTime(\"" + format_absolute_time(value.as_absolute_time()) + "\")";
    case Type::relative_time:
      return "relTime(\"" + format_relative_time(value.as_relative_time()) + "\")";
    default:
      return std::string(to_string(value.type()));
  }
}

int precedence_of(const Expr& expr) {
  if (const auto* binary = expr.as<Binary>()) return precedence(binary->op);
  if (expr.as<Conditional>()) return kConditionalPrecedence;
  const auto* unary = expr.as<Unary>();
  return unary && unary->op != UnaryOperator::parentheses ? kSignPrecedence : kPostfixPrecedence;
}

class Unparser {
 public:
  static std::string text_of(const Expr& expr, Dialect dialect) {
    Unparser unparser(dialect);
    unparser.write(expr, kConditionalPrecedence, Place::last);
    return std::move(unparser.text_);
  }

 private:
  // Within the text of the parent.
  enum class Place { inner, last };

  explicit Unparser(Dialect dialect) : dialect_(dialect) {}

  // Adds the parentheses that a tree built by hand may lack.
  void write(const Expr& expr, int least_precedence = kConditionalPrecedence,
             Place place = Place::inner) {
    const bool enclose = precedence_of(expr) < least_precedence;
    const bool parent_ends_text = ends_text_;
    ends_text_ = parent_ends_text && place == Place::last && !enclose;
    if (enclose) text_ += '(';
    visit_form(expr, [this](const auto& root) { this->write_root(root); });
    if (enclose) text_ += ')';
    ends_text_ = parent_ends_text;
  }

  // These two and the record stay out of write(), whose stack frame every level of a tree costs.
  [[gnu::noinline]] void write_name(Name name) { text_ += name_text(name, dialect_); }
  [[gnu::noinline]] void write_root(const Value& value) {
    text_ += literal_text(value, dialect_, ends_text_);
  }

  void write_root(const Reference& reference) {
    if (reference.from_root) text_ += '.';
    write_name(reference.name);
  }

  void write_root(const Select& select) {
    write(select.base, kPostfixPrecedence);
    text_ += select.base.literal() ? " ." : ".";  // `1.a` would start a real.
    write_name(select.name);
  }

  void write_root(const Subscript& subscript) {
    write(subscript.base, kPostfixPrecedence);
    text_ += '[';
    write(subscript.index);
    text_ += ']';
  }

  void write_root(const Unary& unary) {
    if (unary.op == UnaryOperator::parentheses) return write(unary.operand, kPostfixPrecedence + 1);
    if (dialect_ == Dialect::htcondor) text_ += ' ';
    text_ += spelling(unary.op);
    const std::size_t start = text_.size();
    write(unary.operand, kSignPrecedence, Place::last);
    // `- 5` is an operation, and `-5` a literal.
    if (unary.op == UnaryOperator::minus && is_digit(text_[start]) &&
        dialect_ != Dialect::htcondor) {
      text_.insert(start, " ");
    }
  }

  void write_root(const Binary& binary) {
    const int level = precedence(binary.op);
    const bool to_right = level == kConditionalPrecedence || level == kElvisPrecedence;
    const bool associative =
        binary.op == BinaryOperator::logical_and || binary.op == BinaryOperator::logical_or;
    write(binary.left, to_right ? level + 1 : level);
    text_ += ' ';
    text_ += operator_text(binary.op);
    text_ += ' ';
    write(binary.right, to_right || associative ? level : level + 1, Place::last);
  }

  void write_root(const Conditional& conditional) {
    write(conditional.condition, kConditionalPrecedence + 1);
    text_ += " ? ";
    write(conditional.if_true);
    text_ += " : ";
    write(conditional.if_false, kConditionalPrecedence, Place::last);
  }

  void write_root(const Call& call) {
    write_name(call.name);
    write_all("(", call.arguments, ")");
  }

  void write_root(const List& list) { write_all("{ ", list.elements, " }"); }

  [[gnu::noinline]] void write_root(const Record& record) {
    std::vector<Attribute> attributes = record.ad.attributes();
    if (dialect_ == Dialect::htcondor) {
      std::stable_sort(attributes.begin(), attributes.end(), [](const auto& a, const auto& b) {
        return a.name.text().size() < b.name.text().size();
      });
    }
    text_ += "[ ";
    for (const Attribute& attribute : attributes) {
      if (&attribute != attributes.data()) text_ += "; ";
      text_ += name_text(attribute.name, dialect_) + " = ";
      write(attribute.expr);
    }
    text_ += " ]";
  }

  void write_all(std::string_view open, std::span<const Expr> exprs, std::string_view close) {
    text_ += open;
    for (const Expr& expr : exprs) {
      if (&expr != exprs.data()) text_ += ',';
      write(expr);
    }
    text_ += close;
  }

  std::string_view operator_text(BinaryOperator op) const {
    if (dialect_ != Dialect::htcondor) return spelling(op);
    if (op == BinaryOperator::is) return "is";
    if (op == BinaryOperator::isnt) return "isnt";
    return spelling(op == BinaryOperator::loose_elvis ? BinaryOperator::elvis : op);
  }

  Dialect dialect_;
  bool ends_text_ = true;
  std::string text_;
};

}  // namespace

std::string unparse(const Expr& expr, Syntax syntax) {
  return Unparser::text_of(expr, dialect_of(syntax));
}

std::string unparse(const Value& value, Syntax syntax) { return unparse(Expr(value), syntax); }

std::string unparse(Name name, Syntax syntax) { return name_text(name, dialect_of(syntax)); }

std::string unparse_as_htcondor(const Expr& expr) {
  return Unparser::text_of(expr, Dialect::htcondor);
}

}  // namespace parley::classad
