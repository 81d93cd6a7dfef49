#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "collector/literals.h"
#include "negotiator/pool/attributes.h"

// What HTCondor's daemons write in their ads, beyond what the negotiator reads.
namespace parley::htcondor {

struct Names : negotiator::Attributes {
  Name authenticated_identity{"AuthenticatedIdentity"};
  Name auto_cluster_id{"AutoClusterId"};
  Name consumption_cpus{"ConsumptionCpus"};
  Name daemon_start_time{"DaemonStartTime"};
  Name idle_jobs{"IdleJobs"};
  Name matched_concurrency_limits{"MatchedConcurrencyLimits"};
  Name my_address{"MyAddress"};
  Name negotiator_requirements{"NegotiatorRequirements"};
  Name num_dynamic_slots{"NumDynamicSlots"};
  Name offline{"Offline"};
  Name remote_autoregroup{"RemoteAutoregroup"};
  Name remote_group{"RemoteGroup"};
  Name remote_negotiating_group{"RemoteNegotiatingGroup"};
  Name request_cluster{"_condor_RESOURCE_CLUSTER"};
  Name request_count{"_condor_RESOURCE_COUNT"};
  Name request_proc{"_condor_RESOURCE_PROC"};
  Name restrict_to_identity{"RestrictToAuthenticatedIdentity"};
  Name saved_requirements{"SavedRequirements"};
  Name schedd_address{"ScheddIpAddr"};
  Name schedd_name{"ScheddName"};
  Name submitter_tag{"SubmitterTag"};
};

inline const Names& names() {
  static const Names all;
  return all;
}

using collector::literal_in;
using collector::text_in;

inline classad::Expr text_literal(std::string_view text) {
  return classad::Expr(classad::Value::string(text));
}
inline classad::Expr integer_literal(std::int64_t number) {
  return classad::Expr(classad::Value::integer(number));
}
inline classad::Expr boolean_literal(bool truth) {
  return classad::Expr(classad::Value::boolean(truth));
}

std::optional<std::int64_t> integer_in(const classad::Ad& ad, classad::Name name);
// 0 for anything but a literal number.
double number_in(const classad::Ad& ad, classad::Name name);

bool is_partitionable(const classad::Ad& slot);
bool is_dynamic(const classad::Ad& slot);
// Such a slot has a claim id for each piece. Any other has one in all.
bool has_consumption_policy(const classad::Ad& slot);
// "slot1@host" for "slot1_7@host".
std::string parent_name(std::string_view dynamic_slot);
// The submitter who has the slot or is about to; empty if none.
std::string_view holder_of(const classad::Ad& slot);

// Takes a slot off offer. It still counts for the pool's size, and for its holder.
void withhold(classad::Ad& slot);

}  // namespace parley::htcondor
