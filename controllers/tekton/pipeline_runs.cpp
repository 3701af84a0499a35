// How tektoncd/pipeline starts the tasks of a PipelineRun.
#include "model/runtime/builder.hpp"
#include "model/runtime/helpers.hpp"
#include "model/runtime/registry.hpp"

namespace settle::tekton {
namespace {

Result reconcile(Client& client, const ObjectName& key, const Json& with) {
  auto [run, err] = client.get("PipelineRun", key);
  if (err) return ignoreNotFound(err);
  Json started = run.at("status.taskRuns");
  if (with["restoreStatus"].asBool()) {
    for (const Object& taskRun : client.list("TaskRun", key.ns, "run=" + key.name).value) {
      if (!started.contains(taskRun.label("task"))) started.set(taskRun.label("task"), taskRun.name());
    }
  }
  for (const Json& task : run.at("spec.tasks").items()) {
    if (started.contains(task.asString())) continue;
    const std::string name = key.name + "-" + task.asString();
    Object taskRun =
        with["stableNames"].asBool() ? childOf(run, "TaskRun", name) : generatedChildOf(run, "TaskRun", name + "-");
    taskRun.setLabel("run", key.name).setLabel("task", task.asString());
    if (Error failure = ignoreAlreadyExists(client.create(taskRun))) return failure;
    started.set(task.asString(), taskRun.name());
  }
  if (started == run.at("status.taskRuns")) return {};
  run.setAt("status.taskRuns", started);
  return client.updateStatus(std::as_const(run));
}

}  // namespace

void registerIn(Registry& registry) {
  registry.add({"tekton",
                "tektoncd/pipeline: starts a TaskRun for each task that the status does not name",
                {{"restoreStatus", false, "First add the cached TaskRuns to the status"},
                 {"stableNames", false, "Name a TaskRun after its run and task"}},
                [](const Json& with) {
                  return Builder("tekton").forKind("PipelineRun").owns("TaskRun").complete(reconcile, with);
                }});
}

}  // namespace settle::tekton
