description: A Job counts each pod once, even one that is deleted, and gives up at its backoff limit.
objects:
  - kind: Job
    metadata: {name: work}
    spec:
      completions: 2
      parallelism: 2
      backoffLimit: 1
      template: {spec: {restartPolicy: Never, containers: [{name: main, image: work}]}}
edits:
  anyOf:
    - {delete: "Pod/${objects('Pod')[0].metadata.name}", when: "objects('Pod').size() > 0"}
properties:
  - name: completes
    forEach: Job
    eventuallyAlways: condition(self, 'Complete').status == 'True' && self.status.succeeded == 2
  - name: ends
    forEach: Job
    eventuallyAlways: >-
      self.status.conditions.exists(c, c.type in ['Complete', 'Failed']) &&
      objects('Pod').all(p, !has(p.metadata.finalizers))
variants:
  indexed:
    set:
      "objects[0].spec.completionMode": Indexed
      "properties[1]": {name: lists-indexes, forEach: Job, eventuallyAlways: "self.status.completedIndexes == '0,1'"}
  failing:
    set: {kubernetes.failed: "true", edits: null}
    expect: {violates: [completes]}
  waits-for-the-end:
    description: A pod that is deleted before it has a node is failed by pod-gc, so the Job replaces it.
    set: {"objects[0].spec.podReplacementPolicy": Failed}
