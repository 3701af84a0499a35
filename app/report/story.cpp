#include "app/report/story.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "app/report/diff.hpp"
#include "app/report/words.hpp"
#include "model/api/view.hpp"
#include "model/objects/time.hpp"

namespace settle::report {
namespace {

using Type = Step::Type;

std::string shownValue(const Json& value, const Secrets& secrets) {
  if (value.isNull()) return "unset";
  const Json words = readable(value);
  // A stand-in in words is no string of the object's, so it has no quotes.
  return printable(words.isString() && words != value ? secrets.hide(words.asString())
                                                      : inlineText(secrets.hideIn(words)));
}

std::string inWords(const std::string& ending) {
  if (ending == "done") return "returns with no requeue";
  if (ending.starts_with("error: ")) return "returns an " + ending;
  if (ending.starts_with("panic: ")) return "panics: " + ending.substr(ending.find(' ') + 1);
  return ending.starts_with("requeue") ? "asks for a " + ending : ending;
}

std::string withObject(const StepName& name) {
  return name.object.empty() || name.action.find(name.object) != std::string::npos ? name.action
                                                                                   : name.action + " " + name.object;
}

/// The actor of a controller's second worker is "NAME/2".
std::string controllerOf(const Step& step) {
  const std::string& actor = step.name.actor;
  const std::size_t end = actor.find_last_not_of("0123456789");
  return end != std::string::npos && actor[end] == '/' ? actor.substr(0, end) : actor;
}

/// Of the names in StepName::lagging.
bool isServer(const std::string& lagging) { return lagging.starts_with("the API server"); }

/// Without the words of the message that only repeat the reason and the object.
std::string refusal(const Json& status) {
  const std::string& reason = status["reason"].asString();
  std::string_view message = status["message"].asString();
  if (reason == "NotFound" || reason == "AlreadyExists") return reason;
  if (message.find("has been modified") != std::string_view::npos) message = "it has changed since it was read";
  constexpr std::string_view preamble = " is invalid: ";
  if (const std::size_t at = message.find(preamble); at != std::string_view::npos)
    message.remove_prefix(at + preamble.size());
  return fmt::format("{}: {}", reason, message);
}

bool covers(const api::Request& read, const Key& key) {
  return read.key.store == key.store && read.key.kind == key.kind && (read.key.ns.empty() || read.key.ns == key.ns) &&
         (read.verb == api::Verb::List || read.key.name == key.name);
}

class Teller {
 public:
  Teller(const Trace& trace, const Secrets& secrets) : trace_(trace), secrets_(secrets) {}

  Story tell() {
    Story story;
    for (const Step::Change& change : trace_.initial) objects_[change.key] = change.after;
    for (now_ = 0; now_ < trace_.steps.size(); ++now_) story.lines.push_back(line(trace_.steps[now_]));
    story.needs = needs();
    if (trace_.loopStart) {
      story.epilogue = epilogue();
      closeLoop(*trace_.loopStart, story.lines);
    }
    return story;
  }

 private:
  /// A controller, and a key of its queue.
  using Item = std::pair<std::string, std::string>;
  struct Pass {
    std::size_t start = 0;
    std::size_t last = 0;
    std::size_t lastWrite = 0;
    /// Why the key is queued again.
    std::vector<std::string> reasons;
    std::vector<std::size_t> reads;
    bool began = false;
  };
  struct Dropped {
    std::size_t step = 0;
    std::string text;
  };

  [[nodiscard]] std::string shown(std::string_view text) const { return shownText(text, secrets_); }

