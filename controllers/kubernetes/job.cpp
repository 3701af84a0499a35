// Follows pkg/controller/job/job_controller.go and pkg/controller/ttlafterfinished.
//
// A pod that has ended is counted exactly once, in three writes: its uid goes into the status, its finalizer is
// removed, and the uid becomes a number.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "controllers/kubernetes/controllers.hpp"
#include "controllers/kubernetes/workloads.hpp"

namespace settle::kubernetes {
namespace {

constexpr std::string_view trackingFinalizer = "batch.kubernetes.io/job-tracking";
constexpr std::string_view indexKey = "batch.kubernetes.io/job-completion-index";
constexpr std::array notModelled{"podFailurePolicy", "successPolicy", "backoffLimitPerIndex"};

Object jobFields(const Object& job) { return pick(job, {"metadata.uid", "spec", "status"}); }

bool isTracked(const Object& pod) { return pod.hasFinalizer(trackingFinalizer); }

Object trackedPod(const Object& pod) {
  return isTracked(pod) ? pick(pod, {"metadata.ownerReferences", "metadata.finalizers"}) : Object();
}

bool isFinished(const Object& job) { return job.conditionIsTrue("Complete") || job.conditionIsTrue("Failed"); }

std::int64_t indexOf(const Object& pod) { return numberIn(pod.label(indexKey), -1); }

/// From "1,3-5".
std::set<std::int64_t> parseIndexes(std::string_view text, std::int64_t limit) {
  std::set<std::int64_t> indexes;
  while (!text.empty()) {
    const std::string_view range = text.substr(0, text.find(','));
    text.remove_prefix(std::min(text.size(), range.size() + 1));
    const std::int64_t last = std::min(limit - 1, numberIn(range.substr(range.find('-') + 1), -1));
    for (std::int64_t index = numberIn(range.substr(0, range.find('-')), 0); index <= last; ++index) {
      indexes.insert(index);
    }
  }
  return indexes;
}

std::string formatIndexes(const std::set<std::int64_t>& indexes) {
  std::string text;
  for (const std::int64_t index : indexes) {
    const bool continues = indexes.contains(index - 1);
    if (continues && indexes.contains(index + 1)) continue;
    if (!text.empty()) text += continues && indexes.contains(index - 2) ? '-' : ',';
    text += std::to_string(index);
  }
  return text;
}

class JobSync {
 public:
  JobSync(Cluster& cluster, const Object& job, std::vector<Object> pods)
      : cluster_(cluster), job_(job), spec_(job["spec"]), pods_(std::move(pods)) {
    std::copy_if(pods_.begin(), pods_.end(), std::back_inserter(active_), isActive);
    terminating_ = std::count_if(pods_.begin(), pods_.end(),
                                 [](const Object& pod) { return pod.terminating() && !hasEnded(pod); });
  }

  void run() {
    if (cluster_.writeStatus("update the status", job_, status())) return;
    bool counting = false;
    for (const Object& pod : pods_) {
      if (!isTracked(pod) || (pod["phase"] != "Succeeded" && !hasFailed(pod))) continue;
      cluster_.removeFinalizer("the Job has counted it", pod, trackingFinalizer);
      counting = true;
    }
    if (counting || job_.terminating()) return;
    if (job_.conditionIsTrue("FailureTarget")) {
      for (const Object& pod : active_) cluster_.remove("the Job has failed", pod);
    } else if (!job_.conditionIsTrue("SuccessCriteriaMet")) {
      managePods();
    }
  }

 private:
  [[nodiscard]] bool indexed() const { return spec_["completionMode"] == "Indexed"; }
  [[nodiscard]] bool suspended() const { return spec_["suspend"].asBool(); }
  [[nodiscard]] bool waitsForEnd() const { return spec_["podReplacementPolicy"] == "Failed"; }
  [[nodiscard]] bool hasFailed(const Object& pod) const {
    return pod["phase"] == "Failed" || (pod.terminating() && pod["phase"] != "Succeeded" && !waitsForEnd());
  }

