#include <array>
#include <filesystem>

#include <boost/algorithm/hex.hpp>
#include <fmt/format.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "collector/htcondor/wire/proofs.h"

namespace parley::wire {
namespace {

constexpr std::string_view kFolderPrefix = "FS_";
constexpr std::int64_t kDone = 0;
constexpr std::int64_t kFailed = -1;

class ProofFolder {
 public:
  // The server is a stranger, and may not have just any folder made.
  explicit ProofFolder(std::filesystem::path path)
      : path_(std::move(path)),
        is_made_(path_.is_absolute() && path_.filename().string().starts_with(kFolderPrefix) &&
                 mkdir(path_.c_str(), S_IRWXU) == 0) {}
  ProofFolder(const ProofFolder&) = delete;
  ~ProofFolder() {
    if (is_made_) rmdir(path_.c_str());
  }

  bool is_made() const { return is_made_; }

 private:
  std::filesystem::path path_;
  bool is_made_;
};

// A link, or a folder that others may write in and so rename, could be anybody's doing.
Proof owner_of_folder(const std::string& path) {
  struct stat status {};
  if (lstat(path.c_str(), &status) != 0 || status.st_mode != (S_IFDIR | S_IRWXU) ||
      status.st_nlink > 2) {
    return {fmt::format("it did not make {} as a private folder", path)};
  }
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 16384> buffer{};
  getpwuid_r(status.st_uid, &entry, buffer.data(), buffer.size(), &found);
  if (found == nullptr) return {fmt::format("its user id {} has no name", status.st_uid)};
  return {.user = entry.pw_name};
}

}  // namespace

bool give_folder_proof(Channel& channel) {
  const ProofFolder folder(channel.read_text());
  channel.read_end();
  channel.put_integer(folder.is_made() ? kDone : kFailed).end_message();
  const bool accepted = channel.read_integer() == kDone;
  channel.read_end();
  return accepted;
}

Proof take_folder_proof(Channel& channel, const std::string& parent, const Random& random) {
  const std::string path =
      fmt::format("{}/{}{}", parent, kFolderPrefix, boost::algorithm::hex(random(16)));
  channel.put_text(path).end_message();
  const bool is_made = channel.read_integer() == kDone;
  channel.read_end();
  Proof proof = is_made ? owner_of_folder(path) : Proof{fmt::format("it cannot make {}", path)};
  channel.put_integer(proof.failure.empty() ? kDone : kFailed).end_message();
  return proof;
}

}  // namespace parley::wire
