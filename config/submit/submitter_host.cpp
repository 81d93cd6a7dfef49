#include "config/submit/submitter_host.h"

namespace parley::submit {

std::string path_from(std::string_view folder, std::string_view path) {
  if (path.starts_with('/')) return std::string(path);
  if (path.starts_with("./")) path.remove_prefix(2);
  std::string whole(folder);
  if (path.empty() || path == ".") return whole;
  if (!whole.ends_with('/')) whole += '/';
  return whole.append(path);
}

std::string SubmitterHost::absolute(std::string_view path) const {
  return path_from(context_->working_folder, path);
}

std::vector<std::string> SubmitterHost::match_paths(const std::string& pattern) const {
  if (pattern.starts_with('/')) return host_->match_paths(pattern);
  std::string folder = context_->working_folder;
  if (!folder.ends_with('/')) folder += '/';
  std::string escaped;
  for (const char c : folder) {
    if (std::string_view("*?[]\\").find(c) != std::string_view::npos) escaped += '\\';
    escaped += c;
  }
  std::vector<std::string> paths = host_->match_paths(escaped + pattern);
  for (std::string& path : paths) path.erase(0, folder.size());
  return paths;
}

}  // namespace parley::submit
