#include "config/submit/slice.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "classad/support/text.h"

namespace parley::submit {

bool Slice::selects(std::int64_t row, std::int64_t rows) const {
  const auto place = [rows](std::int64_t index) {
    return index < 0 ? std::max<std::int64_t>(rows + index, 0) : index;
  };
  const std::int64_t first = place(start.value_or(0));
  return row >= first && row < place(end.value_or(rows)) && (row - first) % step == 0;
}

std::optional<Slice> take_slice(std::string_view& text) {
  const std::size_t close = text.find(']');
  if (!text.starts_with('[') || close == std::string_view::npos) return std::nullopt;
  std::string_view body = text.substr(1, close - 1);
  const std::string_view rest = text.substr(close + 1);
  const bool stands_alone = rest.starts_with('(') || (!rest.empty() && is_space(rest.front()));
  if (body.find(':') == std::string_view::npos && !stands_alone) return std::nullopt;

  std::array<std::optional<std::int64_t>, 3> parts;
  for (std::optional<std::int64_t>& part : parts) {
    const std::size_t colon = std::min(body.find(':'), body.size());
    if (const std::string_view digits = trim(body.substr(0, colon)); !digits.empty()) {
      const char* last = digits.data() + digits.size();
      const auto result = std::from_chars(digits.data(), last, part.emplace());
      if (result.ec != std::errc() || result.ptr != last) return std::nullopt;
    }
    body.remove_prefix(std::min(colon + 1, body.size()));
  }
  if (!body.empty()) return std::nullopt;
  text = trim(rest);
  return Slice{parts[0], parts[1], parts[2].value_or(1)};
}

}  // namespace parley::submit
