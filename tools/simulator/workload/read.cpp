#include "tools/simulator/workload/read.h"

#include <filesystem>

#include "classad/io/source.h"
#include "tools/simulator/workload/history.h"
#include "tools/simulator/workload/ledger.h"

namespace parley::simulator {
namespace {

using classad::io::Source;

constexpr std::string_view kSqliteMagic = "SQLite format 3";

// Empty at the end.
std::string next_piece(Source& source) {
  std::string piece(std::size_t{1} << 20, '\0');
  piece.resize(source.read(piece));
  return piece;
}

Workload read_any_workload(const std::string& path, const std::string& name,
                           const SwfGroups& groups, const classad::ReadOptions& options,
                           Warnings& warnings) {
  Source source = Source::open(path);
  std::string text = next_piece(source);
  const auto take_rest = [&](const auto& take) {
    for (std::string piece; !(piece = next_piece(source)).empty();) {
      take(piece);
      if (options.progress) options.progress(source.position(), source.size());
    }
  };

  if (looks_like_swf(text)) {
    SwfParser parser(name, groups);
    parser.add(text);
    take_rest([&](std::string_view piece) { parser.add(piece); });
    return std::move(parser).finish(warnings);
  }
  if (!groups.empty()) warnings.push_back({{name}, "this is no SWF trace, so no group is renamed"});

  std::error_code unknown;
  const bool can_reopen = path != "-" && std::filesystem::is_regular_file(path, unknown);
  if (text.starts_with(kSqliteMagic)) {
    if (!can_reopen) throw Error("a ledger cannot be read from a pipe; name its file");
    return ledger_workload(path, warnings);
  }
  if (can_reopen) {
    return history_workload(classad::read_ads(path, options), options.threads, warnings);
  }
  take_rest([&](std::string_view piece) { text += piece; });
  classad::AdFile ads = classad::read_ads_from_text(std::exchange(text, {}), name, options);
  return history_workload(std::move(ads), options.threads, warnings);
}

}  // namespace

Workload read_workload(const std::string& path, const SwfGroups& groups,
                       const classad::ReadOptions& options, Warnings& warnings) {
  const std::string name = path == "-" ? "standard input" : path;
  try {
    return read_any_workload(path, name, groups, options, warnings);
  } catch (const Error& error) {
    if (!error.diagnostic().where.file.empty()) throw;
    throw Error({name}, error.diagnostic().message);
  }
}

}  // namespace parley::simulator
