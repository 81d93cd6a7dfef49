include(Embed.cmake)

# Debian's libjs-chart.js. The file begins with its licence notice, which travels with it.
find_file(CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js REQUIRED)

parley_library(pages dashboard.cpp pages.cpp)
target_link_libraries(parley_pages PUBLIC parley_classad PRIVATE Boost::json)
parley_embed(parley_pages files
  ${CHART_JS}
  dashboard/api.js
  dashboard/dashboard.css
  dashboard/dashboard.html
  dashboard/icon.svg
  dashboard/machines.js
  dashboard/main.js
  dashboard/overview.js
  dashboard/panels.js
  dashboard/plans.js
  dashboard/queue.js
  dashboard/shares.js
  dashboard/usage.js
  shared/charts.js
  shared/dom.js
  shared/format.js
  shared/style.css
  simulation.js
)
