#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "classad/value.h"
#include "collector/htcondor/wire/channel.h"

namespace parley::wire {

// The command under which a handshake travels. Its terms name the real one.
inline constexpr int kAuthenticate = 60010;

// An ad of the handshake. It comes from a stranger, so it never reaches the parser or the table of
// names: only literals count.
class Terms {
 public:
  // Both reach to the end of the message.
  static Terms read(Channel& channel);
  void send(Channel& channel) const;

  Terms& set(std::string_view name, std::string_view text);
  Terms& set_number(std::string_view name, std::int64_t number);
  Terms& set_flag(std::string_view name, bool truth);

  // Empty if there is no such string.
  std::string text(std::string_view name) const;
  // The parts of a string, in capitals.
  std::vector<std::string> words(std::string_view name) const;
  // An integer, or a string that spells one.
  std::optional<std::int64_t> number(std::string_view name) const;
  std::optional<bool> flag(std::string_view name) const;
  bool says_yes(std::string_view name) const;

  // Takes in "Name = literal", and ignores any other line.
  void add_line(std::string_view line);

 private:
  struct Term {
    std::string name;
    classad::Value value;
  };

  Terms& keep(std::string_view name, classad::Value value);
  classad::Value find(std::string_view name) const;

  std::map<std::string, Term> terms_;  // by name in lower case
};

// In capitals, with TOKEN for all spellings of IDTOKENS.
std::vector<std::string> method_words(std::string_view list);
bool has_word(const std::vector<std::string>& words, std::string_view word);
// For messages: safe and short, with IDTOKENS for TOKEN.
std::string shown(const std::vector<std::string>& words);
std::string shown(std::string_view text);

}  // namespace parley::wire