  Line line(const Step& step) {
    Line line{.actor = shown(step.name.actor), .action = shown(action(step)), .result = shown(result(step))};
    line.where = {printable(step.where.file), step.where.line};
    line.tone = toneOf(step);
    for (const Step::Change& change : step.changes) describe(step, change, line.changes);
    if (step.response && step.response->body["reason"] == "Invalid") describeAttempt(step, line.changes);
    for (const Step::StaleRead& read : step.stale) describe(step, read, line.staleness);
    for (const std::string& lagging : step.name.lagging) {
      line.staleness.push_back(shown((isServer(lagging) ? "" : "the cache of ") + lagging + " does not show this yet"));
    }
    for (const std::string& entry : step.log) line.log.push_back(shown(entry));
    if (step.name.fault == "late write" && step.request) {
      const api::Request& sent = *step.request;
      line.changes.push_back(shown(fmt::format("on the way: {} {} ", api::nameOf(sent.verb), step.name.object)) +
                             (sent.verb == api::Verb::Patch ? shownValue(sent.body, secrets_) : ""));
    }
    const bool passesOn =
        step.response && !step.response->ok() && step.ending == "error: " + step.response->body["message"].asString();
    line.ending = passesOn ? "returns that error" : shown(inWords(step.ending));
    follow(step, line);
    for (const Step::Delivery& delivery : step.deliveries) line.events.push_back(shown(deliver(step, delivery)));
    return line;
  }

  /// What queues a key in every lap but the first lies at the loop's end.
  void closeLoop(std::size_t start, std::vector<Line>& lines) {
    for (std::size_t index = start; index < lines.size(); ++index) {
      const Step& step = trace_.steps[index];
      if (step.type == Type::Dequeue && !passes_[{controllerOf(step), step.reconciling}].reasons.empty()) {
        lines[index].action = shown(action(step));
      }
    }
  }

  static Line::Tone toneOf(const Step& step) {
    if (!step.name.fault.empty()) return Line::Tone::Fault;
    if (step.type == Type::Edit) return Line::Tone::Edit;
    const bool failed = step.response && !step.response->ok() && step.type != Type::Read;
    return failed || endsInFailure(step) ? Line::Tone::Failure : Line::Tone::Plain;
  }

  std::string action(const Step& step) {
    const StepName& name = step.name;
    if (step.type == Type::Dequeue) {
      // Many events merge into one entry of the queue; the latest is the one that a reader looks for.
      const auto reasons = std::exchange(passes_[{controllerOf(step), step.reconciling}].reasons, {});
      if (reasons.empty()) return "reconciles " + step.reconciling;
      return fmt::format("reconciles {}, as {}", step.reconciling, reasons.back());
    }
    // An edit's text and a scenario actor's name would repeat what the diff and the actor's column say.
    if (step.request && (step.type == Type::Edit || name.action == name.actor)) {
      const api::Request& request = *step.request;
      const bool applies = request.verb == api::Verb::Patch && request.patchType == api::PatchType::Apply;
      return fmt::format("{} {}{}", applies ? "apply" : api::nameOf(request.verb),
                         request.subresource.empty() ? "" : request.subresource + " ",
                         name.object.empty() ? nameOf(request.key) : name.object);
    }
    if (step.type == Type::Work && !name.object.empty()) return fmt::format("{}: {}", name.object, name.action);
    if (name.fault == "late write") return name.action;
    if (step.type == Type::Cache) return fmt::format("its cache of {} catches up", name.object);
    if (step.type == Type::Timer && name.choice) return formatDuration(std::chrono::seconds(*name.choice)) + " go by";
    if (step.type == Type::Settled) return "the bring-up has come to rest";
    return withObject(name) + (name.choice ? fmt::format(" → {}", *name.choice) : "");
  }

  static std::string result(const Step& step) {
    const std::string& fault = step.name.fault;
    if (fault == "refused") return "FAULT: the call is refused";
    if (fault == "timeout") {
      return step.changes.empty() ? "FAULT: the call times out" : "FAULT: it takes effect, yet times out";
    }
    if (fault == "crash") return "FAULT: reconciles, queue, cache and memory are lost";
    if (fault == "late write") return "FAULT: a write that it has sent will land later";
    if (fault.starts_with("stale")) return "FAULT: its new cache comes from an API server that lags";
    if (fault == "unordered list") return "FAULT: the cache lists in another order than by name";
    if (!fault.empty()) return "FAULT: " + fault;
    if (step.response && !step.response->ok()) return refusal(step.response->body);
    return step.type == Type::Write && step.changes.empty() ? "changes nothing" : "";
  }

