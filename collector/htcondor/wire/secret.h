#pragma once

#include <string_view>
#include <vector>

namespace parley::wire {

// A claim id, token or key. It converts to nothing, so that no log, ledger or page can take it by
// accident, and its bytes are wiped when it dies.
class Secret {
 public:
  Secret() = default;
  explicit Secret(std::string_view bytes) : bytes_(bytes.begin(), bytes.end()) {}
  Secret(const Secret&) = default;
  Secret(Secret&&) noexcept = default;
  Secret& operator=(Secret other) noexcept {
    bytes_.swap(other.bytes_);
    return *this;
  }
  ~Secret();

  bool empty() const { return bytes_.empty(); }
  // Every place where a secret could leak calls this.
  std::string_view reveal() const { return {bytes_.data(), bytes_.size()}; }

  // Takes the same time wherever they differ.
  friend bool operator==(const Secret& a, const Secret& b);

 private:
  std::vector<char> bytes_;
};

}  // namespace parley::wire
