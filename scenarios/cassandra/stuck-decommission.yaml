description: A scale-down that is taken back half-way leaves a node decommissioned.
source: https://github.com/instaclustr/cassandra-operator/issues/410
objects:
  - crd.yaml
  - apiVersion: cassandraoperator.instaclustr.com/v1alpha1
    kind: CassandraDataCenter
    metadata: {name: dc}
    spec: {nodes: 3}
stores:
  ring: {kinds: [CassandraNode]}
controllers:
  - use: cassandra
    with: {recoverDecommissioned: false}
start: settled
edits:
  budget: 2
  anyOf:
    - {patch: CassandraDataCenter/dc, merge: {spec: {nodes: 2}}}
    - {patch: CassandraDataCenter/dc, merge: {spec: {nodes: 3}}}
properties:
  - name: no-node-stays-decommissioned
    forEach: CassandraDataCenter
    eventuallyAlways: >-
      objects('Pod').size() == self.spec.nodes &&
      objects('Pod').all(p, object('CassandraNode', p.metadata.name).status.mode == 'NORMAL')
  - name: no-live-disk-deleted
    forEach: PersistentVolumeClaim
    verbs: [delete]
    transition: >-
      objects('CassandraNode').exists(n, n.spec.disk == oldSelf.metadata.uid && n.status.mode == 'DECOMMISSIONED')
expect: {violates: [no-node-stays-decommissioned]}
variants:
  fixed:
    description: Deletes the claim, then the pod, each with a precondition from a live read.
    set: {"controllers[0].with.recoverDecommissioned": true}
    expect: holds
  delete-pod:
    description: The fix that the report proposes. The pod restarts on the same disk, for ever.
    set: {"controllers[0].with": {recoverDecommissioned: true, recovery: pod}}
    expect: {violates: [no-node-stays-decommissioned, settles]}
  delete-by-name:
    description: Deletes claim and pod without preconditions, and so can hit the healthy replacement.
    set: {"controllers[0].with": {recoverDecommissioned: true, recovery: by-name}}
    expect: {violates: [no-live-disk-deleted, no-node-stays-decommissioned, deletes-finish]}
  no-requeue:
    description: The recovery alone. Nothing wakes the operator when a decommission ends.
    set: {"controllers[0].with": {recoverDecommissioned: true, requeueWhileScaling: false}}
    expect: {violates: [no-node-stays-decommissioned, no-lost-wakeup]}
