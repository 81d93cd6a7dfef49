find_package(SQLite3 3.33 REQUIRED)
# Recent versions of CMake warn of the old name.
if(NOT TARGET SQLite3::SQLite3)
  add_library(SQLite3::SQLite3 ALIAS SQLite::SQLite3)
endif()

parley_library(accountant
  calendar.cpp cycle.cpp priorities.cpp standings.cpp usage_span.cpp
  ledger/backup.cpp ledger/clock.cpp ledger/format.cpp ledger/ledger.cpp ledger/log_check.cpp
  ledger/metering.cpp ledger/migrations.cpp ledger/ownership.cpp ledger/reader.cpp
  ledger/retention.cpp ledger/series.cpp ledger/spans.cpp ledger/sqlite.cpp ledger/tables.cpp)
target_link_libraries(parley_accountant PUBLIC parley_classad parley_config PRIVATE SQLite3::SQLite3)
