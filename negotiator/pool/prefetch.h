#pragma once

#include <span>

#include "classad/ad.h"

// A large pool's ads do not fit in the processor's cache, and a search through one waits for each
// of its steps. Asking for the whole ad first lets those waits overlap.
namespace parley::negotiator {

// How far ahead a loop over ads should ask.
inline constexpr std::size_t kAdsAhead = 8;

inline void prefetch_bytes(std::span<const std::byte> bytes) {
  constexpr std::size_t kCacheLine = 64;
  constexpr std::size_t kMostBytes = 4096;  // Beyond this, a few searches cost less.

  if (bytes.size() > kMostBytes) return;
  for (std::size_t i = 0; i < bytes.size(); i += kCacheLine) {
    __builtin_prefetch(&bytes[i]);
    asm volatile("");  // Otherwise g++ takes the loop for dead code.
  }
}

inline void prefetch(std::span<const classad::Attribute> attributes) {
  prefetch_bytes(std::as_bytes(attributes));
}

inline void prefetch(const classad::Ad& ad) {
  prefetch(ad.own());
  if (ad.base() != nullptr) prefetch(ad.base()->own());
}

}  // namespace parley::negotiator
