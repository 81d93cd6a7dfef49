parley_library(classad
  ad.cpp expr.cpp forms.cpp name.cpp value.cpp
  support/error.cpp support/parallel.cpp support/text.cpp)
target_link_libraries(parley_classad PUBLIC Boost::headers fmt::fmt Threads::Threads)

add_subdirectory(io)
