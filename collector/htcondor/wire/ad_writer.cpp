#include "collector/htcondor/wire/ad_writer.h"

#include "classad/unparse.h"
#include "collector/htcondor/wire/ads.h"

namespace parley::wire {

void AdWriter::put(const classad::Ad& ad) {
  constexpr std::size_t kMostRemembered = std::size_t{4} << 20;
  if (remembered_bytes_ > kMostRemembered) {
    bases_.clear();
    trees_.clear();
    remembered_bytes_ = 0;
  }
  std::string encoded;
  std::size_t count = ad.own().size();
  if (ad.base() != nullptr) {
    const Base& base = encoded_base(ad);
    const auto inherited = ad.base()->own();
    auto own = ad.own().begin();
    for (std::size_t n = 0; n < inherited.size(); ++n) {
      while (own != ad.own().end() && own->name.key() < inherited[n].name.key()) ++own;
      if (own != ad.own().end() && own->name == inherited[n].name) continue;
      encoded.append(base.encoded, base.starts[n], base.starts[n + 1] - base.starts[n]);
      ++count;
    }
  }
  for (const classad::Attribute& attribute : ad.own()) encode(attribute, encoded);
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
  Base base{.keeper = ad, .starts = {0}};
  for (const classad::Attribute& attribute : ad.base()->own()) {
    encode(attribute, base.encoded);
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
