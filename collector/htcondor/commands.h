#pragma once

// The numbers that begin the messages of a cycle.
namespace parley::htcondor {

// To the collector
inline constexpr int kQuerySlots = 5;
inline constexpr int kQueryPrivateSlots = 10;
inline constexpr int kQuerySubmitters = 12;
inline constexpr int kQueryCollectors = 20;
inline constexpr int kQueryNegotiators = 50;

// To a schedd
inline constexpr int kNegotiate = 416;     // and an ad that names the submitter
inline constexpr int kSendRequests = 518;  // and how many at most
inline constexpr int kMatch = 472;         // and claim ids, and the slot's ad
inline constexpr int kRefusal = 476;       // and "text |autocluster|job|"
inline constexpr int kEndNegotiation = 425;

// From a schedd
inline constexpr int kRequest = 419;  // and its ad
inline constexpr int kNoMoreRequests = 418;

}  // namespace parley::htcondor
