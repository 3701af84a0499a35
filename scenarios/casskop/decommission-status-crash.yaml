description: A crash after the StatefulSet shrinks leaves the phase Ongoing, which needs the pod that is gone.
source: https://github.com/Orange-OpenSource/casskop/issues/370
kinds: [CassandraCluster.db.orange.com]
objects:
  - {kind: CassandraCluster, metadata: {name: rack}, spec: {nodesPerRack: 2}}
  - {kind: CassandraNode, metadata: {name: rack-1}, spec: {decommission: false}, status: {mode: NORMAL}}
stores:
  ring: {kinds: [CassandraNode]}
controllers: [{use: casskop}]
actors:
  - {name: node-leaves, forEach: CassandraNode, when: self.spec.decommission, patch: self, merge: {status: {mode: DECOMMISSIONED}}}
start: settled
edits:
  inOrder:
    - {patch: CassandraCluster/rack, merge: {spec: {nodesPerRack: 1}}}
faults: {apiErrors: 0}      # a refused status write does the same harm as the reported crash
properties:
  - name: claim-is-deleted
    forEach: CassandraCluster
    eventuallyAlways: objects('PersistentVolumeClaim').size() == self.spec.nodesPerRack
expect: {violates: [claim-is-deleted, reconciles-succeed]}
variants:
  no-crash:
    set: {faults.crashes: 0}
    expect: holds
  fixed:
    description: Saves the phase before the StatefulSet changes.
    set: {"controllers[0].with.savePhaseFirst": true, faults.apiErrors: any}
    expect: holds
