description: A write to the znode that was sent before a crash lands after the restarted controller's own.
source: https://github.com/anvil-verifier/anvil/pull/217
objects:
  - crd.yaml
  - {apiVersion: anvil.dev/v1, kind: ZookeeperCluster, metadata: {name: zk}, spec: {replicas: 3}}
stores:
  zookeeper: {kinds: [Znode], identicalWrites: changeVersion}
controllers:
  - use: zookeeper
    with: {allowExistingParent: true, checkZnodeError: true}
start: settled
edits:
  inOrder:
    - {patch: ZookeeperCluster/zk, merge: {spec: {replicas: 2}}}
    - {patch: ZookeeperCluster/zk, merge: {spec: {replicas: 1}}}
faults:
  lateWrites: {limit: 1, stores: [zookeeper]}
properties:
  - name: znode-matches-downscale
    description: A server that is shut down reads the znode to see whether it must leave the membership.
    forEach: StatefulSet
    transition: >-
      self.spec.replicas >= oldSelf.spec.replicas ||
      object('Znode', '/zookeeper-operator/zk').data == 'CLUSTER_SIZE=' + string(self.spec.replicas)
  - name: statefulset-follows-spec
    forEach: ZookeeperCluster
    eventuallyAlways: object('StatefulSet', self.metadata.name).spec.replicas == self.spec.replicas
expect: {violates: [znode-matches-downscale]}
variants:
  no-late-writes:
    description: With calls that end when their sender does, there is no bug.
    set: {faults.lateWrites: 0}
    expect: holds
  version-check:
    description: Pull request 217, which writes the znode only at the version that it read.
    set: {"controllers[0].with.checkZnodeVersion": true}
    expect: holds
  late-statefulset-update:
    description: The same, where the update of the StatefulSet may be the late write. It lands on the znode's next size.
    set: {"controllers[0].with.checkZnodeVersion": true, "faults.lateWrites.stores": [zookeeper, main]}
  fixed:
    description: Also changes the StatefulSet's version before the znode, so that neither late write is accepted.
    set:
      "controllers[0].with": {checkZnodeVersion: true, fenceStatefulSet: true}
      faults.lateWrites.stores: [zookeeper, main]
    expect: holds
