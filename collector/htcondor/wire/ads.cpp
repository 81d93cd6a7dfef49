#include "collector/htcondor/wire/ads.h"

#include <algorithm>
#include <array>
#include <memory_resource>
#include <utility>

#include <fmt/format.h>

#include "classad/io/ad_table.h"
#include "classad/io/expression_cache.h"
#include "classad/support/text.h"
#include "classad/support/unicode.h"

namespace parley::wire {

struct AttributeText {
  std::string_view name;
  std::string_view value;
};

namespace {

using classad::Syntax;

constexpr std::size_t kAdsSharingBases = 1024;
constexpr std::size_t kMostAdWarnings = 20;

AttributeText split_attribute(std::string_view terminated) {
  const std::string_view text = terminated.substr(0, terminated.find('\0'));
  const std::size_t equals = text.find('=');
  if (equals == text.npos) throw Error("it sent an attribute that is not 'Name = value'");
  return {trim(text.substr(0, equals)), trim(text.substr(equals + 1))};
}

// Secrets stay away from the parser, which remembers texts and quotes them in its errors.
std::vector<Secret> strings_within(std::string_view value) {
  std::vector<Secret> strings;
  for (std::size_t quote = 0; (quote = value.find('"')) != value.npos;) {
    value.remove_prefix(quote);
    const std::optional<std::size_t> size = classad::quoted_size(value, Syntax::old_style);
    if (!size) break;
    const auto content = classad::decode_string(value.substr(1, *size - 2), Syntax::old_style);
    if (content) strings.emplace_back(*content);
    value.remove_prefix(*size);
  }
  return strings;
}

}  // namespace

bool is_secret_attribute(std::string_view name) {
  constexpr std::array<std::string_view, 6> kNames = {
      "Capability", "ChildClaimIds", "ClaimId", "ClaimIdList", "ClaimIds", "TransferKey"};
  return starts_with_ignoring_case(name, "_condor_priv") ||
         std::ranges::any_of(kNames, [&](auto known) { return equal_ignoring_case(name, known); });
}

const std::vector<Secret>* ReceivedAd::find_secret(std::string_view name) const {
  const auto last = std::find_if(secrets.rbegin(), secrets.rend(), [&](const auto& secret) {
    return equal_ignoring_case(secret.name, name);
  });
  return last == secrets.rend() ? nullptr : &last->values;
}

class AdBatch::Impl {
 public:
  void add(std::string_view attribute, classad::io::ExpressionCache& expressions) {
    has_open_ad_ = true;
    if (table_.add_if_expected(attribute) > 0) return;
    const AttributeText parts = split_attribute(attribute);
    if (is_secret_attribute(parts.name)) return add_secret(attribute);
    if (parts.name.empty() || parts.name.size() > classad::kLongestName) {
      return warn(parts.name, "has no name that Parley can use, and is left out");
    }
    try {
      table_.add(parts.name, keep(attribute), [&] { return parse(parts, expressions); });
    } catch (const Error& error) {
      // An expression that reads it needs the same name, and so counts as error.
      warn(parts.name, "is left out: " + error.diagnostic().message);
    }
  }

  void add_secret(std::string_view attribute) {
    const AttributeText parts = split_attribute(attribute);
    open_secrets_.push_back({std::string(parts.name), strings_within(parts.value)});
  }

  void end_ad() {
    table_.end_ad();
    has_open_ad_ = false;
    ads_.push_back({{}, std::exchange(open_secrets_, {})});
    if (ads_.size() - settled_ == kAdsSharingBases) settle();
  }

  std::vector<ReceivedAd> take(Warnings& warnings) {
    if (std::exchange(has_open_ad_, false)) table_.end_ad();  // It was cut short, and is dropped.
    open_secrets_.clear();
    settle();
    settled_ = 0;
    std::ranges::move(std::exchange(warnings_, {}), std::back_inserter(warnings));
    return std::exchange(ads_, {});
  }

 private:
  std::string_view keep(std::string_view text) {
    char* copy = static_cast<char*>(texts_.allocate(text.size(), 1));
    return {copy, text.copy(copy, text.size())};
  }

  // One machine's odd attribute must not stop the cycle of a whole pool.
  classad::Expr parse(const AttributeText& parts, classad::io::ExpressionCache& expressions) {
    try {
      return expressions.parse(parts.value, Syntax::old_style);
    } catch (const Error& error) {
      warn(parts.name, "counts as error, since it does not parse: " + error.diagnostic().message);
      return classad::Expr(classad::Value::error());
    }
  }

  void warn(std::string_view name, std::string_view complaint) {
    if (warnings_.size() == kMostAdWarnings) return;
    Diagnostic warning{
        {}, fmt::format("the attribute {} {}", shortened(printable(name), 60), complaint)};
    if (std::ranges::find(warnings_, warning) == warnings_.end()) {
      warnings_.push_back(std::move(warning));
    }
  }

  void settle() {
    for (classad::Ad& ad : table_.take_ads()) {
      if (settled_ < ads_.size()) ads_[settled_++].ad = std::move(ad);
    }
    texts_.release();
  }

  classad::io::AdTable table_;
  std::pmr::monotonic_buffer_resource texts_;  // that the table refers to
  std::vector<ReceivedAd> ads_;
  std::size_t settled_ = 0;  // The ads after these are still in the table.
  std::vector<SecretAttribute> open_secrets_;
  bool has_open_ad_ = false;
  Warnings warnings_;
};

AdBatch::AdBatch() : impl_(std::make_unique<Impl>()) {}
AdBatch::~AdBatch() = default;
AdBatch::AdBatch(AdBatch&&) noexcept = default;
AdBatch& AdBatch::operator=(AdBatch&&) noexcept = default;

void AdBatch::add(std::string_view attribute, classad::io::ExpressionCache& expressions) {
  impl_->add(attribute, expressions);
}

void AdBatch::add_secret(std::string_view attribute) { impl_->add_secret(attribute); }

void AdBatch::end_ad() { impl_->end_ad(); }

std::vector<ReceivedAd> AdBatch::take(Warnings& warnings) { return impl_->take(warnings); }

}  // namespace parley::wire
