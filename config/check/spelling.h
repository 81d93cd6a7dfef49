#pragma once

#include <string_view>

namespace parley::config {

// How near a name is to another, ignoring case. This is far stricter than `nearest`, since
// HTCondor has thousands of knobs that merely resemble ours.
enum class Likeness {
  none,
  similar,  // one word is misspelt, or the words are in another order
  slip,     // a letter is missing, added, changed or swapped, or underscores differ
};

Likeness likeness(std::string_view name, std::string_view known);

}  // namespace parley::config
