description: Scaling needs a znode that only a later step makes, so a cluster that is scaled before then is stuck.
source: https://github.com/pravega/zookeeper-operator/issues/569
objects:
  - crd.yaml
  - {apiVersion: zookeeper.pravega.io/v1beta1, kind: ZookeeperCluster, metadata: {name: zk}, spec: {replicas: 1}}
stores:
  zookeeper: {kinds: [Znode]}
controllers:
  - use: pravega
    with: {allChildren: false}
edits:
  anyOf:
    - {patch: ZookeeperCluster/zk, merge: {spec: {replicas: 2}}}
properties:
  - name: statefulset-follows-spec
    forEach: ZookeeperCluster
    eventuallyAlways: object('StatefulSet', self.metadata.name).spec.replicas == self.spec.replicas
  - name: znode-has-its-parent
    always: "!exists('Znode', '/zookeeper-operator/zk') || exists('Znode', '/zookeeper-operator')"
expect: {violates: [statefulset-follows-spec, reconciles-succeed]}
variants:
  no-faults:
    description: Scaling before the pods are ready is enough, as in issue 453.
    set: {faults: {crashes: 0, apiErrors: 0, cacheLag: 0}, "controllers[0].with.allChildren": true}
  crash:
    description: The report's path. With a user who scales only once the operator is at the znodes, it takes a crash.
    set:
      faults: {apiErrors: 0, cacheLag: 0}
      "edits.anyOf[0].when": &begun exists('Znode', '/zookeeper-operator')
      "controllers[0].with.allowExistingZnodes": true
  no-crash:
    description: Without the crash, that user is safe.
    set:
      faults: {crashes: 0, apiErrors: 0, cacheLag: 0}
      "edits.anyOf[0].when": *begun
      "controllers[0].with.allowExistingZnodes": true
    expect: holds
  parent-exists:
    description: With no edit, a status step that is cut short fails on its parent znode for ever, as in issue 216.
    set: {edits.budget: 0}
    expect: {violates: [reconciles-succeed]}
  create-missing-znode:
    description: The report's fix. It fails where the parent exists, and so does the status step after it.
    set: {"controllers[0].with.createMissingZnode": true}
  fixed:
    description: Also passes over a znode that exists.
    set: {"controllers[0].with": {createMissingZnode: true, allowExistingZnodes: true}}
    expect: holds
