#include "config/macro/file_parts.h"

#include <algorithm>

#include "classad/support/text.h"

namespace parley::config {
namespace {

class Letters {
 public:
  explicit Letters(std::string_view letters) : letters_(to_lower(letters)) {}
  std::size_t count(char c) const { return std::count(letters_.begin(), letters_.end(), c); }
  bool has(char c) const { return count(c) != 0; }

 private:
  std::string letters_;
};

std::string_view unquoted(std::string_view text) {
  const bool is_quoted =
      text.size() > 1 && text.front() == text.back() && (text[0] == '"' || text[0] == '\'');
  return is_quoted ? text.substr(1, text.size() - 2) : text;
}

// `folder` is empty or ends in a slash.
std::string_view last_folders(std::string_view folder, std::size_t count) {
  std::size_t begin = folder.size();
  for (; count > 0 && begin > 0; --count) {
    begin = folder.substr(0, begin - 1).rfind('/') + 1;
  }
  return folder.substr(begin);
}

std::string chosen_parts(std::string_view path, const Letters& letters) {
  const std::string_view file = path.substr(path.rfind('/') + 1);
  const std::size_t dot = file.rfind('.');
  const std::string_view stem = dot == 0 ? file : file.substr(0, dot);
  std::string_view folder = path.substr(0, path.size() - file.size());
  if (letters.has('d')) folder = last_folders(folder, letters.count('d'));

  const bool wants_folder = letters.has('p') || letters.has('d');
  const std::size_t bare = letters.has('b') ? 1 : 0;
  if (letters.has('n') || (letters.has('x') && wants_folder)) {
    return std::string(wants_folder ? folder : "").append(letters.has('x') ? file : stem);
  }
  if (letters.has('x')) return std::string(file.substr(std::min(stem.size() + bare, file.size())));
  if (wants_folder) return std::string(folder.substr(0, folder.size() - bare));
  return std::string(path);
}

}  // namespace

bool are_file_part_letters(std::string_view letters) {
  return to_lower(letters).find_first_not_of("abdfnpquwx") == std::string::npos;
}

std::string file_parts(std::string_view path, std::string_view letters, const Host& host) {
  const Letters wanted(letters);
  std::string whole(unquoted(path));
  if (wanted.has('f') && !whole.starts_with('/')) {
    whole = host.working_folder() + "/" + whole.substr(whole.starts_with("./") ? 2 : 0);
  }
  if (wanted.has('u')) std::replace(whole.begin(), whole.end(), '\\', '/');

  std::string parts = chosen_parts(whole, wanted);
  if (wanted.has('w')) std::replace(parts.begin(), parts.end(), '/', '\\');
  if (!wanted.has('q')) return parts;
  const char quote = wanted.has('a') ? '\'' : '"';
  return quote + parts + quote;
}

}  // namespace parley::config
