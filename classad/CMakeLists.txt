parley_library(classad support/error.cpp support/parallel.cpp support/text.cpp)
target_link_libraries(parley_classad PUBLIC Boost::headers fmt::fmt Threads::Threads)

add_subdirectory(io)
