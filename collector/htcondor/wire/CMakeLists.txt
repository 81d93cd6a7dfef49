find_package(OpenSSL 3 REQUIRED)

parley_library(wire
  ad_writer.cpp address.cpp admission.cpp ads.cpp channel.cpp client.cpp connection.cpp crypto.cpp
  folder_proof.cpp greeting.cpp packets.cpp server.cpp sessions.cpp settings.cpp signing_keys.cpp
  sockets.cpp terms.cpp token.cpp token_proof.cpp vocabulary.cpp)
target_link_libraries(parley_wire PUBLIC parley_config PRIVATE Boost::json OpenSSL::Crypto)
set_target_properties(parley_wire PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
# Asio costs as much to compile as all the rest.
set_source_files_properties(sockets.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
