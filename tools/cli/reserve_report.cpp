#include "tools/cli/reserve_report.h"

#include <algorithm>

#include <fmt/core.h>

#include "classad/support/unicode.h"
#include "negotiator/reservations/reservation.h"
#include "tools/cli/output.h"
#include "tools/cli/pool_client.h"
#include "tools/cli/table.h"

namespace parley::cli {
namespace {

// One reservation of a reply.
class ShownReservation {
 public:
  explicit ShownReservation(const boost::json::value& fields) : fields_(fields) {}

  std::string text(std::string_view key) const { return std::string(fields_.at(key).as_string()); }
  std::int64_t period() const { return fields_.at("period").to_number<std::int64_t>(); }
  const boost::json::array& runs() const { return fields_.at("allocation").as_array(); }

  static reservations::Interval span_of(const boost::json::value& run) {
    return {run.at("start").to_number<std::int64_t>(), run.at("end").to_number<std::int64_t>()};
  }
  static double cores_of(const boost::json::value& run) {
    return run.at("cpus").to_number<double>();
  }

 private:
  const boost::json::value& fields_;
};

std::string length_text(std::int64_t seconds) {
  return format_duration(static_cast<double>(seconds));
}

std::vector<std::string> reservation_row(const ShownReservation& shown, std::int64_t now) {
  std::vector<std::string> row{shown.text("id"), shown.text("group"), shown.text("owner"),
                               shown.text("state")};
  if (shown.runs().empty()) {
    row.insert(row.end(), 4, "-");
  } else {
    const reservations::Interval first{ShownReservation::span_of(shown.runs().front()).start,
                                       ShownReservation::span_of(shown.runs().back()).end};
    double peak = 0;
    for (const auto& run : shown.runs()) peak = std::max(peak, ShownReservation::cores_of(run));
    row.insert(row.end(), {format_time(next_repeat(first, shown.period(), now).start),
                           length_text(first.length()), format_weight(peak),
                           shown.period() == 0 ? "-" : length_text(shown.period())});
  }
  row.push_back(shown.text("name"));
  return row;
}

}  // namespace

void print_reservation(std::string_view verb, std::string_view json) {
  const boost::json::value reply = parse_reply(json);
  const ShownReservation shown(reply);
  const std::string repeats =
      shown.period() == 0 ? "" : ", repeating every " + length_text(shown.period());
  print(fmt::format("{} {} for {} in {}{}.\n", verb, shown.text("id"),
                    printable(shown.text("owner")), shown.text("group"), repeats));
  Table table(
      {{"START", Cells::whole_text}, {"END", Cells::whole_text}, {"CORES", Cells::numbers}});
  for (const boost::json::value& run : shown.runs()) {
    const reservations::Interval span = ShownReservation::span_of(run);
    table.add_row({format_time(span.start), format_time(span.end),
                   format_weight(ShownReservation::cores_of(run))});
  }
  print_tables({table});
  print(fmt::format("\nSubmit its jobs with:\n  accounting_group = {}\n  reservation = {}\n",
                    shown.text("group"), shown.text("id")));
}

void print_removal(std::string_view json) {
  const boost::json::value reply = parse_reply(json);
  const ShownReservation shown(reply);
  print(fmt::format("Removed {} of {} in {}.\n", shown.text("id"), printable(shown.text("owner")),
                    shown.text("group")));
}

void print_reservations(std::string_view json) {
  const boost::json::value reply = parse_reply(json);
  Table table({{"ID", Cells::whole_text},
               {"GROUP"},
               {"OWNER"},
               {"STATE", Cells::whole_text},
               {"START", Cells::whole_text},
               {"LENGTH", Cells::numbers},
               {"CORES", Cells::numbers},
               {"EVERY", Cells::numbers},
               {"NAME"}});
  std::string notes;
  for (const boost::json::value& fields : reply.at("reservations").as_array()) {
    const ShownReservation shown(fields);
    table.add_row(reservation_row(shown, reply.at("time").to_number<std::int64_t>()));
    if (shown.text("note").empty()) continue;
    notes += fmt::format("{} was {}.\n", shown.text("id"), printable(shown.text("note")));
  }
  if (table.empty()) return print("No reservations.\n");
  print_table(table);
  if (!notes.empty()) print("\n" + notes);
}

}  // namespace parley::cli
