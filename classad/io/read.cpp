#include "classad/io/read.h"

#include <algorithm>
#include <atomic>
#include <deque>
#include <mutex>

#include <fmt/core.h>

#include "classad/io/block_parser.h"
#include "classad/support/parallel.h"

namespace parley::classad {
namespace io {
namespace {

constexpr std::size_t kMaxWarnings = 20;

struct BlockResult {
  ParsedBlock parsed;
  std::optional<Diagnostic> fault;
};

// Threads take turns to read a block, and each parses its own. Every block that was taken is
// finished, so the first fault in the file is always among those found.
class FileReader {
 public:
  FileReader(Source& source, const ReadOptions& options)
      : source_(source), options_(options), splitter_(source, options.block_bytes) {}

  AdFile read(const std::string& name) {
    run_workers(worker_count(), [&](unsigned) { work(); });
    return join(name);
  }

 private:
  unsigned worker_count() const {
    constexpr std::uint64_t kWorthAThread = 4096;
    const std::uint64_t useful =
        source_.size() == 0 ? options_.threads : source_.size() / kWorthAThread + 1;
    return static_cast<unsigned>(std::min<std::uint64_t>(options_.threads, useful));
  }

  void work() {
    std::string buffer;
    AdTable table;
    Block block;
    while (BlockResult* result = take_block(buffer, block)) {
      try {
        result->parsed = splitter_.form() == FileForm::long_form
                             ? parse_long_block(block, table, expressions_)
                             : parse_enclosed_block(block, splitter_.form(), table, expressions_);
        result->fault = block.fault;
        if ((ads_read_ += result->parsed.ads.size()) > options_.most_ads) failed_ = true;
      } catch (const Error& error) {
        result->fault = error.diagnostic();
      }
      if (result->fault) failed_ = true;
    }
  }

  // Returns the place for the block's result, or null when there is no more to do.
  BlockResult* take_block(std::string& buffer, Block& block) {
    const std::lock_guard lock(mutex_);
    if (failed_ || splitter_.finished()) return nullptr;
    BlockResult& result = results_.emplace_back();
    try {
      block = splitter_.next(buffer);
    } catch (const Error& error) {
      result.fault = error.diagnostic();
      failed_ = true;
      return nullptr;
    }
    if (options_.progress) options_.progress(source_.position(), source_.size());
    return &result;
  }

  AdFile join(const std::string& name) {
    AdFile file{name};
    if (ads_read_ > options_.most_ads) {
      throw Error(fmt::format("the file has over {} entries; split it", options_.most_ads));
    }
    file.ads.reserve(ads_read_);
    file.lines.reserve(ads_read_);

    Location origin{"", 1, 1};
    for (; !results_.empty(); results_.pop_front()) {
      auto& [parsed, fault] = results_.front();
      if (fault) throw Error(resolve(origin, fault->where), fault->message);
      std::ranges::move(parsed.ads, std::back_inserter(file.ads));
      for (const std::size_t line : parsed.lines) file.lines.push_back(origin.line + line - 1);
      for (const auto& [where, message] : parsed.warnings) {
        if (file.warnings.size() == kMaxWarnings) break;
        file.warnings.push_back({resolve({name, origin.line, origin.column}, where), message});
      }
      origin = resolve(origin, parsed.end);
    }
    if (seems_cut_short(file.ads)) {
      file.warnings.push_back({{name, origin.line - 1},
                               "the last line has no end, so the file may be cut short; if it is "
                               "whole, add a line break"});
    }
    return file;
  }

  // The long form has no closing mark. A file that was typed often lacks its last line break, but
  // its ads are short and alike.
  bool seems_cut_short(const std::vector<Ad>& ads) const {
    constexpr std::size_t kMostTypedAttributes = 20;
    if (splitter_.form() != FileForm::long_form || !splitter_.ends_in_line() || ads.empty()) {
      return false;
    }
    const std::size_t last = ads.back().by_key().size();
    return last > kMostTypedAttributes ||
           (ads.size() > 1 && last < ads[ads.size() - 2].by_key().size());
  }

  Source& source_;
  const ReadOptions& options_;
  ExpressionCache expressions_;
  std::atomic<bool> failed_ = false;
  std::atomic<std::size_t> ads_read_ = 0;

  std::mutex mutex_;  // guards the source and what follows
  BlockSplitter splitter_;
  std::deque<BlockResult> results_;
};

template <typename Open>
AdFile read_named(const std::string& name, const ReadOptions& options, const Open& open) {
  try {
    auto&& source = open();
    return FileReader(source, options).read(name);
  } catch (const Error& error) {
    const auto& [where, message] = error.diagnostic();
    throw Error({name, where.line, where.column}, message);
  }
}

}  // namespace
}  // namespace io

AdFile read_ads(const std::string& path, const ReadOptions& options) {
  return io::read_named(path == "-" ? "standard input" : path, options,
                        [&] { return io::Source::open(path); });
}

AdFile read_ads(io::Source& source, const std::string& name, const ReadOptions& options) {
  return io::read_named(name, options, [&]() -> io::Source& { return source; });
}

AdFile read_ads_from_text(std::string_view text, const std::string& name,
                          const ReadOptions& options) {
  return io::read_named(name, options, [&] { return io::Source::of(text); });
}

}  // namespace parley::classad
