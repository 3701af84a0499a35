#pragma once

#include <cstdint>
#include <cstdio>
#include <deque>
#include <memory>
#include <string_view>
#include <unordered_map>

#include "model/objects/json.hpp"

namespace settle::remote {

/// The pipes to the process that hosts the operators, and the tables that both ends keep. See docs/protocol.md.
class Channel {
 public:
  /// Takes the two file descriptors. Throws InputError if they are not open.
  Channel(int replies, int commands);

  /// Throws BrokenController if the reply is an error, or if none comes.
  Json ask(const Json& command);
  /// The same, given the text between the command's braces. Most commands are made faster that way.
  Json askMembers(std::string_view members);

  /// The id by which commands refer to a value. The next command brings the value along if it is new.
  std::size_t document(const Json& value);
  /// A call that a reply has defined.
  [[nodiscard]] const Json& call(std::int64_t id) const;

  std::int64_t newRun() { return ++runs_; }
  /// The next command ends the run.
  void drop(std::int64_t run) { dropped_.push(run); }

 private:
  struct Close {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };

  Json readLine();

  std::unique_ptr<std::FILE, Close> replies_;
  std::unique_ptr<std::FILE, Close> commands_;
  std::unordered_map<Json, std::size_t, JsonHash> documents_{{Json(), 0}};
  std::deque<Json> calls_;
  Json unsent_;
  Json dropped_;
  std::int64_t runs_ = 0;
};

}  // namespace settle::remote
