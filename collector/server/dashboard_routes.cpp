#include <fmt/core.h>

#include "classad/support/text.h"
#include "collector/pages/dashboard.h"
#include "collector/server/dashboard_views.h"
#include "collector/server/metrics.h"
#include "collector/server/routes.h"

namespace parley::server {
namespace {

Selection selection_of(const Call& call) {
  constexpr std::int64_t kUsualRows = 50;
  constexpr std::int64_t kMostRows = 500;
  constexpr std::size_t kLongestSearch = 256;
  Selection selection{.search = std::string(trim(call.parameter("search"))),
                      .state = call.parameter("state"),
                      .offset = call.integer("offset").value_or(0),
                      .limit = call.integer("limit").value_or(kUsualRows)};
  if (selection.offset < 0 || selection.limit < 0 || selection.limit > kMostRows) {
    throw Error(fmt::format("give an offset of 0 or more, and a limit from 0 to {}", kMostRows));
  }
  if (selection.search.size() > kLongestSearch) {
    throw Error(fmt::format("search for at most {} bytes", kLongestSearch));
  }
  return selection;
}

}  // namespace

void Routes::show_dashboard(const Call& call) { call.reply(pages::dashboard_page()); }

void Routes::report_summary(const Call& call) { answer_from_figures(summary_view, call.reply); }

void Routes::report_groups(const Call& call) {
  answer_from_figures(std::bind_front(groups_view, selection_of(call)), call.reply);
}

void Routes::report_users(const Call& call) {
  answer_from_figures(std::bind_front(users_view, selection_of(call)), call.reply);
}

void Routes::report_machines(const Call& call) {
  answer_from_figures(std::bind_front(machines_view, selection_of(call)), call.reply);
}

void Routes::report_queue(const Call& call) {
  answer_from_figures(std::bind_front(jobs_view, selection_of(call)), call.reply);
}

void Routes::report_metrics(const Call& call) {
  answer_from_figures(metrics_text, [reply = call.reply](http::Response response) {
    if (response.ok()) response.content_type = kMetricsType;
    reply(std::move(response));
  });
}

}  // namespace parley::server
