#include "config/local_files.h"

#include <algorithm>
#include <filesystem>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "classad/evaluate.h"
#include "classad/parse.h"
#include "classad/support/text.h"
#include "config/knob_reader.h"
#include "config/macro/syntax.h"

namespace parley::config {
namespace {

// The language's own regexp() is the PCRE2 that HTCondor uses here.
bool is_excluded(const std::string& file, const Setting<std::string>& pattern) {
  using namespace classad;
  static const Expr test = parse_expression("regexp(Pattern, File)", Syntax::new_style);
  if (pattern.value.empty()) return false;
  Ad ad;
  ad.set(Name("Pattern"), Expr(Value::string(pattern.value)));
  ad.set(Name("File"), Expr(Value::string(file)));
  const Value matches = Evaluator(0).evaluate(test, ad);
  if (matches.type() != Type::boolean) refuse(pattern, "is not a regular expression; correct it");
  return matches.as_boolean();
}

class LocalFiles {
 public:
  LocalFiles(Interpreter& interpreter, Expander expander, Warnings& warnings)
      : interpreter_(interpreter),
        host_(expander.host()),
        knobs_(std::move(expander)),
        warnings_(warnings) {}

  void read_new_folders() {
    const Setting<std::string> folders = knobs_.text("LOCAL_CONFIG_DIR");
    for (const std::string_view folder : split_list(folders.value)) {
      if (folders_read_.emplace(folder).second) read_folder(std::string(folder), folders);
    }
  }

  // A file may change the list, and the new list then takes over.
  void read_files() {
    for (bool changed = true; changed;) {
      const Setting<std::string> list = knobs_.text("LOCAL_CONFIG_FILE");
      if (is_command(list.value)) {
        warnings_.push_back({list.where, list.knob + ": " + command_refusal(list.value)});
        return;
      }
      changed = false;
      for (const std::string_view file : split_list(list.value)) {
        if (!files_read_.emplace(file).second) continue;
        if (!interpreter_.read_file(std::string(file), list.where) && are_files_required()) {
          warn_of_missing(file, list);
        }
        changed = knobs_.text("LOCAL_CONFIG_FILE").value != list.value;
        if (changed) break;
      }
    }
  }

 private:
  void read_folder(const std::string& folder, const Setting<std::string>& named_by) {
    std::optional<std::vector<std::string>> files = host_.list_folder(folder);
    if (!files) return warn_of_missing(folder, named_by);
    std::sort(files->begin(), files->end());
    const Setting<std::string> excluded = knobs_.text("LOCAL_CONFIG_DIR_EXCLUDE_REGEXP");
    for (const std::string& file : *files) {
      if (is_excluded(file, excluded)) continue;
      const std::string path = std::filesystem::path(folder) / file;
      if (!interpreter_.read_file(path, named_by.where)) warn_of_missing(path, named_by);
    }
  }

  // Of this knob HTCondor reads only the first letter.
  bool are_files_required() {
    const std::string value = knobs_.text("REQUIRE_LOCAL_CONFIG_FILE").value;
    return !starts_with_ignoring_case(value, "f") && value != "0";
  }

  void warn_of_missing(std::string_view path, const Setting<std::string>& named_by) {
    warnings_.push_back(
        {named_by.where,
         fmt::format("{} names {}, which is not on this host; copy it here if it holds settings "
                     "that these files lack",
                     named_by.knob, excerpt(path))});
  }

  Interpreter& interpreter_;
  const Host& host_;
  KnobReader knobs_;
  Warnings& warnings_;
  std::set<std::string> folders_read_;
  std::set<std::string> files_read_;
};

}  // namespace

void read_local_files(Interpreter& interpreter, Expander expander, Warnings& warnings) {
  if (interpreter.began_with_dump()) return;
  LocalFiles local(interpreter, std::move(expander), warnings);
  local.read_new_folders();
  local.read_files();
  local.read_new_folders();
}

}  // namespace parley::config
