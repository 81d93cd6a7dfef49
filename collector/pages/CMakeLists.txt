include(Embed.cmake)

# Debian's libjs-chart.js. The file begins with its licence notice, which travels with it.
find_file(CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js REQUIRED)

parley_library(pages pages.cpp)
target_link_libraries(parley_pages PUBLIC parley_classad PRIVATE Boost::json)
parley_embed(parley_pages files
  ${CHART_JS}
  shared/charts.js
  shared/dom.js
  shared/format.js
  shared/style.css
)
