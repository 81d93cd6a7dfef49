#pragma once

#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

namespace parley::classad {

class Ad;

enum class Type : std::uint8_t {
  undefined,
  error,
  boolean,
  integer,
  real,
  string,
  list,
  ad,
  absolute_time,  // These two come only from absTime() and relTime().
  relative_time,
};

struct AbsoluteTime {
  std::int64_t seconds = 0;  // Unix
  std::int32_t offset = 0;   // of its zone, in seconds east of UTC
};

// An immutable result of evaluation. Copies are cheap, and may go to other threads.
class Value {
 public:
  Value() = default;  // undefined
  static Value error() { return {Type::error, 0}; }
  static Value boolean(bool value) { return {Type::boolean, value ? 1U : 0U}; }
  static Value integer(std::int64_t value) { return {Type::integer, std::uint64_t(value)}; }
  static Value real(double value) { return {Type::real, std::bit_cast<std::uint64_t>(value)}; }
  static Value string(std::string_view value);  // Allocates only above 14 bytes.
  static Value list(std::vector<Value> elements);
  static Value ad(Ad ad);
  static Value absolute_time(AbsoluteTime time);
  static Value relative_time(double seconds);

  Value(const Value& other) noexcept : head_(other.head_), payload_(other.payload_) {
    if (is_shared()) shared()->owners.fetch_add(1, std::memory_order_relaxed);
  }
  Value(Value&& other) noexcept : head_(std::exchange(other.head_, 0)), payload_(other.payload_) {}
  Value& operator=(Value other) noexcept {
    std::swap(head_, other.head_);
    std::swap(payload_, other.payload_);
    return *this;
  }
  ~Value() {
    if (is_shared()) release(shared());
  }

  Type type() const { return static_cast<Type>(head_ & kTypeBits); }
  bool is(Type wanted) const { return type() == wanted; }
  bool is_undefined() const { return is(Type::undefined); }
  bool is_error() const { return is(Type::error); }

  // Each of these needs the value to be of that type. A short string lies within the Value, so its
  // view ends when this very object moves or dies.
  bool as_boolean() const { return payload_ != 0; }
  std::int64_t as_integer() const { return static_cast<std::int64_t>(payload_); }
  double as_real() const { return std::bit_cast<double>(payload_); }
  std::string_view as_string() const {
    const char* text = is_shared() ? reinterpret_cast<const char*>(shared() + 1)
                                   : reinterpret_cast<const char*>(this) + kInPlaceOffset;
    return {text, is_shared() ? head_ >> kExtraShift : (head_ >> kExtraShift) & 0xFF};
  }
  std::span<const Value> as_list() const;
  const Ad& as_ad() const;
  AbsoluteTime as_absolute_time() const;
  double as_relative_time() const { return as_real(); }

  // Integers, reals and booleans count as numbers.
  std::optional<double> number() const {
    if (is(Type::integer) || is(Type::boolean)) return static_cast<double>(as_integer());
    return is(Type::real) ? std::optional(as_real()) : std::nullopt;
  }
  // Whether Requirements with this value hold: true, or a number other than 0.
  bool is_true() const {
    if (is(Type::boolean) || is(Type::integer)) return payload_ != 0;
    return is(Type::real) && as_real() != 0;
  }

  // Sameness of type and content, with case and a real's bits; not the language's `==`.
  friend bool operator==(const Value& a, const Value& b) {
    return a.head_ == b.head_ && (a.payload_ == b.payload_ || a.same_content(b));
  }
  friend std::size_t hash_value(const Value& value);

 private:
  friend class Expr;
  friend class Evaluation;

  struct Shared {
    virtual ~Shared() = default;
    mutable std::atomic<std::size_t> owners = 1;
  };
  struct Text;
  template <typename Content>
  struct Boxed;

  // The first byte of head_ holds the type and these flags. What follows it is a string's size or a
  // time's offset; after a short string's size come its bytes, which run on into payload_.
  static constexpr std::uint64_t kTypeBits = 0x0F;
  static constexpr std::uint64_t kShared = 0x10;    // payload_ owns a Shared
  static constexpr std::uint64_t kTree = 0x20;      // within an Expr: that Shared is a node
  static constexpr std::uint64_t kBorrowed = 0x40;  // within an Evaluation: payload_ points into it
  static constexpr int kExtraShift = 8;
  static constexpr std::size_t kInPlaceOffset = 2;
  static_assert(std::endian::native == std::endian::little);

  Value(Type type, std::uint64_t payload, std::uint64_t flags = 0)
      : head_(static_cast<std::uint64_t>(type) | flags), payload_(payload) {}
  Value(Type type, const Shared* owned, std::uint64_t flags)
      : Value(type, std::bit_cast<std::uint64_t>(owned), flags | kShared) {}

  bool is_shared() const { return (head_ & kShared) != 0; }
  const Shared* shared() const { return std::bit_cast<const Shared*>(payload_); }
  static void release(const Shared* shared) noexcept;
  bool same_content(const Value& other) const;

  std::uint64_t head_ = 0;
  std::uint64_t payload_ = 0;
};

static_assert(sizeof(Value) == 16);

// "integer", "classad" and so on.
std::string_view to_string(Type type);

}  // namespace parley::classad
