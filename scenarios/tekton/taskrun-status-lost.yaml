description: The write that records a TaskRun's name fails, so the next pass starts the task again.
source: https://github.com/tektoncd/pipeline/issues/2558
kinds: [PipelineRun.tekton.dev, TaskRun.tekton.dev]
objects:
  - {kind: PipelineRun, metadata: {name: ci}, spec: {tasks: [build]}}
controllers: [{use: tekton}]
faults:      # a crash or a lagging cache does the same harm
  crashes: 0
  cacheLag: 0
  apiErrors: {limit: 1, kinds: [PipelineRun]}
properties:
  - name: one-taskrun-per-task
    forEach: TaskRun
    always: objects('TaskRun').exists_one(t, t.metadata.labels == self.metadata.labels)
  - {name: task-starts, forEach: PipelineRun, eventuallyAlways: "exists('TaskRun', self.status.taskRuns.build)"}
expect: {violates: [one-taskrun-per-task]}
variants:
  no-error:
    set: {faults.apiErrors: 0}
    expect: holds
  published-fix:
    description: Restores the status from the cached TaskRuns, which is enough while the cache is fresh.
    set: {"controllers[0].with.restoreStatus": true, faults: {crashes: any}, faults.apiErrors: null}
    expect: holds
  published-fix-with-lag:
    description: The cache does not yet hold the first TaskRun.
    set: {"controllers[0].with.restoreStatus": true, faults.cacheLag: {kinds: [TaskRun], limit: any}}
  fixed:
    description: Names each TaskRun after its run and task.
    set: {"controllers[0].with": {restoreStatus: true, stableNames: true}, faults: null}
    expect: holds