  /// Moves one outcome along in `status`, and returns how many pods have had it.
  std::int64_t count(Json& status, std::string_view outcome, const std::function<bool(const Object&)>& has) const {
    const Json& noted = job_.at("status.uncountedTerminatedPods")[outcome];
    std::int64_t counted = job_["status"][outcome].asInt() + std::ssize(noted.items());
    Json uncounted;
    for (const Object& pod : pods_) {
      if (!isTracked(pod)) continue;
      const bool known = contains(noted, pod.uid());
      const bool countsAsFailed = contains(job_.at("status.uncountedTerminatedPods.failed"), pod.uid());
      if (known || (has(pod) && !countsAsFailed)) uncounted.push(pod.uid());
      counted -= known ? 1 : 0;
    }
    status.set(outcome, unlessZero(counted)).edit("uncountedTerminatedPods").set(outcome, uncounted);
    return counted + std::ssize(uncounted.items());
  }

  Json status() {
    Json status = Json::object({{"active", unlessZero(std::ssize(active_))},
                                {"ready", std::count_if(active_.begin(), active_.end(), isReady)},
                                {"terminating", terminating_}});
    const std::int64_t failed = count(status, "failed", [&](const Object& pod) { return hasFailed(pod); });
    if (indexed()) {
      done_ = parseIndexes(job_.at("status.completedIndexes").asString(), spec_["completions"].asInt());
      for (const Object& pod : pods_) {
        const bool valid = indexOf(pod) >= 0 && indexOf(pod) < spec_["completions"].asInt();
        if (pod["phase"] == "Succeeded" && isTracked(pod) && valid) done_.insert(indexOf(pod));
      }
      succeeded_ = std::ssize(done_);
      status.set("succeeded", unlessZero(succeeded_)).set("completedIndexes", formatIndexes(done_));
    } else {
      succeeded_ = count(status, "succeeded", [](const Object& pod) { return pod["phase"] == "Succeeded"; });
    }
    Json conditions = job_.at("status.conditions");
    const bool resumes = !suspended() && job_.conditionIsTrue("Suspended");
    if (!suspended() && (resumes || job_.at("status.startTime").isNull())) status.set("startTime", cluster_.now(job_));
    if (resumes) cluster_.setCondition(job_, conditions, {"Suspended", "False", "JobResumed", "Job resumed"});
    if (auto ending = outcome(failed)) {
      cluster_.setCondition(job_, conditions, *ending);
      if (active_.empty() && terminating_ == 0 && std::none_of(pods_.begin(), pods_.end(), isTracked)) {
        ending->type = ending->type == "FailureTarget" ? "Failed" : "Complete";
        cluster_.setCondition(job_, conditions, *ending);
        if (ending->type == "Complete") status.set("completionTime", cluster_.now(job_));
      }
    } else if (suspended()) {
      cluster_.setCondition(job_, conditions, {"Suspended", "True", "JobSuspended", "Job suspended"});
    }
    return status.set("conditions", conditions);
  }

  std::optional<Condition> outcome(std::int64_t failed) {
    for (const char* type : {"SuccessCriteriaMet", "FailureTarget"}) {
      const Json& known = job_.condition(type);
      if (job_.conditionIsTrue(type)) {
        return Condition{type, "True", known["reason"].asString(), known["message"].asString()};
      }
    }
    if (failed > spec_["backoffLimit"].asInt(6)) {
      return Condition{"FailureTarget", "True", "BackoffLimitExceeded", "Job has reached the specified backoff limit"};
    }
    const Json& deadline = spec_["activeDeadlineSeconds"];
    if (cluster_.live() && deadline.isInt() && !suspended() && !job_.conditionIsTrue("Suspended") &&
        cluster_.delayIsOver(job_.at("status.startTime"), deadline.asInt())) {
      return Condition{"FailureTarget", "True", "DeadlineExceeded", "Job was active longer than specified deadline"};
    }
    if (succeeded_ < spec_["completions"].asInt(1) || !active_.empty()) return std::nullopt;
    return Condition{"SuccessCriteriaMet", "True", "CompletionsReached", "Reached expected number of succeeded pods"};
  }

