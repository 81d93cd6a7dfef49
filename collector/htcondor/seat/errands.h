#pragma once

#include <optional>
#include <span>

#include "collector/htcondor/seat/inheritance.h"
#include "collector/htcondor/wire/client.h"

namespace parley::seat {

// What a seat asks of daemons and tells them, apart from a cycle. Each throws Error. Thread-safe.
class Errands {
 public:
  // The client must outlive this.
  Errands(wire::Client& client, wire::Address collector, wire::CallOptions options)
      : client_(client), collector_(std::move(collector)), options_(std::move(options)) {}

  std::vector<classad::Ad> accounting_ads() const;
  // Of negotiators other than Parley.
  std::vector<classad::Ad> their_accounting_ads() const;
  // Asks the negotiator of this ad, as condor_userprio does. It knows of idle submitters too.
  Inheritance priorities_of(const classad::Ad& negotiator) const;
  // As JobFinder.
  std::optional<classad::Ad> find_job(const std::string& schedd, std::int64_t cluster,
                                      std::optional<std::int64_t> proc) const;

  void publish(const classad::Ad& negotiator, std::span<const classad::Ad> accounts) const;
  // Has the collector drop the negotiator's ad of that name, and its accounting ads.
  void withdraw(std::string_view name) const;
  // Left behind by another negotiator, they would have condor_userprio list everyone twice.
  void withdraw_their_accounting_ads() const;

 private:
  std::vector<classad::Ad> accounting_ads_where(std::string_view constraint) const;

  wire::Client& client_;
  wire::Address collector_;
  wire::CallOptions options_;
};

}  // namespace parley::seat
