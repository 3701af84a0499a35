#pragma once

#include <string_view>
#include <utility>

#include "model/objects/json.hpp"

namespace settle {

/// Is told what some code looks at in JSON values, before it does. Its own looks are not reported.
class Onlooker {
 public:
  virtual ~Onlooker() = default;
  /// The code reads, writes or erases this member, or asks whether it is there.
  virtual void seesMember(const Json& object, std::string_view key) = 0;
  /// It counts the members, or goes through them.
  virtual void seesMembers(const Json& object) = 0;
  /// It hashes the value, at every depth.
  virtual void seesAll(const Json& value) = 0;
  virtual void seesCompared(const Json& left, const Json& right) = 0;
};

/// For the length of a scope, this thread's looks go to this onlooker, or to none.
class Looking {
 public:
  explicit Looking(Onlooker* onlooker) : outer_(std::exchange(current_, onlooker)) {}
  Looking(const Looking&) = delete;
  Looking& operator=(const Looking&) = delete;
  ~Looking() { current_ = outer_; }

  template <class Tell>
  static void report(Tell tell) {
    if (current_ == nullptr) [[likely]] {
      return;
    }
    const Looking paused(nullptr);
    tell(*paused.outer_);
  }

 private:
  // Values are read by plain functions, which have no place for an argument.
  static inline thread_local Onlooker* current_ = nullptr;
  Onlooker* outer_;
};

}  // namespace settle
