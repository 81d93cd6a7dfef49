#include "accountant/ledger/backup.h"

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "accountant/ledger/format.h"

namespace parley::accountant {
namespace {

void check_copying(int result, const std::string& copy) {
  if (result < 0) throw Error({copy}, std::string("cannot make the copy: ") + std::strerror(errno));
}

// SQLite would take a log or journal of that name for the copy's own.
void refuse_if_taken(const std::string& copy) {
  for (const char* suffix : {"", "-wal", "-journal"}) {
    std::error_code absent;
    if (!exists(std::filesystem::symlink_status(copy + suffix, absent))) continue;
    throw Error({copy + suffix}, "this is in the copy's way; move it, or name a new file");
  }
}

// A file beside the copy, which is removed unless it becomes the copy.
class CopyDraft {
 public:
  explicit CopyDraft(const std::string& copy) : copy_(copy), path_(copy + ".partial-XXXXXX") {
    const int descriptor = mkstemp(path_.data());
    check_copying(descriptor, copy_);
    close(descriptor);
  }
  ~CopyDraft() { unlink(path_.c_str()); }
  CopyDraft(const CopyDraft&) = delete;
  CopyDraft& operator=(const CopyDraft&) = delete;

  const std::string& path() const { return path_; }

  void publish() const {
    // Unlike rename(), this fails if the name has been taken meanwhile.
    check_copying(mknod(copy_.c_str(), S_IFREG | S_IRUSR | S_IWUSR, 0), copy_);
    check_copying(rename(path_.c_str(), copy_.c_str()), copy_);
    const int folder =
        open(std::filesystem::absolute(copy_).parent_path().c_str(), O_RDONLY | O_CLOEXEC);
    check_copying(folder, copy_);
    const int synced = fsync(folder);
    close(folder);
    check_copying(synced, copy_);
  }

 private:
  std::string copy_;
  std::string path_;
};

}  // namespace

void back_up(const std::string& ledger, const std::string& copy) {
  using sql::Connection;
  refuse_if_taken(copy);
  Connection source(existing_ledger(ledger), Connection::Mode::read);
  const CopyDraft draft(copy);
  {
    Connection target(draft.path(), Connection::Mode::write);
    target.copy_from(source);
    // Any SQLite can then read it from a folder that it may not write to.
    target.execute("PRAGMA journal_mode = DELETE");
    // This also compares each index with its table, which takes too long for every opening.
    sql::Statement check(target, "PRAGMA integrity_check(1)");
    if (!check.step() || check.text(0) != "ok") throw sql::Damage(ledger);
  }
  draft.publish();
}

}  // namespace parley::accountant