  void describe(const Step& step, const Step::Change& change, std::vector<std::string>& lines) {
    changedAt_[change.key] = now_;
    objects_[change.key] = change.after;
    const std::string name = nameOf(change.key);
    const bool named = name == step.name.object || (step.request && step.request->key == change.key);
    const std::string subject = named ? "" : shown(name) + " ";
    if (!change.before) {
      const Json& spec = change.after["spec"].isNull() ? change.after["data"] : change.after["spec"];
      if (!named || !step.name.action.starts_with("create")) lines.push_back("(" + subject + "created)");
      // The content is worth a line only where the story turns on it.
      const bool decisive = name == trace_.cause.object || (!trace_.loopStart && now_ + 1 == trace_.steps.size());
      if ((step.type == Type::Edit || decisive) && !spec.empty()) {
        lines.push_back(shownValue(spec, secrets_));
      } else if (spec["replicas"].isInt()) {
        lines.push_back("spec.replicas: " + spec["replicas"].dump());
      }
    } else if (!change.after) {
      if (!named || !step.name.action.starts_with("delete")) lines.push_back("(" + subject + "removed)");
    } else {
      const std::vector<FieldChange> fields = fieldChanges(change.before, change.after);
      for (const FieldChange& field : fields) lines.push_back(subject + describe(field));
      const bool owners = change.before.metadata()["managedFields"] != change.after.metadata()["managedFields"];
      if (fields.empty())
        lines.push_back(subject + (owners ? "(only who owns which field changes)" : "(only its version changes)"));
    }
  }

  /// The server seldom says which field it objects to. What the update leaves out, the server would fill in.
  void describeAttempt(const Step& step, std::vector<std::string>& lines) {
    if (!step.request || step.request->verb != api::Verb::Update) return;
    for (const FieldChange& field : fieldChanges(objects_[step.request->key], step.request->body)) {
      if (!field.after.isNull()) lines.push_back("tried " + describe(field));
    }
  }

  [[nodiscard]] std::string describe(const FieldChange& field) const {
    if (field.path == "metadata.deletionTimestamp" && field.before.isNull()) return "(now Terminating)";
    const std::string before = shownValue(field.before, secrets_);
    const std::string after = shownValue(field.after, secrets_);
    return shown(field.path) + (before == after ? " changes" : fmt::format(": {} → {}", before, after));
  }

  void describe(const Step& step, const Step::StaleRead& read, std::vector<std::string>& lines) const {
    const std::string name = shown(nameOf(read.key));
    if (!read.seen || !read.actual) {
      lines.push_back(fmt::format(
          fmt::runtime(read.seen ? "stale: sees {}, but it is gone" : "stale: misses {}, which exists"), name));
      return;
    }
    const std::vector<FieldChange> fields = fieldChanges(read.seen, read.actual);
    if (fields.empty()) lines.push_back(fmt::format("stale: sees an older resourceVersion of {}", name));
    const bool remade = read.seen.uid() != read.actual.uid();
    if (remade) lines.push_back(fmt::format("stale: sees an earlier {}, since deleted and made again", name));
    const std::string subject = remade || nameOf(read.key) == step.name.object ? "" : name + " ";
    for (const FieldChange& field : fields) {
      if (field.path == "metadata.uid") continue;
      lines.push_back(fmt::format("stale: sees {}{} = {}, but it is {}", subject, shown(field.path),
                                  shownValue(field.before, secrets_), shownValue(field.after, secrets_)));
    }
  }

