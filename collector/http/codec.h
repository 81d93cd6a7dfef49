#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "classad/support/error.h"
#include "collector/http/message.h"

// Between messages and the bytes of HTTP/1.1, with no I/O. It keeps Beast in one file.
namespace parley::http {

// A message that will not be read any further.
class Unacceptable : public Error {
 public:
  Unacceptable(int status, std::string message) : Error(std::move(message)), status_(status) {}

  int status() const { return status_; }

 private:
  int status_;
};

// Reads one Request or Response.
template <typename Message>
class Decoder {
 public:
  Decoder(std::size_t most_header_bytes, std::size_t most_body_bytes);
  ~Decoder();

  // Takes what it can from the front of `input`, pausing once after the header. Throws
  // Unacceptable.
  void feed(std::string& input);
  bool has_header() const;
  bool done() const;

  // The rest need the header.
  bool keep_alive() const;
  bool expects_continue() const;
  std::size_t body_bytes() const;
  Message without_body() const;
  std::string take_body();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// What goes before the body.
std::string encode_header(const Request& request, std::string_view host, std::string_view token);
std::string encode_header(const Response& response, bool keep_alive);

// "64 KiB", "256 MiB".
std::string format_bytes(std::size_t bytes);

}  // namespace parley::http
