#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "classad/ad.h"
#include "classad/support/error.h"
#include "collector/htcondor/wire/secret.h"

namespace parley::classad::io {
class ExpressionCache;
}

namespace parley::wire {

// Such as ClaimId, ClaimIdList, ChildClaimIds, Capability and all that begin with _condor_priv.
bool is_secret_attribute(std::string_view name);

struct SecretAttribute {
  std::string name;
  std::vector<Secret> values;  // a string's content, or those of a list's strings
};

// Secret attributes are set apart as they arrive, so `ad` is safe to keep and to show.
struct ReceivedAd {
  classad::Ad ad;
  std::vector<SecretAttribute> secrets;

  // Null if there is no such attribute.
  const std::vector<Secret>* find_secret(std::string_view name) const;
};

// Gathers many ads as the reader of files does: an attribute that repeats the last ad's costs one
// comparison, and similar ads share a base. One batch serves one thread.
class AdBatch {
 public:
  AdBatch();
  ~AdBatch();
  AdBatch(AdBatch&&) noexcept;
  AdBatch& operator=(AdBatch&&) noexcept;

  // Adds "Name = value" and its closing NUL to the open ad. Throws Error if it has no such form.
  void add(std::string_view attribute, classad::io::ExpressionCache& expressions);
  // Likewise, for one that is secret whatever its name.
  void add_secret(std::string_view attribute);
  void end_ad();

  // The whole ads so far, in order. An attribute that does not parse is `error`, with a warning.
  std::vector<ReceivedAd> take(Warnings& warnings);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace parley::wire
