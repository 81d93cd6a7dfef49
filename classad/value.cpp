#include "classad/value.h"

#include <algorithm>
#include <array>
#include <new>

#include <boost/container_hash/hash.hpp>

#include "classad/ad.h"

namespace parley::classad {

// The bytes follow the object, in the same allocation.
struct Value::Text final : Shared {
  static void operator delete(void* memory) { ::operator delete(memory); }
};

template <typename Content>
struct Value::Boxed final : Shared {
  explicit Boxed(Content boxed) : content(std::move(boxed)) {}
  Content content;
};

Value Value::string(std::string_view value) {
  const std::uint64_t size_bits = value.size() << kExtraShift;
  if (value.size() <= sizeof(Value) - kInPlaceOffset) {
    Value in_place(Type::string, std::uint64_t{0}, size_bits);
    value.copy(reinterpret_cast<char*>(&in_place) + kInPlaceOffset, value.size());
    return in_place;
  }
  static_assert(sizeof(Text) == sizeof(Shared));
  void* memory = ::operator new(sizeof(Text) + value.size());
  value.copy(static_cast<char*>(memory) + sizeof(Text), value.size());
  return {Type::string, ::new (memory) Text, size_bits};
}

Value Value::list(std::vector<Value> elements) {
  return {Type::list, new Boxed<std::vector<Value>>(std::move(elements)), 0};
}

Value Value::ad(Ad ad) { return {Type::ad, new Boxed<Ad>(std::move(ad)), 0}; }

Value Value::absolute_time(AbsoluteTime time) {
  return {Type::absolute_time, static_cast<std::uint64_t>(time.seconds),
          std::uint64_t{static_cast<std::uint32_t>(time.offset)} << kExtraShift};
}

Value Value::relative_time(double seconds) {
  return {Type::relative_time, std::bit_cast<std::uint64_t>(seconds)};
}

std::span<const Value> Value::as_list() const {
  return static_cast<const Boxed<std::vector<Value>>*>(shared())->content;
}

const Ad& Value::as_ad() const { return static_cast<const Boxed<Ad>*>(shared())->content; }

AbsoluteTime Value::as_absolute_time() const {
  return {as_integer(), static_cast<std::int32_t>(head_ >> kExtraShift)};
}

void Value::release(const Shared* shared) noexcept {
  if (shared->owners.fetch_sub(1, std::memory_order_acq_rel) == 1) delete shared;
}

bool Value::same_content(const Value& other) const {
  if (!is_shared()) return is_undefined();  // A move leaves its payload behind.
  if (is(Type::string)) return as_string() == other.as_string();
  if (is(Type::list)) return std::ranges::equal(as_list(), other.as_list());
  return as_ad() == other.as_ad();
}

std::size_t hash_value(const Value& value) {
  std::size_t hash = value.head_;
  if (!value.is_shared()) {
    boost::hash_combine(hash, value.is_undefined() ? 0 : value.payload_);
  } else if (value.is(Type::string)) {
    hash = std::hash<std::string_view>()(value.as_string());
  } else if (value.is(Type::list)) {
    for (const Value& element : value.as_list()) boost::hash_combine(hash, hash_value(element));
  } else {
    hash = hash_value(value.as_ad());
  }
  return hash;
}

std::string_view to_string(Type type) {
  constexpr std::array<std::string_view, 10> kTypeNames = {
      "undefined", "error", "boolean", "integer", "real",
      "string",    "list",  "classad", "abstime", "reltime"};
  return kTypeNames[static_cast<std::size_t>(type)];
}

}  // namespace parley::classad
