#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace parley::classad::io {

// The bytes of a file, a pipe or a string, inflated if they are gzipped. Errors name no file.
class Source {
 public:
  // "-" is standard input.
  static Source open(const std::string& path);
  // `bytes` must outlive the source.
  static Source of(std::string_view bytes);
  ~Source();

  // Fills `buffer`, unless the input ends first, and returns the number of bytes.
  std::size_t read(std::span<char> buffer);

  // The first bytes, as many as read() would give, without using them up. Call it before read().
  std::string_view peek(std::size_t most);

  // Both count bytes as they are stored. The size is 0 where it is unknown.
  std::uint64_t position() const { return position_; }
  std::uint64_t size() const { return size_; }

 private:
  using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;
  class Inflater;

  Source(File file, std::string_view bytes, std::uint64_t size);
  std::size_t read_stored(std::span<char> buffer);
  std::size_t read_file(std::span<char> buffer);

  File file_;
  std::string magic_;
  std::string_view unread_;  // comes before the rest of the file
  std::string peeked_;
  std::size_t peeked_used_ = 0;
  std::uint64_t position_ = 0;
  std::uint64_t size_;
  std::unique_ptr<Inflater> inflater_;
};

}  // namespace parley::classad::io
