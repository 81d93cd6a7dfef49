#pragma once

#include "negotiator/why/scene.h"

// Changes to a job that would help it. They are found from the text of clauses, which is a guess;
// so each is then tried on the pool as a job of its own.
namespace parley::negotiator::why {

// The least cut in the job's Request attributes that gains it a machine: an empty one, or with
// `now` one that has room.
std::optional<Suggestion> nearest_request(const Inquiry& inquiry, Trial& trial, bool now);

// For a job that fits nowhere: adds what is undefined or likely misspelt, and the clauses to ease.
void suggest_clauses(const Inquiry& inquiry, Trial& trial, JobDiagnosis& diagnosis);

// Fills in how many machines would take the job with this ad.
Suggestion tried(const Inquiry& inquiry, const JobId& id, classad::Ad ad, Suggestion suggestion);

bool is_request(classad::Name name);
// The name in `x`, `MY.x` or `TARGET.x`.
std::optional<classad::Name> plain_name(const classad::Expr& expr);
classad::Expr clause_from(const std::string& text);

}  // namespace parley::negotiator::why
