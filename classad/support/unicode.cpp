#include "classad/support/unicode.h"

#include <algorithm>
#include <vector>

#include <boost/locale/utf.hpp>
#include <fmt/format.h>

namespace parley {
namespace {

struct Character {
  std::string_view bytes;
  char32_t code = 0;
  bool valid = false;
};

// Takes one character, or one stray byte, off the front.
Character take_character(std::string_view& text) {
  namespace utf = boost::locale::utf;
  const char* end = text.data();
  const utf::code_point code = utf::utf_traits<char>::decode(end, text.data() + text.size());
  const bool valid = code != utf::illegal && code != utf::incomplete;
  const std::string_view bytes = text.substr(0, valid ? end - text.data() : 1);
  text.remove_prefix(bytes.size());
  return {bytes, code, valid};
}

bool is_plain_ascii(std::string_view text) {
  return std::all_of(text.begin(), text.end(), [](char c) { return c >= ' ' && c <= '~'; });
}

bool steers_terminal(char32_t code) {
  const bool control = code < 0x20 || (code >= 0x7f && code < 0xa0);
  const bool reorders = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
  return control || reorders;
}

}  // namespace

std::string valid_utf8(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const Character character = take_character(text);
    result += character.valid ? character.bytes : "\uFFFD";
  }
  return result;
}

std::string printable(std::string_view text) {
  if (is_plain_ascii(text)) return std::string(text);
  std::string result;
  while (!text.empty()) {
    const Character character = take_character(text);
    if (character.valid && !steers_terminal(character.code)) {
      result += character.bytes;
      continue;
    }
    for (const unsigned char byte : character.bytes) result += fmt::format("\\x{:02x}", byte);
  }
  return result;
}

std::size_t display_width(std::string_view text) {
  if (is_plain_ascii(text)) return text.size();
  // fmt knows the wide characters, and shows it in how much it pads.
  const std::size_t field = text.size();
  const std::size_t padding = fmt::formatted_size("{:{}}", text, field) - text.size();
  return field - padding;
}

std::string shortened(std::string_view text, std::size_t width) {
  if (display_width(text) <= width) return std::string(text);
  if (width == 0) return {};
  std::vector<std::string_view> characters;
  while (!text.empty()) characters.push_back(take_character(text).bytes);

  std::string head;
  std::string tail;
  std::size_t room = width - 1;
  const std::size_t tail_room = room / 3;
  for (auto next = characters.begin(); display_width(*next) + tail_room <= room; ++next) {
    head += *next;
    room -= display_width(*next);
  }
  for (auto next = characters.rbegin(); display_width(*next) <= room; ++next) {
    tail.insert(0, *next);
    room -= display_width(*next);
  }
  return head + "…" + tail;
}

}  // namespace parley
