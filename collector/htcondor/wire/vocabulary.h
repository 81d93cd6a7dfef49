#pragma once

#include <cstddef>
#include <mutex>
#include <set>
#include <string>
#include <string_view>

namespace parley::wire {

// The words that callers' ads have used. Names are interned for the life of the process, so without
// a limit anyone who may send a query could leave no room for the pool's own. Thread-safe.
class Vocabulary {
 public:
  static constexpr std::size_t kMostWords = 50'000;

  // Throws Error if "Name = value" would pass the limit.
  void admit(std::string_view attribute);

 private:
  void admit_word(std::string_view word);

  std::mutex mutex_;
  std::set<std::string, std::less<>> words_;
};

}  // namespace parley::wire