  void managePods() {
    std::int64_t wanted = spec_["parallelism"].asInt(1);
    if (suspended()) {
      wanted = 0;
    } else if (spec_["completions"].isInt()) {
      wanted = std::clamp<std::int64_t>(spec_["completions"].asInt() - succeeded_, 0, wanted);
    } else if (succeeded_ > 0) {
      wanted = std::ssize(active_);
    }
    const std::int64_t excess = std::ssize(active_) - wanted;
    if (excess <= 0) {
      createPods(-excess - (waitsForEnd() ? terminating_ : 0));
      return;
    }
    for (const Object& pod : firstToGo(cluster_, active_, excess)) {
      // The finalizer goes first, so that the pod does not count as failed.
      if (isTracked(pod)) {
        cluster_.removeFinalizer("the Job no longer needs it", pod, trackingFinalizer);
      } else {
        cluster_.remove("the Job no longer needs it", pod);
      }
    }
  }

  void createPods(std::int64_t missing) {
    std::set<std::int64_t> taken = done_;
    for (const Object& pod : pods_) {
      if (isActive(pod) || (waitsForEnd() && !hasEnded(pod))) taken.insert(indexOf(pod));
    }
    std::int64_t index = 0;
    for (std::int64_t made = 1; made <= std::min(missing, cluster_.live() ? burstLimit : 1); ++made, ++index) {
      Object pod = podFrom(spec_["template"], job_);
      pod.addFinalizer(trackingFinalizer);
      if (indexed()) {
        while (taken.contains(index)) ++index;
        if (index >= spec_["completions"].asInt()) return;
        const std::string name = fmt::format("{}-{}", job_.name(), index);
        pod.setLabel(indexKey, std::to_string(index)).setAnnotation(indexKey, std::to_string(index));
        pod.setAt("metadata.generateName", name + "-").setAt("spec.hostname", name);
      }
      cluster_.create(fmt::format("create pod {} of {}", std::ssize(active_) + made, job_.name()), pod);
    }
  }

  Cluster& cluster_;
  const Object& job_;
  const Json& spec_;
  std::vector<Object> pods_;
  std::vector<Object> active_;
  std::set<std::int64_t> done_;
  std::int64_t terminating_ = 0;
  std::int64_t succeeded_ = 0;
};

/// A search ends with an error. A live run has other objects to look after, so it says so in the Job's status.
bool refuse(Cluster& cluster, const Object& job) {
  for (const char* field : notModelled) {
    if (job["spec"][field].isNull()) continue;
    const std::string cause = fmt::format("{}: spec.{} is not modelled", cluster.keyOf(job).text(), field);
    if (!cluster.live()) throw InputError({}, cause);
    Json conditions = job.at("status.conditions");
    cluster.setCondition(job, conditions, {"NotModelled", "True", "NotModelled", cause});
    cluster.writeStatus("refuse the Job", job, Json::object({{"conditions", conditions}}));
    return true;
  }
  return false;
}

void expire(Cluster& cluster, const Object& job) {
  const Json& seconds = job.at("spec.ttlSecondsAfterFinished");
  const Json& since = job.condition(job.conditionIsTrue("Complete") ? "Complete" : "Failed")["lastTransitionTime"];
  if (seconds.isInt() && !job.terminating() && cluster.delayIsOver(since, seconds.asInt())) {
    cluster.remove("its time to live is over", job, Json::object({{"propagationPolicy", "Foreground"}}));
  }
}

}  // namespace

void syncJobs(Cluster& cluster) {
  for (const Object& pod : cluster.list("Pod", trackedPod)) {
    const Object& job = cluster.find("Job", jobFields, pod.ns(), pod.controllerRef()["name"].asString());
    if (!job || !pod.controlledBy(job) || isFinished(job)) {
      cluster.removeFinalizer("no Job counts it", pod, trackingFinalizer);
    }
  }
  const Objects jobs = cluster.list("Job", jobFields);
  if (jobs.empty()) return;
  const Dependents dependents(podSummaries(cluster));
  for (const Object& job : jobs) {
    const Json& manager = job.at("spec.managedBy");
    if (isFinished(job)) {
      expire(cluster, job);
    } else if ((manager.isNull() || manager == "kubernetes.io/job-controller") && !refuse(cluster, job)) {
      if (auto pods = dependents.claim(cluster, job)) JobSync(cluster, job, std::move(*pods)).run();
    }
  }
}

}  // namespace settle::kubernetes
