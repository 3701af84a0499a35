description: After an affinity that no node meets, the corrected spec waits for a rollout that only it could end.
source: https://github.com/k8ssandra/cass-operator/issues/334
kinds: [CassandraDatacenter.cassandra.datastax.com]
objects:
  - {kind: CassandraDatacenter, metadata: {name: dc}, spec: {size: 1}}
controllers: [{use: cass-operator}]
kubernetes:
  fits: self.spec.?nodeSelector.zone.orValue('east') == 'east'
start: settled
edits:
  inOrder:
    - {patch: CassandraDatacenter/dc, merge: {spec: {nodeAffinityLabels: {zone: nowhere}}}}
    - {patch: CassandraDatacenter/dc, merge: {spec: {nodeAffinityLabels: null}}}
properties:
  - name: corrected-spec-is-applied
    forEach: CassandraDatacenter
    eventuallyAlways: >-
      has(self.spec.nodeAffinityLabels) ||
      !has(object('StatefulSet', 'dc').spec.template.spec.nodeSelector) &&
      object('StatefulSet', 'dc').status.readyReplicas == self.spec.size
expect: {violates: [corrected-spec-is-applied]}
variants:
  affinity-that-fits:
    set: {"edits.inOrder[0].merge.spec.nodeAffinityLabels.zone": east}
    expect: holds
  fixed:
    description: Does not wait for a rollout whose first pod cannot be scheduled.
    set: {"controllers[0].with.bypassFailedRollout": true}
    expect: holds
