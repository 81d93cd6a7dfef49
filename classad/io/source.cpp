#include "classad/io/source.h"

#include <cerrno>
#include <filesystem>
#include <system_error>

#include <boost/iostreams/concepts.hpp>
#include <boost/iostreams/filter/gzip.hpp>

#include "classad/support/error.h"

namespace parley::classad::io {
namespace {

constexpr std::string_view kGzipMagic = "\x1f\x8b";

[[noreturn]] void refuse_file(const std::string& action) {
  throw Error("cannot " + action + " the file: " + std::generic_category().message(errno) +
              "; check its path and permissions");
}

}  // namespace

class Source::Inflater {
 public:
  explicit Inflater(Source& source) : stored_{&source} {}

  std::size_t read(std::span<char> buffer) {
    try {
      // The filter may stop short at the end of a member, before it has checked that member.
      std::span<char> room = buffer;
      while (!room.empty()) {
        const std::streamsize count = gzip_.read(stored_, room.data(), std::ssize(room));
        if (count < 0) break;
        room = room.subspan(count);
      }
      return buffer.size() - room.size();
    } catch (const std::ios_base::failure&) {
      throw Error("the gzip data is cut short or corrupt; copy or compress the file again");
    }
  }

 private:
  struct Stored : boost::iostreams::source {
    explicit Stored(Source* from) : input(from) {}
    std::streamsize read(char* buffer, std::streamsize size) const {
      const std::size_t count = input->read_stored({buffer, static_cast<std::size_t>(size)});
      return count == 0 ? -1 : static_cast<std::streamsize>(count);
    }
    Source* input;
  };

  Stored stored_;
  boost::iostreams::gzip_decompressor gzip_;
};

Source Source::open(const std::string& path) {
  if (path == "-") return {File(stdin, [](std::FILE*) { return 0; }), {}, 0};
  File file(std::fopen(path.c_str(), "rb"), &std::fclose);
  if (!file) refuse_file("open");
  std::error_code unknown;
  const std::uint64_t size = std::filesystem::file_size(path, unknown);
  return {std::move(file), {}, unknown ? 0 : size};
}

Source Source::of(std::string_view bytes) { return {File(nullptr, nullptr), bytes, bytes.size()}; }

Source::Source(File file, std::string_view bytes, std::uint64_t size)
    : file_(std::move(file)), unread_(bytes), size_(size) {
  if (file_) {
    magic_.resize(kGzipMagic.size());
    magic_.resize(read_file(magic_));
    unread_ = magic_;
  }
  if (unread_.starts_with(kGzipMagic)) inflater_ = std::make_unique<Inflater>(*this);
}

Source::~Source() = default;

std::size_t Source::read(std::span<char> buffer) {
  const std::size_t count = peeked_.copy(buffer.data(), buffer.size(), peeked_used_);
  peeked_used_ += count;
  buffer = buffer.subspan(count);
  return count + (inflater_ ? inflater_->read(buffer) : read_stored(buffer));
}

std::string_view Source::peek(std::size_t most) {
  std::string head(most, '\0');
  head.resize(read(head));
  head.append(peeked_, peeked_used_);
  peeked_ = std::move(head);
  peeked_used_ = 0;
  return std::string_view(peeked_).substr(0, most);
}

std::size_t Source::read_stored(std::span<char> buffer) {
  std::size_t count = unread_.copy(buffer.data(), buffer.size());
  unread_.remove_prefix(count);
  if (file_) count += read_file(buffer.subspan(count));
  position_ += count;
  return count;
}

std::size_t Source::read_file(std::span<char> buffer) {
  const std::size_t count = std::fread(buffer.data(), 1, buffer.size(), file_.get());
  if (std::ferror(file_.get()) != 0) refuse_file("read");
  return count;
}

}  // namespace parley::classad::io
