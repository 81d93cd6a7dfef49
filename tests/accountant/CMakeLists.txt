parley_test(accountant parley_accountant ledger_test.cpp standings_test.cpp usage_test.cpp)
