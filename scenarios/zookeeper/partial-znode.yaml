description: After a crash between the parent znode and its child, the child is never made.
source: https://github.com/anvil-verifier/anvil/issues/210
objects:
  - crd.yaml
  - {apiVersion: anvil.dev/v1, kind: ZookeeperCluster, metadata: {name: zk}, spec: {replicas: 1}}
stores:
  zookeeper: {kinds: [Znode]}
controllers:
  - use: zookeeper
properties:
  - name: znode-exists
    forEach: ZookeeperCluster
    eventuallyAlways: exists('Znode', '/zookeeper-operator/' + self.metadata.name)
  - name: znode-has-its-parent
    always: objects('Znode').size() == 0 || exists('Znode', '/zookeeper-operator')
expect: {violates: [znode-exists, reconciles-succeed]}
variants:
  crash-alone:
    description: A crash is enough.
    set: {faults: {apiErrors: 0, cacheLag: 0}}
  no-crash-or-error:
    description: Nothing comes between the two creates.
    set: {faults: {crashes: 0, apiErrors: 0}}
    expect: holds
  fixed:
    description: Pull request 217, which goes on to the child if the parent exists.
    set:
      "controllers[0].with": {allowExistingParent: true, checkZnodeError: true, checkZnodeVersion: true}
    expect: holds
