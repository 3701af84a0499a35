description: The write of the new size to the znode fails, and the StatefulSet is scaled down anyway.
source: https://github.com/anvil-verifier/anvil/pull/217
objects:
  - crd.yaml
  - {apiVersion: anvil.dev/v1, kind: ZookeeperCluster, metadata: {name: zk}, spec: {replicas: 2}}
stores:
  zookeeper: {kinds: [Znode], identicalWrites: changeVersion}
controllers:
  - use: zookeeper
    with: {allowExistingParent: true}
start: settled
edits:
  anyOf:
    - {patch: ZookeeperCluster/zk, merge: {spec: {replicas: 1}}}
properties:
  - name: znode-matches-downscale
    description: A server that is shut down reads the znode to see whether it must leave the membership.
    forEach: StatefulSet
    transition: >-
      self.spec.replicas >= oldSelf.spec.replicas ||
      objects('Znode').exists(z, z.?data.orValue('') == 'CLUSTER_SIZE=' + string(self.spec.replicas))
  - name: statefulset-follows-spec
    forEach: ZookeeperCluster
    eventuallyAlways: object('StatefulSet', self.metadata.name).spec.replicas == self.spec.replicas
expect: {violates: [znode-matches-downscale]}
variants:
  no-api-errors:
    description: Crashes alone do no harm.
    set: {faults.apiErrors: 0}
    expect: holds
  fixed:
    description: Pull request 217, which updates the StatefulSet only after the znode.
    set:
      "controllers[0].with": {checkZnodeError: true, checkZnodeVersion: true}
    expect: holds
