#pragma once

#include <string>
#include <string_view>

namespace parley::cli {

// Writes RFC 4180 text, in which a spreadsheet takes no text for a formula.
class Csv {
 public:
  Csv& cell(std::string_view text);
  Csv& cell(double number);
  void end_row();

  const std::string& text() const { return text_; }

 private:
  void separate();

  std::string text_;
  bool in_row_ = false;
};

}  // namespace parley::cli
