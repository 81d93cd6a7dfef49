// Negotiates one cycle with Parley's libraries, and prints who runs where.
#include <ctime>
#include <iostream>

#include "collector/ad_store.h"
#include "negotiator/negotiate.h"

int main(int argc, char** argv) {
  if (argc != 4) {
    std::cerr << "usage: match CONFIGURATION MACHINES JOBS\n";
    return 2;
  }
  try {
    parley::Warnings warnings;
    const parley::config::Policy policy = parley::config::load_policy(argv[1], warnings);
    const parley::collector::AdStore ads({parley::classad::read_ads(argv[2])},
                                         {parley::classad::read_ads(argv[3])}, 1, warnings);
    const parley::accountant::Standings no_past_usage;
    const parley::negotiator::Plan plan =
        parley::negotiator::negotiate(ads.snapshot(), policy, no_past_usage, std::time(nullptr));

    warnings.insert(warnings.end(), plan.warnings.begin(), plan.warnings.end());
    for (const auto& warning : warnings) std::cerr << to_string(warning) << '\n';
    for (const auto& match : plan.cycle.matches) {
      std::cout << match.job << ' ' << match.machine << '\n';
    }
  } catch (const parley::Error& error) {
    std::cerr << to_string(error.diagnostic()) << '\n';
    return 1;
  }
}
