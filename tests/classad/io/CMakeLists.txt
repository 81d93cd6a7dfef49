parley_test(classad_io Parley::classad read_test.cpp round_trip_test.cpp)
target_link_libraries(classad_io_tests PRIVATE Boost::iostreams)