  /// The last time that the reconcile read the object, if it did.
  [[nodiscard]] std::optional<std::size_t> lastRead(const Pass& pass, const Key& key) const {
    const auto read = std::find_if(pass.reads.rbegin(), pass.reads.rend(), [&](std::size_t index) {
      const auto& request = trace_.steps[index].request;
      return request && covers(*request, key);
    });
    return read == pass.reads.rend() ? std::nullopt : std::optional(*read);
  }

  /// The heart of a race: a write that rests on a read which was true then, and is no longer.
  void addOvertaken(Pass& pass, Line& line) const {
    for (std::size_t index = std::max(pass.start, std::exchange(pass.lastWrite, now_)) + 1; index < now_; ++index) {
      const Step& other = trace_.steps[index];
      for (const Step::Change& change : other.changes) {
        const auto read = lastRead(pass, change.key);
        const bool routine = isBuiltInWork(other) && change.before && change.after;
        if (!read || *read > index || routine) continue;
        line.staleness.push_back(shown(fmt::format("race: {} changed at step {}, after it was read at step {}",
                                                   nameOf(change.key), index + 1, *read + 1)));
      }
    }
  }

  /// Keeps track of the reconcile that the step belongs to.
  void follow(const Step& step, Line& line) {
    if (step.reconciling.empty() || step.type == Type::Timer) return;
    Pass& pass = passes_[{controllerOf(step), step.reconciling}];
    if (step.type == Type::Dequeue) pass = {.start = now_, .began = true};
    if (!pass.began) return;
    line.reconcile = pass.start;
    pass.last = now_;
    if (step.type == Type::Read) pass.reads.push_back(now_);
    if (step.type == Type::Write) addOvertaken(pass, line);
    if (endsInFailure(step)) {
      pass.reasons.push_back(fmt::format("it failed at step {}", now_ + 1));
    } else if (step.ending.starts_with("requeue")) {
      pass.reasons.push_back(fmt::format("it asked for a requeue at step {}", now_ + 1));
    }
  }

  std::string deliver(const Step& step, const Step::Delivery& delivery) {
    const std::string object = nameOf(delivery.object);
    const auto changed = changedAt_.find(delivery.object);
    const bool starting = step.type == Type::Process || changed == changedAt_.end();
    const std::string when = changed == changedAt_.end() ? "" : fmt::format(" at step {}", changed->second + 1);
    const std::string what = delivery.event == "update" ? "changed" : "was " + delivery.event + "d";
    for (const std::string& key : delivery.queued) {
      std::vector<std::string>& reasons = passes_[{delivery.controller, key}].reasons;
      if (step.type == Type::Process) reasons.clear();
      std::erase_if(reasons, [&](const std::string& reason) { return reason.starts_with(object + " "); });
      addOnce(reasons, starting ? "it has just started" : fmt::format("{} {}{}", object, what, when));
    }
    const std::pair heard(delivery.controller, delivery.object);
    heardAt_[heard] = now_;
    if (!delivery.queued.empty()) {
      dropped_.erase(heard);
      return fmt::format("the {} of {} queues {} for {}", delivery.event, object, listed(delivery.queued),
                         delivery.controller);
    }
    const std::string text = fmt::format("{} ignores the {} of {}{}: a predicate or mapping drops the event",
                                         delivery.controller, delivery.event, object, when);
    const bool ownWrite = !starting && controllerOf(trace_.steps[changed->second]) == delivery.controller;
    if (!ownWrite) dropped_[heard] = {now_, text};
    return text;
  }

