// What names mean: references, selections and subscripts.
#include "classad/evaluation/evaluation.h"

namespace parley::classad {

Binding Evaluation::look_up(Name name, const Frame& frame) const {
  const Keyword keyword = name.keyword();
  for (const Frame* scope = &frame;; scope = scope->parent) {
    if (const Expr* expr = scope->ad->find(name)) return {expr, scope};
    if (keyword == Keyword::target || keyword == Keyword::other) {
      if (!scope->parent) return {nullptr, scope->fallback};
    } else if (keyword != Keyword::none) {
      return look_up_keyword(keyword, frame);
    } else if (!scope->parent) {
      return {};
    }
  }
}

Binding Evaluation::look_up_keyword(Keyword keyword, const Frame& frame) const {
  switch (keyword) {
    case Keyword::current_time:
      return {&clock(), &frame};
    case Keyword::parent:
      return {nullptr, frame.parent};
    case Keyword::root:
    case Keyword::toplevel:
      return {nullptr, root_};
    default:
      return {nullptr, &frame};
  }
}

Binding Evaluation::look_up(const Reference& reference, const Frame& frame) const {
  if (reference.from_root) return look_up(reference.name, *root_);
  const Binding binding = look_up(reference.name, frame);
  return binding.frame || !frame.fallback ? binding : look_up(reference.name, *frame.fallback);
}

Value Evaluation::evaluate_attribute(Binding attribute) {
  return enter(attribute, [&] { return evaluate_tree(*attribute.expr, *attribute.frame); });
}

Value Evaluation::evaluate_root(const Reference& reference, const Frame& frame) {
  return value_of(look_up(reference, frame));
}

Value Evaluation::evaluate_root(const Select& select, const Frame& frame) {
  const auto* scope = select.base.as<Reference>();
  if (!scope) return select_from(evaluate(select.base, frame), select.name, frame);
  // `TARGET.name` and its kin are common enough to go straight to the ad.
  const Binding base = look_up(*scope, frame);
  if (base.frame && !base.expr) return value_of(look_up(select.name, *base.frame));
  return select_from(value_of(base), select.name, frame);
}

Value Evaluation::select_from(const Value& base, Name name, const Frame& frame) {
  if (base.is(Type::ad)) return value_of(look_up(name, frame_of(base)));
  if (!base.is(Type::list)) return base.is_undefined() ? Value() : Value::error();
  return descend(kLevelsOfACall, [&] {
    std::vector<Value> selected;
    for (std::size_t i = 0; i < size_of(base) && spend(1); ++i) {
      selected.push_back(select_from(element(base, i, frame), name, frame));
    }
    return Value::list(std::move(selected));
  });
}

Value Evaluation::evaluate_root(const Subscript& subscript, const Frame& frame) {
  const Value base = evaluate(subscript.base, frame);
  const Value index = evaluate(subscript.index, frame);
  if (base.is_error() || index.is_error()) return Value::error();
  if (base.is_undefined() || index.is_undefined()) return {};
  if (base.is(Type::list) && index.is(Type::integer)) {
    const auto place = static_cast<std::size_t>(index.as_integer());
    return place < size_of(base) ? element_in_place(base, place) : Value::error();
  }
  if (!base.is(Type::ad) || !index.is(Type::string) || !spend_on(index.as_string())) {
    return Value::error();
  }
  const auto name = Name::find(index.as_string());
  const Expr* expr = name ? frame_of(base).ad->find(*name) : nullptr;
  return expr ? value_of({expr, &frame_of(base)}) : Value();
}

}  // namespace parley::classad
