#pragma once

#include <initializer_list>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "config/macro/expander.h"
#include "config/quoting.h"
#include "config/submit/macros.h"
#include "config/submit/submitter_host.h"

namespace parley::submit {

// A command's value for one job.
struct Setting {
  const Macro* macro;
  std::string text;  // expanded and trimmed

  // Without the double quotes around it, if it has them.
  std::string_view unquoted() const;

  // Both name the command, its value and its line.
  Diagnostic diagnose(std::string_view message) const;
  [[noreturn]] void refuse(std::string_view message) const;

  // Calls a reader whose errors have no location.
  template <typename Reader>
  auto read_with(Reader reader) const {
    try {
      return reader(text);
    } catch (const Error& error) {
      refuse(error.diagnostic().message);
    }
  }
};

// Undefined if the expression reads any attribute.
classad::Value constant_value(const classad::Expr& expr);

// What a rule works with: it reads the current job's commands and sets attributes.
class Draft {
 public:
  // All must outlive the Draft.
  Draft(const Context& context, const SubmitterHost& host, Macros& macros, Warnings& warnings);

  const Context& context() const { return *context_; }
  const config::Host& host() const { return *host_; }
  // A predefined macro, whatever the file assigns to its name. Empty if there is none.
  std::string_view fact(std::string_view name) const;

  // The first of a command's names that has a value.
  std::optional<Setting> command(std::initializer_list<std::string_view> names);
  // The macro's value even if it is empty; nothing if it is not defined.
  std::optional<Setting> macro(std::string_view name);
  // Whether the file has no other use for a macro of this name. Ask before reading it.
  bool take_as_command(std::string_view name) {
    return macros_->take_as_command(std::string(name));
  }

  // These refuse a value of another kind.
  classad::Expr expression(const Setting& setting);
  // This one also warns of quotes too many or too few.
  classad::Expr expression(const Setting& setting, config::Wanted wanted);
  std::int64_t integer(const Setting& setting);
  bool truth(const Setting& setting);
  // Text that Parley wrote.
  classad::Expr parsed(const std::string& text);

  config::PathKind kind_of(const std::string& path);
  // Says a thing once, and only a few things about one line.
  void warn(const Setting& setting, std::string_view message);
  // For a value that is to be one amount: refuses "1,5", and warns of "1.500".
  void check_separators(const Setting& setting);

  void set(std::string_view name, classad::Expr expr);
  void set_text(std::string_view name, std::string_view text);
  void set_integer(std::string_view name, std::int64_t number);

  // The rest serves the caller of the rules.

  void begin_job(const Location& queued_at);
  const Location& queued_at() const { return queued_at_; }
  // Where set() appends.
  void write_to(std::vector<classad::Attribute>& attributes) { written_ = &attributes; }
  // Grows whenever a rule meets something that may differ for the next job.
  std::size_t variations() const { return macros_->per_job_reads() + host_->draws(); }
  // Counts memory against the limit for all jobs.
  void spend(std::size_t bytes);

 private:
  const Context* context_;
  const SubmitterHost* host_;
  Macros* macros_;
  Warnings* warnings_;
  config::Expander expander_;
  Location queued_at_;
  std::vector<classad::Attribute>* written_ = nullptr;
  std::unordered_map<std::string, classad::Expr> expressions_;
  std::unordered_map<std::string, config::PathKind> paths_;
  std::map<std::string, std::set<std::string, std::less<>>> said_;  // by place
  std::size_t work_left_;
  std::size_t bytes_ = 0;
};

}  // namespace parley::submit
