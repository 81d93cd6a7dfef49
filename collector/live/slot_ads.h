#pragma once

#include <deque>
#include <vector>

#include "classad/evaluate.h"
#include "collector/live/records.h"
#include "negotiator/plan.h"

// How a machine's own ad and the server's claims add up to the slots that everyone sees.
namespace parley::live {

// A slot at one moment. It may go to another thread.
struct SlotView {
  SharedAd ad;
  std::vector<SharedClaim> claims;  // oldest first
  bool on_offer = true;
};

enum class Audience { people, negotiator };

// The slot, followed by a dynamic slot for each piece that is claimed.
std::vector<classad::Ad> slot_ads(const SlotView& slot, Audience audience,
                                  classad::Evaluator& evaluator);

// The slot that a claim holds: the machine itself, or a dynamic slot carved from it.
classad::Ad claimed_slot(classad::Ad machine, const Claim& claim);
// What a claim adds to its slot's ad, such as RemoteUser.
classad::Ad claim_marks(const classad::Ad& machine, const classad::Ad& job,
                        const accountant::Match& match, const negotiator::Grant& grant,
                        classad::Evaluator& evaluator);
// slot1@host gives slot1_1@host, slot1_2@host and so on.
std::string dynamic_slot_name(std::string_view machine, int number);

// For the negotiator: a victim whose room is already another's, as a dynamic slot of no size.
classad::Ad vacating_slot(const classad::Ad& machine, const Claim& victim);

bool is_partitionable(const classad::Ad& machine, classad::Evaluator& evaluator);
// Whether its own ad says that someone has it.
bool says_taken(const classad::Ad& machine, classad::Evaluator& evaluator);

// What is left of a partitionable slot's resources. Its ad must outlive this.
class Room {
 public:
  Room(const classad::Ad& machine, classad::Evaluator& evaluator)
      : machine_(&machine), evaluator_(&evaluator) {}

  bool fits(const classad::Ad& piece);
  void take(const classad::Ad& piece, double times = 1);
  void write_to(classad::Ad& ad) const;

 private:
  double& left(classad::Name resource);

  const classad::Ad* machine_;
  classad::Evaluator* evaluator_;
  std::vector<std::pair<classad::Name, double>> left_;
};

// A partitionable slot's ad while that many dynamic slots leave it this room.
classad::Ad carved_slot(classad::Ad machine, const Room& room, std::int64_t dynamic_slots);

// Gives machines that are much alike one base, which saves memory and the negotiator's time.
class BaseSharer {
 public:
  // `base` is that of the machine's last ad, if any, and becomes that of the result.
  classad::Ad share(const classad::Ad& whole, SharedAd& base);

 private:
  std::deque<SharedAd> recent_;
};

}  // namespace parley::live
