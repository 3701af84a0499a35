description: A new label or annotation goes into immutable fields of the StatefulSet, so every later update is refused.
source: https://github.com/anvil-verifier/anvil/issues/210
objects:
  - crd.yaml
  - {apiVersion: anvil.dev/v1, kind: ZookeeperCluster, metadata: {name: zk}, spec: {replicas: 1}}
stores:
  zookeeper: {kinds: [Znode]}
controllers:
  - use: zookeeper
    with: {allowExistingParent: true, checkZnodeError: true, checkZnodeVersion: true}
start: settled
edits:
  budget: 2
  anyOf:
    - {patch: ZookeeperCluster/zk, merge: {spec: {labels: {team: storage}}}}
    - {patch: ZookeeperCluster/zk, merge: {spec: {annotations: {contact: storage}}}}
    - {patch: ZookeeperCluster/zk, merge: {spec: {replicas: 2}}}
properties:
  - name: statefulset-follows-spec
    forEach: ZookeeperCluster
    eventuallyAlways: >-
      cel.bind(set, object('StatefulSet', self.metadata.name).spec,
        set.replicas == self.spec.replicas &&
        ['labels', 'annotations'].all(field,
          self.spec[?field].orValue({}).all(key, value, set.template.metadata[?field][?key].orValue('') == value)))
expect: {violates: [statefulset-follows-spec, reconciles-succeed]}
variants:
  labels:
    description: A label goes into the selector and the claim template.
    set: {"edits.anyOf[1]": null}
  annotations:
    description: An annotation goes into the claim template.
    set: {"edits.anyOf[0]": null}
  fixed:
    description: Pull request 282, which leaves those fields as they were made.
    set: {"controllers[0].with.keepImmutableFields": true}
    expect: holds
