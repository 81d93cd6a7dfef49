#pragma once

#include <catch2/catch.hpp>

#include "accountant/ledger/backup.h"
#include "accountant/ledger/reader.h"
#include "tests/accountant/sample.h"
#include "tests/support/scratch.h"

namespace parley::testing {

struct LedgerFile {
  using Mode = accountant::sql::Connection::Mode;

  Scratch scratch;
  std::string path = scratch.path("a ?#%41 name.db");

  void run_sql(const std::string& text) const {
    accountant::sql::Connection(path, Mode::write).execute(text);
  }
  std::int64_t ask(std::string_view query) const {
    return accountant::sql::Connection(path, Mode::read).integer(query);
  }
  void overwrite(std::string_view bytes) const {
    scratch.write(std::filesystem::path(path).filename().string(), bytes);
  }

  std::map<std::filesystem::path, std::string> files() const {
    std::map<std::filesystem::path, std::string> all;
    for (const auto& file : std::filesystem::directory_iterator(scratch.folder())) {
      // The index of the log is shared memory, which any reader rewrites.
      all[file] = file.path().string().ends_with("-shm") ? "" : contents_of(file);
    }
    return all;
  }

  void check_refused_untouched(const std::string& complaint) const {
    using namespace accountant;
    using Catch::Contains;
    const auto before = files();
    CHECK_THROWS_WITH(record_cycle(path, sample_cycle(9000)),
                      Contains(complaint) && Contains(path));
    CHECK_THROWS_WITH(Ledger::open(path), Contains(complaint));
    CHECK_THROWS_WITH(LedgerReader(path), Contains(complaint));
    CHECK_THROWS_WITH(back_up(path, scratch.path("copy.db")), Contains(complaint));
    CHECK((files() == before));
  }
};

}  // namespace parley::testing
