description: A pod that is scaled away goes before any pass sees it terminating, and its claim stays.
source: https://github.com/instaclustr/cassandra-operator/issues/398
kinds: [CassandraDataCenter.cassandraoperator.instaclustr.com]
objects:
  - {kind: CassandraDataCenter, metadata: {name: dc}, spec: {nodes: 2}}
controllers: [{use: cassandra-volumes}]
start: settled
edits:
  inOrder:
    - {patch: CassandraDataCenter/dc, merge: {spec: {nodes: 1}}}
properties:
  - name: no-claim-is-left-over
    forEach: CassandraDataCenter
    eventuallyAlways: objects('PersistentVolumeClaim').size() == self.spec.nodes
  - name: live-pod-keeps-its-finalizer
    forEach: Pod
    transition: has(oldSelf.metadata.deletionTimestamp) || self.metadata.?finalizers == oldSelf.metadata.?finalizers
expect: {violates: [no-claim-is-left-over]}
variants:
  scale-up:
    set: {"objects[0].spec.nodes": 1, "edits.inOrder[0].merge.spec.nodes": 2}
    expect: holds
  fixed:
    description: A finalizer on each pod, with both of its follow-ups.
    set: {"controllers[0].with": {podFinalizer: true, releaseOnDelete: true, checkPodUid: true}}
    expect: holds
  published-fix-then-delete:
    description: The finalizer alone. Nothing releases the pods of a deleted datacenter.
    set: {"controllers[0].with.podFinalizer": true, faults.cacheLag: 0, edits.inOrder: [{delete: CassandraDataCenter/dc}]}
    expect: {violates: [deletes-finish]}
  fixed-then-delete:
    set:
      "controllers[0].with": {podFinalizer: true, releaseOnDelete: true, checkPodUid: true}
      "objects[0].spec.nodes": 1
      kubernetes.disable: [scheduler, kubelet]      # a stale datacenter brings its pod back many times over
      edits.inOrder: [{delete: CassandraDataCenter/dc}]
    expect: holds
  published-fix-then-scale-up:
    description: The finalizer alone. A stale copy of the old pod costs the new one its claim.
    set:
      "controllers[0].with.podFinalizer": true
      "edits.inOrder[1]": &back {patch: CassandraDataCenter/dc, merge: {spec: {nodes: 2}}}
    expect: {violates: [deletes-finish]}
  fixed-then-scale-up:
    set: {"controllers[0].with": {podFinalizer: true, releaseOnDelete: true, checkPodUid: true}, "edits.inOrder[1]": *back}
    expect: holds
