#pragma once

#include <string>

#include "tests/negotiator/oracle/naive.h"

// Each check gives the first fault that it finds, in words, or an empty string.
namespace parley::negotiator::oracle {

inline const std::string kNoFault;

// Matches in order, with weights, victims and rules; then the figures of groups and limits.
std::string difference(const accountant::Cycle& fast, const accountant::Cycle& naive);

// Everything but the work done, bit for bit. The pools may differ in the order of their ads.
std::string difference(const Pool& pool, const Plan& plan, const Pool& other_pool,
                       const Plan& other);

// Every idle job is matched or has one reason, which is fits-nowhere exactly when it should be.
std::string waiting_fault(const Pool& pool, const Plan& plan, const NaivePlan& naive);

// Carries out the matches one by one. None may over-commit a machine, or raise a figure past a cap,
// ceiling or concurrency limit.
std::string broken_bound(const Pool& pool, const accountant::Cycle& cycle);

// A match that a rule of placement refuses, or a gang that starts in part.
std::string broken_rule(const Pool& pool, const accountant::Cycle& cycle);

// An eviction by priority or reclaim for a job that free room could have taken. Needs a steady
// pool.
std::string needless_eviction(const Pool& pool, const accountant::Cycle& cycle);

}  // namespace parley::negotiator::oracle
