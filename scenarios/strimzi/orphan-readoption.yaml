description: A pod that an orphaning delete has freed is adopted again, and then collected with its owner.
source: https://github.com/strimzi/strimzi-kafka-operator/pull/6542
kinds: [StrimziPodSet.core.strimzi.io]
objects:
  - {kind: StrimziPodSet, metadata: {name: kafka}, spec: {pods: [kafka-0]}}
controllers: [{use: strimzi}]
start: settled
edits:
  inOrder: [{delete: StrimziPodSet/kafka, propagation: Orphan}]
past:
  orphaned: {initial: false, on: StrimziPodSet, next: "past.orphaned || 'orphan' in self.metadata.?finalizers.orValue([])"}
properties:
  - {name: orphans-survive, forEach: Pod, verbs: [delete], transition: "!past.orphaned"}
expect: {violates: [orphans-survive]}
variants:
  no-orphaning:
    set: {"edits.inOrder[0].propagation": Background}
    expect: holds
  published-fix:
    description: Skips a terminating set, but may have read it before the delete.
    set: {"controllers[0].with.skipTerminating": true}
  fixed:
    description: Reads the set live before adopting, as Kubernetes' own controllers do.
    set: {"controllers[0].with": {skipTerminating: true, confirmOwner: true}}
    expect: holds
