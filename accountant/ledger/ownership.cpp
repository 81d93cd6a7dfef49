#include "accountant/ledger/ownership.h"

#include <cerrno>
#include <cstring>
#include <filesystem>

#include <fcntl.h>
#include <unistd.h>

#include "classad/support/error.h"

namespace parley::accountant {
namespace {

// Not the ledger itself: closing any descriptor of that file would drop SQLite's own locks.
std::string lock_file_of(const std::string& ledger) {
  std::error_code fault;
  const std::filesystem::path file = std::filesystem::weakly_canonical(ledger, fault);
  return (fault ? ledger : file.string()) + ".lock";
}

struct flock whole_file() {
  return {.l_type = F_WRLCK, .l_whence = SEEK_SET};
}

}  // namespace

Ownership::Ownership(const std::string& ledger)
    : descriptor_(open(lock_file_of(ledger).c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600)) {
  struct flock lock = whole_file();
  if (descriptor_ >= 0 && fcntl(descriptor_, F_OFD_SETLK, &lock) == 0) return;
  const int cause = errno;
  if (descriptor_ >= 0) close(descriptor_);
  if (descriptor_ >= 0 && cause == EAGAIN) {
    throw Error({ledger}, "another server owns this ledger; stop it, or choose another --dir");
  }
  throw Error({ledger}, std::string("cannot lock the ledger: ") + std::strerror(cause));
}

Ownership::~Ownership() { close(descriptor_); }

bool was_ever_owned(const std::string& ledger) {
  return access(lock_file_of(ledger).c_str(), F_OK) == 0;
}

void refuse_if_owned(const std::string& ledger) {
  const int descriptor = open(lock_file_of(ledger).c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return;
  struct flock lock = whole_file();
  const bool owned = fcntl(descriptor, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
  close(descriptor);
  if (!owned) return;
  throw Error({ledger}, "a running server owns this ledger; ask the server instead, or stop it");
}

}  // namespace parley::accountant
