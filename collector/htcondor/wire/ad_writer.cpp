#include "collector/htcondor/wire/ad_writer.h"

#include <algorithm>

#include "classad/unparse.h"
#include "collector/htcondor/wire/ads.h"

namespace parley::wire {
namespace {

// HTCondor keeps an ad as an array with the short names first, and so takes it in faster if it
// arrives that way.
std::uint64_t place_of(classad::Name name) {
  return std::uint64_t{name.text().size()} << 32 | name.key();
}

auto in_sending_order(const classad::Ad& ad) {
  std::vector<std::pair<std::uint64_t, const classad::Attribute*>> own;
  own.reserve(ad.own().size());
  for (const classad::Attribute& each : ad.own()) own.emplace_back(place_of(each.name), &each);
  std::sort(own.begin(), own.end(), [](const auto& a, const auto& b) { return a.first < b.first; });
  return own;
}

}  // namespace

void AdWriter::put(const classad::Ad& ad) {
  constexpr std::size_t kMostRemembered = std::size_t{4} << 20;
  if (remembered_bytes_ > kMostRemembered) {
    bases_.clear();
    trees_.clear();
    remembered_bytes_ = 0;
  }
  static const Base no_base;
  const Base& base = ad.base() != nullptr ? encoded_base(ad) : no_base;
  encoded_.clear();
  std::size_t count = base.places.size() + ad.own().size();
  std::size_t next = 0;
  const auto inherit_before = [&](std::uint64_t place) {
    const std::size_t start = base.starts[next];
    while (next < base.places.size() && base.places[next] < place) ++next;
    encoded_.append(base.encoded, start, base.starts[next] - start);
  };
  for (const auto& [place, own] : in_sending_order(ad)) {
    inherit_before(place);
    if (next < base.places.size() && base.places[next] == place) {
      ++next;
      --count;
    }
    encode(*own, encoded_);
  }
  inherit_before(UINT64_MAX);
  channel_.put_integer(static_cast<std::int64_t>(count)).put_bytes(encoded_);
}

void AdWriter::encode(const classad::Attribute& attribute, std::string& out) {
  const auto& [name, expr] = attribute;
  if (!channel_.packets().is_encrypted() && is_secret_attribute(name.text())) {
    throw Error("a secret cannot be sent to it without encryption");
  }
  line_.assign(name.text()).append(" = ");
  if (expr.literal()) {
    line_ += unparse(expr, classad::Syntax::old_style);
  } else {
    line_ += tree_text(expr);
  }
  channel_.encode_text(line_, out);
}

const AdWriter::Base& AdWriter::encoded_base(const classad::Ad& ad) {
  if (const auto found = bases_.find(ad.base()); found != bases_.end()) return found->second;
  Base base{.keeper = ad};
  for (const auto& [place, attribute] : in_sending_order(*ad.base())) {
    base.places.push_back(place);
    encode(*attribute, base.encoded);
    base.starts.push_back(base.encoded.size());
  }
  remembered_bytes_ += sizeof(Base) + base.encoded.size();
  return bases_.emplace(ad.base(), std::move(base)).first->second;
}

const std::string& AdWriter::tree_text(const classad::Expr& tree) {
  auto found = trees_.find(tree);
  if (found == trees_.end()) {
    found = trees_.emplace(tree, unparse(tree, classad::Syntax::old_style)).first;
    remembered_bytes_ += found->second.size();
  }
  return found->second;
}

}  // namespace parley::wire