  [[nodiscard]] std::string needs() const {
    std::size_t edits = 0;
    std::size_t faults = 0;
    std::vector<std::string> kinds;
    for (const Step& step : trace_.steps) {
      edits += step.type == Type::Edit ? 1 : 0;
      faults += step.faults;
      const std::string& fault = step.name.fault;
      if (!fault.empty()) addOnce(kinds, fault == "refused" ? "failed call" : fault);
      if (!std::all_of(step.name.lagging.begin(), step.name.lagging.end(), isServer)) addOnce(kinds, "cache lag");
    }
    return fmt::format("{} and {}{}", counted(edits, "edit"), counted(faults, "fault"),
                       faults == 0 || kinds.empty() ? "" : " (" + printable(joined(kinds, ", ")) + ")");
  }

  [[nodiscard]] std::vector<std::string> epilogue() const {
    std::vector<std::string> notes;
    std::map<std::string, std::size_t> lastStart;
    for (const auto& [item, pass] : passes_) {
      if (!pass.began) continue;
      lastStart[item.first] = std::max(lastStart[item.first], pass.start);
      const Step& last = trace_.steps[pass.last];
      // One in the loop stands right above these notes.
      if (endsInFailure(last) && pass.last < trace_.loopStart) {
        notes.push_back(fmt::format("The last reconcile of {} by {}, at step {}, ends in the {}", item.second,
                                    item.first, pass.last + 1, last.ending));
      } else if (last.ending == "done") {
        addUnwatched(item, pass, notes);
      }
    }
    for (const auto& [heard, dropped] : dropped_) {
      if (dropped.step >= lastStart[heard.first]) notes.push_back(dropped.text + ".");
    }
    for (std::string& note : notes) note = shown(note);
    return notes;
  }

  /// What the last reconcile read and others changed afterwards, with no event for the controller.
  void addUnwatched(const Item& item, const Pass& pass, std::vector<std::string>& notes) const {
    if (!pass.reasons.empty()) return;
    for (const auto& [key, changedAt] : changedAt_) {
      const auto heard = heardAt_.find({item.first, key});
      if (controllerOf(trace_.steps[changedAt]) == item.first) continue;
      if (heard != heardAt_.end() && heard->second >= changedAt) continue;
      if (const auto read = lastRead(pass, key); !read || *read > changedAt) continue;
      notes.push_back(fmt::format("{} changed at step {}, after {} last read it, and no watch reports that.",
                                  nameOf(key), changedAt + 1, item.first));
    }
  }

  const Trace& trace_;
  const Secrets& secrets_;
  std::size_t now_ = 0;
  std::map<Item, Pass> passes_;
  std::map<Key, Object> objects_;
  std::map<Key, std::size_t> changedAt_;
  /// Both by controller and object.
  std::map<std::pair<std::string, Key>, std::size_t> heardAt_;
  std::map<std::pair<std::string, Key>, Dropped> dropped_;
};

}  // namespace

Story tell(const Trace& trace, const Secrets& secrets) { return Teller(trace, secrets).tell(); }

std::vector<std::string> tellClues(const Cause& cause, const Secrets& secrets) {
  std::vector<std::string> lines;
  for (const cel::Clue& clue : cause.clues) {
    const std::string expression = shownText(squeezed(clue.expression), secrets);
    const std::string told = clue.value.isNull() ? "null" : shownValue(clue.value, secrets);
    addOnce(lines, clue.error.empty()
                       ? fmt::format("{}  {}{}", expression, expression.ends_with(" become") ? "" : "is  ", told)
                       : fmt::format("{}  fails:  {}", expression, shownText(clue.error, secrets)));
  }
  return lines;
}

std::string shownText(std::string_view text, const Secrets& secrets) {
  return printable(readable(Json(secrets.hide(text))).asString());
}

std::string nameOf(const Key& key) {
  return (key.store.empty() || key.store == api::mainStore ? "" : key.store + ":") + key.text();
}

// Built-in actors have no place in the scenario.
bool isBuiltInWork(const Step& step) { return step.type == Type::Work && step.where.file.empty(); }

bool endsInFailure(const Step& step) { return step.ending.starts_with("error") || step.ending.starts_with("panic"); }

}  // namespace settle::report
