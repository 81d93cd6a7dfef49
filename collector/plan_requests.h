#pragma once

#include <string>
#include <string_view>

#include "collector/fields.h"
#include "negotiator/reservations/desk.h"

// What users send about reservations, as JSON. docs/reservations.md has the keys.
namespace parley::protocol {

// Throws Error for an unknown key, or a value of the wrong kind.
reservations::Definition read_definition(const Fields& fields);
void write_definition(Json& json, const reservations::Definition& definition);

// Adds the fields "cpus", "memory", "disk" and "gpus" to an open object.
Json& write_resources(Json& json, const reservations::Resources& resources);

struct BookingRequest {
  std::string user;  // whom an admin acts as; empty for the caller
  reservations::Request request;
};

std::string encode(const BookingRequest& booking);
BookingRequest decode_booking_request(std::string_view json);

}  // namespace parley::protocol
