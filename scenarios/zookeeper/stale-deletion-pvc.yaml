description: After a restart on a lagging API server, the deletion of an earlier cluster is carried out on the new one's claim.
source: https://github.com/pravega/zookeeper-operator/issues/312
kinds: [ZookeeperCluster.zookeeper.pravega.io]
objects:
  - &cluster {kind: ZookeeperCluster, metadata: {name: zk}}
controllers: [{use: zookeeper-volumes}]
start: settled
edits:
  inOrder:
    - {delete: ZookeeperCluster/zk}
    - {create: *cluster, when: "objects('PersistentVolumeClaim').size() == 0"}
faults: {staleRestarts: 1}
properties:
  - name: live-claim-is-kept
    forEach: PersistentVolumeClaim
    verbs: [delete]
    transition: >-
      objects('ZookeeperCluster').all(zk, zk.metadata.uid != oldSelf.metadata.labels.uid || has(zk.metadata.deletionTimestamp))
expect: {violates: [live-claim-is-kept, deletes-finish]}
variants:
  no-stale-restart:
    set: {faults.staleRestarts: 0}
    expect: holds
  published-fix:
    description: Lists claims by the cluster's uid. A view that also holds the old claim still deletes the new one by name.
    set: {"controllers[0].with.listByUid": true}
  fixed:
    description: Also deletes with a uid precondition.
    set: {"controllers[0].with": {listByUid: true, deleteByUid: true}}
    expect: holds
