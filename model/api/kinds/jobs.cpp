// The batch group.
// https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/apis/batch/v1/defaults.go
// https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/apis/batch/validation/validation.go
// https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/registry/batch/job/strategy.go
#include <re2/re2.h>

#include "model/api/kinds/table.hpp"

namespace settle::api {
namespace {

constexpr std::string_view jobTypes = R"(
ExitCodes { containerName *string; operator always required In|NotIn; values []int set always required; }
ConditionPattern { type Qualified always required; status always True|False|Unknown =True; }
FailureRule {
  action always required Count|FailIndex|FailJob|Ignore; onExitCodes *ExitCodes; onPodConditions []ConditionPattern;
}
FailurePolicy { rules []FailureRule always; }
SuccessRule { succeededIndexes *string; succeededCount *Count; }
SuccessPolicy { rules []SuccessRule always required; }
JobSpec {
  parallelism,completions,backoffLimit,backoffLimitPerIndex,maxFailedIndexes,ttlSecondsAfterFinished *Count;
  activeDeadlineSeconds *long 0..; podFailurePolicy *FailurePolicy; successPolicy *SuccessPolicy;
  selector *LabelSelector; manualSelector,suspend *bool; template PodTemplate; managedBy *string;
  completionMode *string NonIndexed|Indexed; podReplacementPolicy *string Failed|TerminatingOrFailed;
}
PodUid = string;
UncountedPods { succeeded,failed []PodUid set; }
JobStatus {
  conditions []ProbedCondition merge=type; startTime,completionTime *time; active,succeeded,failed Count;
  terminating,ready *Count; completedIndexes; failedIndexes *string; uncountedTerminatedPods *UncountedPods;
}
Job { ...Object; spec JobSpec; status JobStatus; }

JobTemplate { metadata ObjectMeta; spec JobSpec; }
CronJobSpec {
  schedule always required; timeZone *string; startingDeadlineSeconds *long 0..; jobTemplate JobTemplate;
  concurrencyPolicy Allow|Forbid|Replace =Allow; suspend *bool =false;
  successfulJobsHistoryLimit *Count =3; failedJobsHistoryLimit *Count =1;
}
CronJobStatus { active []ObjectReference; lastScheduleTime,lastSuccessfulTime *time; }
CronJob { ...Object; spec CronJobSpec; status CronJobStatus; }
)";

constexpr std::string_view uidLabel = "batch.kubernetes.io/controller-uid";
constexpr std::size_t cronJobNameLimit = 52;

Json generatedLabels(const Object& job) {
  return Json::object({{"job-name", job.name()},
                       {"batch.kubernetes.io/job-name", job.name()},
                       {"controller-uid", job.uid()},
                       {std::string(uidLabel), job.uid()}});
}

void checkJobSpec(const Place& spec) {
  const Json& value = spec.value();
  const bool indexed = value["completionMode"] == "Indexed";
  spec["completions"].requiredIf(indexed && !value.contains("completions"), "when completion mode is Indexed");
  for (const char* field : {"backoffLimitPerIndex", "maxFailedIndexes", "successPolicy"}) {
    spec[field].invalidIf(!indexed && value.contains(field), "requires indexed completion mode");
  }
  spec["backoffLimitPerIndex"].requiredIf(value.contains("maxFailedIndexes") &&
                                          !value.contains("backoffLimitPerIndex"));
  const Place restart = spec["template.spec.restartPolicy"];
  restart.requiredIf(restart.text() == "Always", R"(valid values: "OnFailure", "Never")");
  if (value.contains("podFailurePolicy")) {
    restart.invalidIf(restart.text() == "OnFailure", "only \"Never\" is supported when podFailurePolicy is specified");
    if (value.contains("podReplacementPolicy")) spec["podReplacementPolicy"].isOneOf({"Failed"});
  }
  checkMounts(spec["template.spec"], nullptr);
}

void completeJob(Json& job) {
  const Json spec = job["spec"];
  if (!spec.contains("parallelism")) setDefault(job, "spec.completions", 1);
  setDefault(job, "spec.parallelism", 1);
  setDefault(job, "spec.backoffLimit",
             spec.contains("backoffLimitPerIndex") ? std::numeric_limits<std::int32_t>::max() : 6);
  setDefault(job, "spec.completionMode", "NonIndexed");
  setDefault(job, "spec.suspend", false);
  setDefault(job, "spec.manualSelector", false);
  setDefault(job, "spec.podReplacementPolicy", spec.contains("podFailurePolicy") ? "Failed" : "TerminatingOrFailed");
  if (const Json& labels = spec.at("template.metadata.labels"); !labels.isNull())
    setDefault(job, "metadata.labels", labels);
}

void generateSelector(const Context& context, Object& job, const Object& old) {
  if (old || job.at("spec.manualSelector").asBool()) return;
  const Json generated = generatedLabels(job);
  Json& labels = job.editAt("spec.template.metadata.labels");
  for (const auto& [key, value] : generated.members()) {
    if (!labels.contains(key)) labels.set(key, value);
  }
  // Where the job's labels were defaulted from the template's, the two are one map in Go.
  if (context.request.body.at("metadata.labels").empty())
    job.setAt("metadata.labels", job.at("spec.template.metadata.labels"));
  if (!job.at("spec.selector.matchLabels").contains(uidLabel)) {
    job.editAt("spec.selector.matchLabels").set(uidLabel, generated[uidLabel]);
  }
}

void checkJobSpecChange(const Place& job) {
  const Place spec = job["spec"];
  const Place completions = spec["completions"];
  if (spec.value()["completionMode"] != "Indexed") {
    completions.isImmutable();
  } else if (completions.changed()) {
    completions.invalidIf(completions.value() != spec.value()["parallelism"],
                          "can only be modified in tandem with parallelism");
  }
  const Place pods = spec["template"];
  if (!spec.old()["suspend"].asBool() || !job.old().at("status.startTime").isNull()) {
    pods.isImmutable();
    return;
  }
  pods.invalidIf(pods.changedBesides({"metadata.labels", "metadata.annotations", "spec.nodeSelector",
                                      "spec.tolerations", "spec.schedulingGates", "spec.affinity"}) ||
                     pods["spec.affinity.podAffinity"].changed() || pods["spec.affinity.podAntiAffinity"].changed(),
                 "field is immutable");
}

void checkJobConditions(const Place& conditions, const Object& job, const Object& old) {
  const auto holds = [&](const char* type) { return job.conditionIsTrue(type); };
  for (const char* type : {"Failed", "Complete", "FailureTarget", "SuccessCriteriaMet"}) {
    conditions.invalidIf(old.conditionIsTrue(type) && !holds(type),
                         std::string("cannot disable the condition ") + type);
  }
  conditions.invalidIf(
      (holds("Complete") || holds("SuccessCriteriaMet")) && (holds("Failed") || holds("FailureTarget")),
      "cannot both succeed and fail");
  conditions.invalidIf(holds("Failed") && !holds("FailureTarget"), "cannot set Failed=True without FailureTarget=True");
  conditions.invalidIf(holds("Complete") && !holds("SuccessCriteriaMet"),
                       "cannot set Complete=True without SuccessCriteriaMet=True");
}

void checkJobStatus(const Place& place) {
  const Object job = place.value();
  const Object old = place.old();
  const Json& spec = job["spec"];
  const Place status = place["status"];
  const bool complete = job.conditionIsTrue("Complete");
  const Place completed = status["completionTime"];
  completed.invalidIf(completed.present() && !complete, "cannot be set without the condition Complete=True");
  completed.requiredIf(complete && !completed.present(), "is required for Complete jobs");
  if (completed.present() && !completed.old().isNull()) completed.isImmutable();
  checkJobConditions(status["conditions"], job, old);
  const Place started = status["startTime"];
  const bool suspended = spec["suspend"].asBool();
  if (complete || job.conditionIsTrue("Failed")) {
    for (const char* field : {"active", "terminating"})
      status[field].invalidIf(status[field].number() > 0, "must be 0 for a finished job");
    started.requiredIf(!started.present() && !(suspended && spec["completions"] == 0),
                       "is required for a finished job");
    status["uncountedTerminatedPods"].invalidIf(!status.value()["uncountedTerminatedPods"].empty(),
                                                "must be empty for a finished job");
  }
  const bool resuming = old.conditionIsTrue("Suspended") && job.condition("Suspended")["status"] == "False";
  started.requiredIf(!started.old().isNull() && started.changed() && !suspended && !resuming,
                     "cannot change in a running job");
  const bool indexed = spec["completionMode"] == "Indexed";
  status["completedIndexes"].invalidIf(!indexed && status["completedIndexes"].present(), "needs an indexed job");
  status["ready"].invalidIf(status["ready"].number() > status["active"].number(),
                            "cannot be more than the active pods");
  const auto checkGrows = [](const Place& count) {
    count.invalidIf(count.number() < count.old().asInt(), "cannot decrease");
  };
  checkGrows(status["failed"]);
  if (!indexed || spec["completions"] != spec["parallelism"]) checkGrows(status["succeeded"]);
}

void checkJob(const Place& job) {
  const Place spec = job["spec"];
  if (!job.old().isNull() && job["status"].changed()) checkJobStatus(job);
  if (!spec.changed()) return;
  spec["selector"].requiredIf(!spec["selector"].present());
  checkSelectsTemplate(spec);
  if (const std::int64_t count = spec["completions"].number();
      spec.value()["completionMode"] == "Indexed" && count > 0) {
    // The last pod's host name.
    job["metadata.name"].conforms(dnsLabelFault, job["metadata.name"].text() + "-" + std::to_string(count - 1));
  }
  if (!spec.value()["manualSelector"].asBool()) {
    const Json generated = generatedLabels(job.value());
    for (const auto& [key, value] : generated.members()) {
      const Place label = spec["template.metadata.labels"].entry(key);
      label.invalidIf(label.value() != value, "must be " + value.dump());
    }
    for (const auto& [key, value] : spec.value().at("selector.matchLabels").members()) {
      spec["selector"].invalidIf(generated[key] != value, "`selector` not auto-generated");
    }
  }
  if (!job.old().isNull()) checkJobSpecChange(job);
}

void checkCronJob(const Place& cronJob) {
  static const RE2 schedule(
      R"(@(yearly|annually|monthly|weekly|daily|midnight|hourly|every \S+)|\s*([*?\w/,-]+\s+){4}[*?\w/,-]+\s*)");
  const Place text = cronJob["spec.schedule"];
  text.invalidIf(!text.text().empty() && !RE2::FullMatch(text.text(), schedule), "is not a cron schedule");
  const Place selector = cronJob["spec.jobTemplate.spec.selector"];
  selector.invalidIf(selector.present(), "`selector` will be auto-generated");
  const Place name = cronJob["metadata.name"];
  name.invalidIf(name.text().size() > cronJobNameLimit, "must be no more than 52 characters");
}

}  // namespace

Table jobTable() {
  return {jobTypes,
          {
              {"FailureRule", [](const Place& rule) { rule.hasOneOf({"onExitCodes", "onPodConditions"}); }},
              {"PodUid", [](const Place& uid) { uid.invalidIf(uid.text().empty(), "must not be empty"); }},
              {"JobSpec", checkJobSpec},
              {"Job", checkJob, completeJob},
              {"CronJob", checkCronJob},
          },
          {
              {.apiVersion = "batch/v1",
               .kind = "Job",
               .plural = "jobs",
               .categories = "all",
               .subresources = "status",
               .selectable = "status.successful=status.succeeded",
               .strategy = {.generation = {"spec"},
                            .immutable = {"spec.selector", "spec.completionMode", "spec.podFailurePolicy",
                                          "spec.backoffLimitPerIndex", "spec.managedBy", "spec.successPolicy"},
                            .orphansByDefault = true,
                            .prepare = generateSelector}},
              {.apiVersion = "batch/v1",
               .kind = "CronJob",
               .plural = "cronjobs",
               .shortNames = "cj",
               .categories = "all",
               .subresources = "status",
               .strategy = {.generation = {"spec"}}},
          }};
}

}  // namespace settle::api
