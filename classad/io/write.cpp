#include "classad/io/write.h"

#include <algorithm>
#include <cmath>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <fmt/format.h>

#include "classad/forms.h"
#include "classad/io/json_value.h"
#include "classad/io/scan.h"
#include "classad/support/text.h"
#include "classad/unparse.h"

namespace parley::classad {
namespace {

std::string json_quoted(std::string_view text) {
  return boost::json::serialize(boost::json::string_view(text));
}

bool json_can_hold(std::string_view text) {
  if (std::ranges::all_of(text, is_ascii)) return true;
  boost::system::error_code not_utf8;
  boost::json::parse(json_quoted(text), not_utf8);
  return !not_utf8;
}

// Such bytes stand only between quotes, where an escape means the same.
std::string with_octal_escapes(std::string_view expression) {
  std::string text;
  for (const char c : expression) {
    text += is_ascii(c) ? std::string(1, c) : fmt::format("\\{:o}", static_cast<unsigned char>(c));
  }
  return text;
}

[[noreturn]] void refuse_attribute(Name name, std::string_view form, std::string_view reason) {
  throw Error(fmt::format("{} cannot carry the attribute {}, because {}; use the bracketed form",
                          form, with_octal_escapes(json_quoted(name.text())), reason));
}

// The old syntax has no escapes, so the way to know is to read the text back.
bool survives_long_form(const Expr& expr, std::string_view text) {
  if (text.find('\n') != io::npos) return false;
  if (text.find('\\') == io::npos) return true;
  try {
    return unparse(parse_expression(text, Syntax::old_style)) == unparse(expr);
  } catch (const Error&) {
    return false;
  }
}

std::string long_form_of(const Ad& ad) {
  std::string text;
  for (const auto& [name, expr] : ad.attributes()) {
    if (name.text().empty() || io::long_name_size(name.text()) != name.text().size()) {
      refuse_attribute(name, "the long form", "its name needs quotes");
    }
    const std::string value = unparse(expr, Syntax::old_style);
    if (!survives_long_form(expr, value)) {
      refuse_attribute(name, "the long form", "of a line break or backslash in a string");
    }
    text.append(name.text()).append(" = ").append(value).append("\n");
  }
  if (text.empty()) throw Error("the long form cannot carry an empty ad; use the bracketed form");
  return text;
}

class JsonPrinter {
 public:
  std::string take() { return std::move(text_); }

  void print(const Ad& ad) {
    print_items("{}", ad.attributes(), [&](const Attribute& attribute) {
      if (!json_can_hold(attribute.name.text())) {
        refuse_attribute(attribute.name, "JSON", "its name is not UTF-8");
      }
      text_ += json_quoted(attribute.name.text()) + ": ";
      print(attribute.expr);
    });
  }

 private:
  void print(const Expr& expr) {
    if (const auto* record = expr.as<Record>()) {
      print(record->ad);
    } else if (const auto* list = expr.as<List>()) {
      print_items("[]", list->elements, [&](const Expr& element) { print(element); });
    } else if (expr.literal() == nullptr || !print_if_native(*expr.literal())) {
      const std::string source = unparse(expr);
      const std::string quoted =
          json_quoted(json_can_hold(source) ? source : with_octal_escapes(source));
      text_.append("\"\\/Expr(").append(quoted, 1, quoted.size() - 2).append(")\\/\"");
    }
  }

  bool print_if_native(const Value& value) {
    if (value.is_undefined()) {
      text_ += "null";
    } else if (value.is(Type::string)) {
      const std::string_view string = value.as_string();
      if (io::expression_in(string) || !json_can_hold(string)) return false;
      text_ += json_quoted(string);
    } else {
      if (!std::isfinite(value.number().value_or(NAN))) return false;
      text_ += unparse(value);
    }
    return true;
  }

  template <typename Item, typename Print>
  void print_items(std::string_view brackets, const std::vector<Item>& items, Print print_item) {
    text_ += brackets[0];
    indent_ += 2;
    for (const Item& item : items) {
      text_.append(&item == items.data() ? "\n" : ",\n").append(indent_, ' ');
      print_item(item);
    }
    indent_ -= 2;
    text_.append("\n").append(indent_, ' ') += brackets[1];
  }

  std::string text_;
  std::size_t indent_ = 0;
};

}  // namespace

std::string format_ad(const Ad& ad, FileForm form) {
  if (form == FileForm::long_form) return long_form_of(ad);
  if (form == FileForm::bracketed) return unparse(Expr(Record{ad}));
  JsonPrinter printer;
  printer.print(ad);
  return printer.take();
}

void write_ads(std::span<const Ad> ads, FileForm form,
               const std::function<void(std::string_view)>& sink) {
  const bool listed = form != FileForm::long_form;
  if (listed) sink(form == FileForm::json ? "[\n" : "{\n");
  for (const Ad& ad : ads) {
    sink(format_ad(ad, form) + (listed && &ad != &ads.back() ? "\n,\n" : "\n"));
  }
  if (listed) sink(form == FileForm::json ? "]\n" : "}\n");
}

std::string format_ads(std::span<const Ad> ads, FileForm form) {
  std::string text;
  write_ads(ads, form, [&](std::string_view part) { text += part; });
  return text;
}

}  // namespace parley::classad
