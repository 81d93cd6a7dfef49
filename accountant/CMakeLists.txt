find_package(SQLite3 3.33 REQUIRED)

parley_library(accountant
  cycle.cpp priorities.cpp standings.cpp
  ledger/format.cpp ledger/ledger.cpp ledger/ownership.cpp ledger/reader.cpp ledger/sqlite.cpp
  ledger/tables.cpp)
target_link_libraries(parley_accountant PUBLIC parley_classad parley_config PRIVATE SQLite::SQLite3)
