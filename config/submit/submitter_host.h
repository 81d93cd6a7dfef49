#pragma once

#include "config/submit/submit.h"

namespace parley::submit {

// The context's host, seen from the context's folder and time.
class SubmitterHost final : public config::Host {
 public:
  explicit SubmitterHost(const Context& context) : context_(&context), host_(context.host) {}

  // How often random() was called.
  std::size_t draws() const { return draws_; }

  std::optional<std::string> read_file(const std::string& path, std::size_t most) const override {
    return host_->read_file(absolute(path), most);
  }
  std::optional<std::vector<std::string>> list_folder(const std::string& path) const override {
    return host_->list_folder(absolute(path));
  }
  std::string working_folder() const override { return context_->working_folder; }
  std::optional<std::string> environment(const std::string& name) const override {
    return host_->environment(name);
  }
  std::map<std::string, std::string> facts() const override { return host_->facts(); }
  std::int64_t now() const override { return context_->now; }
  std::uint64_t random() const override {
    ++draws_;
    return host_->random();
  }
  config::PathKind kind_of(const std::string& path) const override {
    return host_->kind_of(absolute(path));
  }
  std::vector<std::string> match_paths(const std::string& pattern) const override;
  std::map<std::string, std::string> whole_environment() const override {
    return host_->whole_environment();
  }

 private:
  std::string absolute(std::string_view path) const;

  const Context* context_;
  const config::Host* host_;
  mutable std::size_t draws_ = 0;
};

// `path` as seen from `folder`. It keeps "..", which means something else after a symbolic link.
std::string path_from(std::string_view folder, std::string_view path);

}  // namespace parley::submit
