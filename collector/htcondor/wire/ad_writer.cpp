#include "collector/htcondor/wire/ad_writer.h"

#include <algorithm>

#include "classad/unparse.h"
#include "collector/htcondor/wire/ads.h"

namespace parley::wire {
namespace {

// HTCondor keeps an ad as an array with the short names first, and so takes it in faster if it
// arrives that way.
bool is_sent_before(classad::Name a, classad::Name b) {
  return std::pair(a.text().size(), a.key()) < std::pair(b.text().size(), b.key());
}

std::vector<const classad::Attribute*> in_sending_order(const classad::Ad& ad) {
  std::vector<const classad::Attribute*> own;
  own.reserve(ad.own().size());
  for (const classad::Attribute& attribute : ad.own()) own.push_back(&attribute);
  std::ranges::sort(own, is_sent_before, &classad::Attribute::name);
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
  std::string encoded;
  std::size_t count = base.names.size() + ad.own().size();
  std::size_t next = 0;
  const auto inherit_up_to = [&](std::size_t end) {
    encoded.append(base.encoded, base.starts[next], base.starts[end] - base.starts[next]);
    next = end;
  };
  for (const classad::Attribute* own : in_sending_order(ad)) {
    const auto place = std::ranges::lower_bound(base.names, own->name, is_sent_before);
    inherit_up_to(place - base.names.begin());
    if (place != base.names.end() && *place == own->name) {
      ++next;
      --count;
    }
    encode(*own, encoded);
  }
  inherit_up_to(base.names.size());
  channel_.put_integer(static_cast<std::int64_t>(count)).put_bytes(encoded);
}

void AdWriter::encode(const classad::Attribute& attribute, std::string& out) {
  const auto& [name, expr] = attribute;
  if (!channel_.packets().is_encrypted() && is_secret_attribute(name.text())) {
    throw Error("a secret cannot be sent to it without encryption");
  }
  std::string line = std::string(name.text()) + " = ";
  if (expr.literal()) {
    line += unparse(expr, classad::Syntax::old_style);
  } else {
    line += tree_text(expr);
  }
  channel_.encode_text(line, out);
}

const AdWriter::Base& AdWriter::encoded_base(const classad::Ad& ad) {
  if (const auto found = bases_.find(ad.base()); found != bases_.end()) return found->second;
  Base base{.keeper = ad};
  for (const classad::Attribute* attribute : in_sending_order(*ad.base())) {
    base.names.push_back(attribute->name);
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
