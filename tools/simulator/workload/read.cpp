#include "tools/simulator/workload/read.h"

#include <filesystem>

#include "classad/io/source.h"
#include "tools/simulator/workload/history.h"
#include "tools/simulator/workload/ledger.h"

namespace parley::simulator {
namespace {

using classad::io::Source;

constexpr std::string_view kSqliteMagic = "SQLite format 3";

constexpr std::size_t kPieceBytes = std::size_t{1} << 20;

Workload swf_workload(Source& source, SwfParser parser, const classad::ReadOptions& options,
                      Warnings& warnings) {
  std::string piece(kPieceBytes, '\0');
  while (const std::size_t size = source.read(piece)) {
    parser.add({piece.data(), size});
    if (options.progress) options.progress(source.position(), source.size());
  }
  return std::move(parser).finish(warnings);
}

Workload read_any_workload(const std::string& path, const std::string& name,
                           const SwfGroups& groups, const classad::ReadOptions& options,
                           Warnings& warnings) {
  Source source = Source::open(path);
  const std::string_view head = source.peek(kPieceBytes);
  if (looks_like_swf(head)) {
    return swf_workload(source, SwfParser(name, groups, options.most_ads), options, warnings);
  }
  if (!groups.empty()) warnings.push_back({{name}, "this is no SWF trace, so no group is renamed"});
  if (!head.starts_with(kSqliteMagic)) {
    return history_workload(classad::read_ads(source, name, options), options.threads, warnings);
  }
  std::error_code unknown;
  if (path == "-" || !std::filesystem::is_regular_file(path, unknown)) {
    throw Error("a ledger cannot be read from a pipe; name its file");
  }
  return ledger_workload(path, warnings);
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
