// Lazy lists and ads, and how they become ordinary values.
#include "classad/evaluation/evaluation.h"

namespace parley::classad {

Value Evaluation::evaluate_root(const List& list, const Frame& frame) {
  return borrow(Type::list, &kept_lists_.emplace_back(LazyList{&list, &frame}));
}

Value Evaluation::evaluate_root(const Record& record, const Frame& frame) {
  return borrow(Type::ad, &keep(Frame{&record.ad, &frame}));
}

std::size_t Evaluation::size_of(const Value& list) {
  return is_borrowed(list) ? borrowed<LazyList>(list).list->elements.size() : list.as_list().size();
}

Value Evaluation::element(const Value& list, std::size_t index, const Frame& frame) {
  Value value = is_borrowed(list)
                    ? value_of({&borrowed<LazyList>(list).list->elements[index], &frame})
                    : list.as_list()[index];
  if (!spend_on(value.is(Type::string) ? value.as_string() : "")) value = Value::error();
  return value;
}

Value Evaluation::element_in_place(const Value& list, std::size_t index) {
  return element(list, index, is_borrowed(list) ? *borrowed<LazyList>(list).frame : my_);
}

Value Evaluation::make_ad(Ad ad, const Frame& parent) {
  return evaluate(keep(Expr(Record{std::move(ad)})), parent);
}

Ad Evaluation::copy_of(const Frame& frame) {
  constexpr std::size_t kStepsPerAttribute = 8;  // They come sorted, and are sorted again.
  std::vector<Attribute> attributes = frame.ad->attributes();
  spend(attributes.size() * kStepsPerAttribute);
  return Ad(std::move(attributes));
}

Expr Evaluation::text_of(const Value& value) {
  if (value.is(Type::ad)) return Expr(Record{copy_of(frame_of(value))});
  if (!value.is(Type::list)) return Expr(value);
  if (!spend(size_of(value))) return {};
  if (is_borrowed(value)) return Expr(*borrowed<LazyList>(value).list);
  List list;
  for (const Value& item : value.as_list()) list.elements.push_back(text_of(item));
  return Expr(std::move(list));
}

Value Evaluation::settle(const Value& value) {
  if (value.is(Type::ad)) return Value::ad(copy_of(frame_of(value)));
  if (!value.is(Type::list)) return value;
  const auto settle_elements = [&] {
    std::vector<Value> elements;
    for (std::size_t i = 0; i < size_of(value) && spend(1); ++i) {
      elements.push_back(settle(element_in_place(value, i)));
    }
    return Value::list(std::move(elements));
  };
  if (!is_borrowed(value) || size_of(value) == 0) return descend(kLevelsOfACall, settle_elements);
  // A list may hold itself.
  const auto& lazy = borrowed<LazyList>(value);
  return enter({lazy.list->elements.data(), lazy.frame}, settle_elements);
}

}  // namespace parley::classad
