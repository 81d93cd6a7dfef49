parley_test(accountant parley_accountant
  damage_test.cpp ledger_test.cpp standings_test.cpp usage_test.cpp)
