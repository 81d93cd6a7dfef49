find_package(OpenSSL 3 REQUIRED)

parley_library(http client.cpp codec.cpp message.cpp server.cpp session.cpp stream.cpp)
target_link_libraries(parley_http PUBLIC parley_classad PRIVATE Boost::json OpenSSL::SSL)
# One translation unit, since Asio's headers and templates cost far more than this code.
set_target_properties(parley_http PROPERTIES UNITY_BUILD ON)
# clang 14 cannot compile this check of its sanitizer together with coroutines.
target_compile_options(parley_http PRIVATE $<$<CXX_COMPILER_ID:Clang>:-fno-sanitize=function>)
