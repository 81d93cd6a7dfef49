target_sources(parley_classad PRIVATE
  ad_table.cpp block.cpp clauses.cpp enclosed_form.cpp expression_cache.cpp json_value.cpp
  long_form.cpp read.cpp runs.cpp scan.cpp skeleton.cpp source.cpp write.cpp)
target_link_libraries(parley_classad PRIVATE Boost::iostreams Boost::json)
