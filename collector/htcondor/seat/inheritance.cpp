#include "collector/htcondor/seat/inheritance.h"

#include <charconv>
#include <map>

#include "accountant/priorities.h"
#include "collector/htcondor/seat/names.h"

namespace parley::seat {
namespace {

using classad::Ad;

void bequeath(Inheritance& inheritance, Ad account) {
  inheritance.accounts.ads.push_back(std::move(account));
  inheritance.accounts.lines.push_back(0);
}

// Replays lines such as "103 Customer.ana@example.org Priority 12.5".
class AccountantLog {
 public:
  using Record = std::map<std::string, double, std::less<>>;
  static constexpr std::string_view kCustomer = "Customer.";
  static constexpr std::string_view kAccountant = "Accountant.";

  // Whether it is a line of such a log.
  bool take(const std::string& line) {
    if (line.starts_with("105")) {
      transaction_.emplace();
    } else if (line.starts_with("106")) {
      for (const std::string& held : transaction_.value_or(Lines())) apply(held);
      transaction_.reset();
    } else if (transaction_) {
      transaction_->push_back(line);
    } else {
      apply(line);
    }
    return line.size() >= 3 && line.starts_with("10") && line[2] >= '1' && line[2] <= '7';
  }

  const std::map<std::string, Record, std::less<>>& records() const { return records_; }

 private:
  using Lines = std::vector<std::string>;

  void apply(std::string_view line) {
    const auto next_word = [&line] {
      const std::string_view word = line.substr(0, line.find(' '));
      line.remove_prefix(std::min(word.size() + 1, line.size()));
      return std::string(word);
    };
    const std::string step = next_word();
    const std::string key = next_word();
    if (!key.starts_with(kCustomer) && key != kAccountant) return;
    const std::string attribute = next_word();
    double value = 0;
    const bool is_number =
        std::from_chars(line.data(), line.data() + line.size(), value).ec == std::errc();
    if (step == "102") records_.erase(key);
    if (step == "103" && is_number) records_[key][attribute] = value;
    if (step == "104" && records_.contains(key)) records_[key].erase(attribute);
  }

  std::map<std::string, Record, std::less<>> records_;
  std::optional<Lines> transaction_;
};

// The log has the real priority, where ads have the effective one.
Ad account_from(std::string_view name, const AccountantLog::Record& record,
                const config::Policy& policy) {
  const auto figure = [&](std::string_view attribute, double usual) {
    const auto found = record.find(attribute);
    return found != record.end() ? found->second : usual;
  };
  const double own_factor = figure("PriorityFactor", 0);
  const double factor = own_factor > 0 ? own_factor : policy.factor_for(name);
  const double real_priority = std::max(accountant::kBestPriority, figure("Priority", 0));
  Ad ad({{names().name, live::text(name)},
         {names().is_accounting_group, live::truth(name.find('@') == std::string_view::npos)},
         {names().priority, live::real(real_priority * factor)},
         {names().ceiling, live::real(figure("Ceiling", -1))}});
  for (const classad::Name attribute :
       {names().priority_factor, names().floor, names().weighted_accumulated_usage,
        names().begin_usage_time, names().last_usage_time}) {
    ad.set(attribute, live::real(figure(attribute.text(), 0)));
  }
  return ad;
}

}  // namespace

Inheritance from_accounting_ads(std::span<const Ad> ads) {
  Inheritance inheritance{.accounts = {"the collector's accounting ads"}};
  for (const Ad& ad : ads) {
    inheritance.time = std::max(inheritance.time, time_in(ad, names().last_update));
    bequeath(inheritance, ad);
  }
  return inheritance;
}

Inheritance from_priority_reply(const Ad& reply, const std::string& negotiator) {
  Inheritance inheritance{time_in(reply, names().last_update), {"the negotiator " + negotiator}};
  for (Ad& entry : accountant::numbered_entries(reply)) bequeath(inheritance, std::move(entry));
  return inheritance;
}

Inheritance from_accountant_log(std::istream& log, const std::string& file,
                                const config::Policy& policy) {
  AccountantLog replay;
  std::size_t number = 0;
  // A last line with no end is still being written.
  for (std::string line; std::getline(log, line) && !log.eof();) {
    ++number;
    if (line.empty() || line.starts_with('#') || replay.take(line)) continue;
    throw Error({file, number}, "this is no line of condor_negotiator's accountant log");
  }
  Inheritance inheritance{.accounts = {file}};
  for (const auto& [key, record] : replay.records()) {
    if (key != AccountantLog::kAccountant) {
      const std::string name = key.substr(AccountantLog::kCustomer.size());
      bequeath(inheritance, account_from(name, record, policy));
    } else if (const auto time = record.find("LastUpdateTime"); time != record.end()) {
      inheritance.time = as_time(time->second);
    }
  }
  return inheritance;
}

}  // namespace parley::seat
