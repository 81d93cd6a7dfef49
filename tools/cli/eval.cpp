// parley eval: evaluates ClassAd expressions, alone or within a match.
#include <cmath>
#include <cstdio>
#include <memory>
#include <random>

#include <boost/json/parse.hpp>
#include <boost/json/value.hpp>
#include <fmt/core.h>

#include "classad/evaluate.h"
#include "classad/forms.h"
#include "classad/io/read.h"
#include "classad/support/slips.h"
#include "classad/support/text.h"
#include "classad/support/unicode.h"
#include "classad/unparse.h"
#include "tools/cli/command.h"
#include "tools/cli/output.h"

namespace parley::cli {
namespace {

using classad::Ad;
using classad::Evaluator;
using classad::Expr;
using classad::Type;
using classad::Value;

struct EvalOptions {
  std::vector<std::string> expressions;
  std::string my;
  std::string target;
  std::optional<std::int64_t> now;
  bool json = false;
  bool batch = false;
};

std::uint64_t seed_for(const EvalOptions& options, std::size_t position) {
  return options.now ? *options.now + position : std::random_device()();
}

struct AdPair {
  std::optional<Ad> my;
  std::optional<Ad> target;

  Value evaluate(const Expr& expr, Evaluator& evaluator, std::uint64_t seed) const {
    const Ad empty;
    return evaluator.evaluate(expr, my ? *my : empty, target ? &*target : nullptr, seed);
  }
};

std::optional<Ad> ad_from_option(const std::string& option, const std::string& given) {
  if (given.empty()) return std::nullopt;
  if (trim(given).starts_with('[')) return classad::parse_ad(given, {option});
  classad::AdFile file = classad::read_ads(given);
  print_warnings(file.warnings);
  if (file.ads.size() != 1) {
    throw Error({file.name},
                fmt::format("holds {} ads, and {} takes one; save that ad in a file of its own",
                            file.ads.size(), option));
  }
  return std::move(file.ads.front());
}

void write_typed_value(Json& json, const Value& value);

void write_content(Json& json, const Value& value) {
  if (value.is(Type::list)) {
    json.begin_array();
    for (const Value& element : value.as_list()) write_typed_value(json, element);
    json.end_array();
  } else if (value.is(Type::string)) {
    json.value(value.as_string());
  } else if (value.is(Type::absolute_time)) {
    json.value(value.as_absolute_time().seconds);
  } else if (value.is(Type::relative_time)) {
    write_content(json, Value::real(value.as_relative_time()));
  } else if (value.is(Type::real) && std::isnan(value.as_real())) {
    json.value("NaN");
  } else if (value.is(Type::real) && std::isinf(value.as_real())) {
    json.value(value.as_real() > 0 ? "INF" : "-INF");
  } else {
    json.raw(classad::unparse(value));  // Numbers and booleans are spelt alike in both.
  }
}

void write_typed_value(Json& json, const Value& value) {
  json.begin_object().field("type", classad::to_string(value.type()));
  if (!value.is_undefined() && !value.is_error() && !value.is(Type::ad)) {
    write_content(json.key("value"), value);
  }
  json.end_object();
}

void note_unknown_functions(const Expr& expr, const Location& where, Warnings& warnings) {
  if (const auto* call = expr.as<classad::Call>(); call && !call->function) {
    warnings.push_back(
        {where, fmt::format("there is no function {}(); check its spelling", call->name.text())});
  }
  for_each_child(expr, [&](const Expr& child) { note_unknown_functions(child, where, warnings); });
}

void note_abort(classad::Abort abort, const Location& where, Warnings& warnings) {
  if (abort == classad::Abort::circular) {
    warnings.push_back({where, "an attribute refers to itself, so the value is error"});
  } else if (abort == classad::Abort::too_much_work) {
    warnings.push_back({where, "the evaluation is too long or too deep, so the value is error"});
  }
}

void evaluate_arguments(const EvalOptions& options, const AdPair& ads, Evaluator& evaluator) {
  Warnings warnings;
  std::vector<Value> values;
  for (const std::string& text : options.expressions) {
    const Location where{fmt::format("expression {}", values.size() + 1)};
    const Expr expr = classad::parse_expression(text, classad::Syntax::new_style, where);
    values.push_back(ads.evaluate(expr, evaluator, seed_for(options, values.size())));
    note_unknown_functions(expr, where, warnings);
    note_abort(evaluator.aborted(), where, warnings);
  }
  print_warnings(warnings);
  if (options.json) {
    Json json;
    write_content(json, Value::list(values));
    print_json(json);
  } else {
    for (const Value& value : values) print(printable(classad::unparse(value)) + "\n");
  }
}

struct BatchRequest {
  std::string expr;
  std::optional<std::string> my;
  std::optional<std::string> target;
};

BatchRequest read_request(std::string_view line, const Location& where) {
  const auto malformed = [&] {
    return Error(
        where,
        R"(each line must be a JSON object with a string "expr", and optionally strings "my" and "target")");
  };
  boost::system::error_code fault;
  const boost::json::value request = boost::json::parse(line, fault);
  if (!request.is_object()) throw malformed();
  const auto text = [&](std::string_view key) -> std::optional<std::string> {
    const boost::json::value* field = request.get_object().if_contains(key);
    if (!field || field->is_null()) return std::nullopt;
    if (!field->is_string()) throw malformed();
    return std::string(field->get_string().subview());
  };
  const auto expr = text("expr");
  if (!expr) throw malformed();
  return {*expr, text("my"), text("target")};
}

std::string on_one_line(const Json& json) {
  std::string line;
  for (const std::string_view part : split_list(json.text(), "\n")) {
    line.append(line.ends_with(',') ? " " : "").append(part);
  }
  return line;
}

// Throws Error for bad syntax.
std::string answer(const BatchRequest& request, AdPair ads, Evaluator& evaluator,
                   std::uint64_t seed) {
  const Expr expr = classad::parse_expression(request.expr, classad::Syntax::new_style, {"expr"});
  if (request.my) ads.my = classad::parse_ad(*request.my, {"my"});
  if (request.target) ads.target = classad::parse_ad(*request.target, {"target"});
  Json json;
  write_typed_value(json, ads.evaluate(expr, evaluator, seed));
  return on_one_line(json);
}

// False at the end of standard input.
bool read_batch_line(std::string& line, const Location& where) {
  constexpr std::size_t kLongestLine = std::size_t{16} << 20;
  line.clear();
  for (int next = 0; (next = getchar_unlocked()) != '\n';) {
    if (next == EOF) return !line.empty();
    if (line.size() == kLongestLine) {
      throw Error(where, fmt::format("this line is over {} MB; give one request a line",
                                     kLongestLine >> 20));
    }
    line += static_cast<char>(next);
    if (line == kByteOrderMark) line.clear();
  }
  return true;
}

// Answers each line before reading the next, so that a program can converse with it.
void evaluate_batch(const EvalOptions& options, const AdPair& ads, Evaluator& evaluator) {
  Location where{"standard input", 1};
  for (std::string line; read_batch_line(line, where); ++where.line) {
    if (trim(line).empty()) continue;
    const BatchRequest request = read_request(line, where);
    std::string reply = R"({"type": "parse-error"})";
    try {
      reply = answer(request, ads, evaluator, seed_for(options, where.line));
    } catch (const Error& error) {
      print_warnings({{where, error.what()}});
    }
    print(reply + "\n");
    flush_output();
  }
}

void run_eval(const EvalOptions& options) {
  if (options.batch == !options.expressions.empty()) {
    wrong_usage("give either expressions or --batch, as in: parley eval '2 + 2'");
  }
  if ((options.my == "-") + (options.target == "-") + options.batch > 1) {
    wrong_usage("only one of --my, --target and --batch can read standard input");
  }
  const AdPair ads{ad_from_option("--my", options.my), ad_from_option("--target", options.target)};
  Evaluator evaluator(options.now.value_or(wall_clock()));
  (options.batch ? evaluate_batch : evaluate_arguments)(options, ads, evaluator);
}

}  // namespace

void add_eval_command(Command& parley) {
  const auto options = std::make_shared<EvalOptions>();
  Command eval = parley.subcommand("eval", "Evaluate ClassAd expressions");
  eval.texts("EXPR", options->expressions, "",
             "Expressions; if one starts with a minus, put -- before them all");
  eval.text("--my", options->my, "AD",
            "The ad to evaluate in: [a = 1; b = 2], or a file of one ad");
  eval.text("--target", options->target, "AD", "The other ad of the match");
  eval.time("--now", options->now, "Fix the clock, and with it the numbers that random() draws");
  eval.flag("--json", options->json, "Print an array of types and values");
  eval.flag("--batch", options->batch,
            R"(Answer one {"expr", "my", "target"} a line from standard input)");
  eval.on_run([options] { run_eval(*options); });
  eval.example("parley eval '2 + 3 * 4'");
  eval.example("parley eval --my '[Memory = 4096]' 'Memory >= 2048'");
}

}  // namespace parley::cli
