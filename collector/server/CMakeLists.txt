find_package(OpenSSL 3 REQUIRED)
find_package(spdlog REQUIRED)

parley_library(server
  dashboard_routes.cpp dashboard_views.cpp figure_source.cpp figures.cpp machine_figures.cpp
  clock.cpp metrics.cpp
  access.cpp admin_routes.cpp cycles.cpp job_routes.cpp log.cpp routes.cpp service.cpp
  side_thread.cpp tokens.cpp waiters.cpp why_routes.cpp
  hosting.cpp live_routes.cpp own_pool.cpp
  machine_routes.cpp plan_routes.cpp rebalancer.cpp)
target_link_libraries(parley_server PUBLIC parley_http parley_live
                      PRIVATE parley_pages OpenSSL::Crypto spdlog::spdlog)
# These files are small beside the headers that they all read.
set_target_properties(parley_server PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
