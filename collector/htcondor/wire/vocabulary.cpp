#include "collector/htcondor/wire/vocabulary.h"

#include <fmt/format.h>

#include "classad/io/scan.h"
#include "classad/support/text.h"
#include "collector/htcondor/wire/ads.h"

namespace parley::wire {

// Words within strings count too, since a projection or eval() makes names of them.
void Vocabulary::admit(std::string_view attribute) {
  const std::lock_guard lock(mutex_);
  const std::string_view name = trim(attribute.substr(0, attribute.find('=')));
  if (is_secret_attribute(name)) return;
  admit_word(name);
  for (std::string_view rest = attribute; !rest.empty();) {
    std::size_t size = classad::io::word_size(rest);
    if (size == 0 || classad::is_digit(rest.front())) {
      size = 1;
      if (rest.front() == '\'') admit_word(rest.substr(0, classad::io::skip_quoted(rest, 0)));
    } else {
      admit_word(rest.substr(0, size));
    }
    rest.remove_prefix(size);
  }
}

void Vocabulary::admit_word(std::string_view word) {
  word = word.substr(0, classad::kLongestName);
  if (words_.contains(word)) return;
  if (words_.size() == kMostWords) {
    throw Error(
        fmt::format("its ad has a new word, and callers have reached the limit of {}", kMostWords));
  }
  words_.emplace(word);
}

}  // namespace parley::wire
