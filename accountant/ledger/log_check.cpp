#include "accountant/ledger/log_check.h"

#include <array>
#include <bit>
#include <fstream>
#include <string_view>

#include <boost/endian/conversion.hpp>

// The layout is that of "The Write-Ahead Log" in SQLite's description of its file format.
namespace parley::accountant {
namespace {

constexpr std::size_t kLogHeaderBytes = 32;
constexpr std::size_t kFrameHeaderBytes = 24;
constexpr std::uint32_t kLogMagic = 0x377f0682;  // plus 1 if checksums read big-endian words
constexpr std::uint32_t kLargestPageBytes = 65536;

std::uint32_t word_at(std::string_view bytes, std::size_t offset, bool big_endian = true) {
  const auto* word = reinterpret_cast<const unsigned char*>(bytes.data() + offset);
  return big_endian ? boost::endian::load_big_u32(word) : boost::endian::load_little_u32(word);
}

// It runs on through the whole log.
struct LogChecksum {
  bool big_endian = false;
  std::array<std::uint32_t, 2> sums{};

  void add(std::string_view bytes) {
    for (std::size_t at = 0; at < bytes.size(); at += 8) {
      sums[0] += word_at(bytes, at, big_endian) + sums[1];
      sums[1] += word_at(bytes, at + 4, big_endian) + sums[0];
    }
  }
  bool ends(std::string_view header) const {
    return sums ==
           std::array{word_at(header, header.size() - 8), word_at(header, header.size() - 4)};
  }
};

struct LogDamage {
  std::string header;
  std::uintmax_t sound_bytes = 0;

  bool operator==(const LogDamage&) const = default;
};

bool fill(std::string& bytes, std::istream& file) {
  return static_cast<bool>(file.read(bytes.data(), std::ssize(bytes)));
}

std::optional<LogDamage> scan_log(const std::string& log) {
  std::ifstream file(log, std::ios::binary);
  std::string header(kLogHeaderBytes, '\0');
  if (!fill(header, file) || file.peek() == std::ifstream::traits_type::eof()) return std::nullopt;
  const std::uint32_t magic = word_at(header, 0);
  const std::uint32_t page_bytes = word_at(header, 8);
  LogChecksum checksum{magic != kLogMagic};
  checksum.add(header.substr(0, kLogHeaderBytes - 8));
  if ((magic & ~1U) != kLogMagic || !checksum.ends(header) || page_bytes < 512 ||
      page_bytes > kLargestPageBytes || !std::has_single_bit(page_bytes)) {
    return LogDamage{header, 0};
  }

  std::uintmax_t sound_bytes = kLogHeaderBytes;
  bool is_sound = true;
  int commits_lost = 0;
  std::string frame(kFrameHeaderBytes, '\0');
  std::string page(page_bytes, '\0');
  while (fill(frame, file) && fill(page, file)) {
    // A log is used again from its start with another salt, so older frames may follow.
    const bool is_current = frame.compare(8, 8, header, 16, 8) == 0;
    if (is_sound) {
      checksum.add(std::string_view(frame).substr(0, 8));
      checksum.add(page);
      is_sound = is_current && checksum.ends(frame);
    }
    if (is_sound) {
      sound_bytes += frame.size() + page.size();
    } else if (is_current && word_at(frame, 4) != 0 && ++commits_lost > 1) {
      return LogDamage{header, sound_bytes};
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::uintmax_t> find_damage_in_log(const std::string& log) {
  // A writer that overtakes the scan looks like damage, but never twice in one place.
  const std::optional<LogDamage> damage = scan_log(log);
  if (!damage || damage != scan_log(log)) return std::nullopt;
  return damage->sound_bytes;
}

}  // namespace parley::accountant
