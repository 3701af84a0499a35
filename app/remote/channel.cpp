#include "app/remote/channel.hpp"

#include <array>
#include <csignal>
#include <string>
#include <utility>

#include "model/runtime/call.hpp"

namespace settle::remote {
namespace {

[[noreturn]] void ended() { throw BrokenController({}, "the process that runs the operator has ended"); }

}  // namespace

Channel::Channel(int replies, int commands) : replies_(fdopen(replies, "r")), commands_(fdopen(commands, "w")) {
  if (!replies_ || !commands_) {
    throw InputError({}, "--adapter is for the process that hosts an operator, which opens file descriptors 3 and 4");
  }
  std::signal(SIGPIPE, SIG_IGN);
}

Json Channel::ask(const Json& command) {
  const std::string text = command.dump();
  return askMembers(std::string_view(text).substr(1, text.size() - 2));
}

Json Channel::askMembers(std::string_view members) {
  std::string line = "{";
  if (!unsent_.empty()) line += R"("documents":)" + std::exchange(unsent_, {}).dump() + ",";
  if (!dropped_.empty()) line += R"("drop":)" + std::exchange(dropped_, {}).dump() + ",";
  line.append(members).append("}\n");
  if (std::fputs(line.c_str(), commands_.get()) < 0 || std::fflush(commands_.get()) != 0) ended();
  Json reply = readLine();
  if (reply.contains("error")) throw BrokenController({}, reply["error"].asString());
  calls_.insert(calls_.end(), reply["calls"].items().begin(), reply["calls"].items().end());
  return reply;
}

Json Channel::readLine() {
  std::string line;
  std::array<char, 4096> piece{};
  while (!line.ends_with('\n')) {
    if (std::fgets(piece.data(), static_cast<int>(piece.size()), replies_.get()) == nullptr) ended();
    line += piece.data();
  }
  try {
    return Json::parse(line);
  } catch (const JsonError& error) {
    throw BrokenController({}, std::string("the adapter's reply is no JSON: ") + error.what());
  }
}

std::size_t Channel::document(const Json& value) {
  const auto [entry, isNew] = documents_.try_emplace(value, documents_.size());
  if (isNew) unsent_.push(value);
  return entry->second;
}

const Json& Channel::call(std::int64_t id) const {
  if (id < 0 || id >= std::ssize(calls_)) throw BrokenController({}, "the adapter refers to a call that it never sent");
  return calls_[static_cast<std::size_t>(id)];
}

}  // namespace settle::remote
