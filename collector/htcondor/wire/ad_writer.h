#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "classad/ad.h"
#include "collector/htcondor/wire/channel.h"

namespace parley::wire {

// Puts ads' attributes on a channel whose handshake is over. A cycle sends each matched slot's ad
// to a schedd, so the text of what ads share is made once.
class AdWriter {
 public:
  explicit AdWriter(Channel& channel) : channel_(channel) {}

  void put(const classad::Ad& ad);

 private:
  struct Base {
    classad::Ad keeper;                 // so that no other base takes its address
    std::vector<std::uint64_t> places;  // in the order of sending
    std::string encoded;
    std::vector<std::size_t> starts = {0};  // of each attribute, and then the end
  };
  struct TreeHash {
    std::size_t operator()(const classad::Expr& tree) const { return hash_value(tree); }
  };

  void encode(const classad::Attribute& attribute, std::string& out);
  const Base& encoded_base(const classad::Ad& ad);
  const std::string& tree_text(const classad::Expr& tree);

  Channel& channel_;
  std::unordered_map<const classad::Ad*, Base> bases_;
  std::unordered_map<classad::Expr, std::string, TreeHash> trees_;
  std::size_t remembered_bytes_ = 0;
  std::string line_;  // These two are kept only for their room.
  std::string encoded_;
};

}  // namespace parley::wire
