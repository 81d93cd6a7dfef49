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
  // Of two attributes with one name, the later stands for HTCondor too.
  const std::size_t inherited = ad.base() ? ad.base()->own().size() : 0;
  channel_.put_integer(static_cast<std::int64_t>(inherited + ad.own().size()));
  if (ad.base()) channel_.put_bytes(encoded_base(ad));
  channel_.put_bytes(encode(ad.own()));
}

std::string AdWriter::encode(std::span<const classad::Attribute> attributes) {
  std::string encoded;
  std::string line;
  for (const auto& [name, expr] : attributes) {
    if (!channel_.packets().is_encrypted() && is_secret_attribute(name.text())) {
      throw Error("a secret cannot be sent to it without encryption");
    }
    line.assign(name.text()).append(" = ");
    if (expr.literal()) {
      line += unparse(expr, classad::Syntax::old_style);
    } else {
      line += tree_text(expr);
    }
    channel_.encode_text(line, encoded);
  }
  return encoded;
}

const std::string& AdWriter::encoded_base(const classad::Ad& ad) {
  auto found = bases_.find(ad.base());
  if (found == bases_.end()) {
    found = bases_.emplace(ad.base(), Base{ad, encode(ad.base()->own())}).first;
    remembered_bytes_ += sizeof(Base) + found->second.encoded.size();
  }
  return found->second.encoded;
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
