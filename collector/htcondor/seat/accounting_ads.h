#pragma once

#include <span>
#include <vector>

#include "classad/ad.h"
#include "collector/htcondor/seat/books.h"

// The books in the forms that condor_userprio reads.
namespace parley::seat {

// A slot that is claimed, or was matched and is about to be.
struct Holding {
  std::string submitter;
  std::string slot;
  std::int64_t since = 0;
};

// Whether a group's figures take in its subgroups'.
enum class GroupFigures { own, rolled_up };

// The groups, each before its subgroups, and then the submitters.
std::vector<classad::Ad> accounting_ads(const Balance& balance, std::span<const Holding> holdings,
                                        GroupFigures figures = GroupFigures::own);

// The reply to GET_PRIORITY: all in one ad, as Name1, Priority1, Name2 and so on.
classad::Ad priority_reply(const Balance& balance, std::span<const Holding> holdings,
                           GroupFigures figures);

// The reply to GET_RESLIST.
classad::Ad holdings_reply(std::span<const Holding> holdings, std::string_view submitter);

}  // namespace parley::seat
