#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "classad/ad.h"
#include "classad/support/error.h"

namespace parley::classad {

namespace io {
class Source;
}  // namespace io

struct AdFile {
  std::string name;
  std::vector<Ad> ads;
  std::vector<std::size_t> lines;  // where each ad starts
  Warnings warnings;
};

struct ReadOptions {
  unsigned threads = 1;
  // Called now and then, by one thread at a time. `total` is 0 where the size is unknown.
  std::function<void(std::uint64_t bytes, std::uint64_t total)> progress;
  // About how much text a thread takes at a time. Ads of different blocks share no base.
  std::size_t block_bytes = std::size_t{1} << 20;
  std::size_t most_ads = 20'000'000;
};

// Reads ads in the long, bracketed or JSON form, gzipped or not; "-" is standard input. Throws
// Error for the first fault in the file.
AdFile read_ads(const std::string& path, const ReadOptions& options = {});
AdFile read_ads(io::Source& source, const std::string& name, const ReadOptions& options = {});
AdFile read_ads_from_text(std::string_view text, const std::string& name = {},
                          const ReadOptions& options = {});

}  // namespace parley::classad
