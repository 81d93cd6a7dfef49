include(Embed.cmake)

# Chart.js 3, from npm in a conda environment or from Debian's libjs-chart.js. The file begins with
# its licence notice, which travels with it.
find_file(CHART_JS chart.min.js REQUIRED
  PATHS $ENV{CONDA_PREFIX}/lib/node_modules/chart.js/dist /usr/share/javascript/chart.js)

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
