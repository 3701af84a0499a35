description: A new pod label reaches the Service's selector, but the StatefulSet refuses it, so the Service selects nothing.
source: https://github.com/druid-io/druid-operator/issues/318
kinds: [Druid.druid.apache.org]
objects:
  - {kind: Druid, metadata: {name: broker}, spec: {replicas: 1}}
controllers: [{use: druid}]
start: settled
edits:
  inOrder:
    - {patch: Druid/broker, merge: {spec: {podLabels: {team: data}}}}
properties:
  - name: service-selects-its-pods
    forEach: Pod
    always: object('Service', 'broker').spec.selector.all(key, value, self.metadata.labels[?key] == optional.of(value))
expect: {violates: [service-selects-its-pods, reconciles-succeed]}
variants:
  no-new-label:
    set: {"edits.inOrder[0].merge.spec": {replicas: 2}}
    expect: holds
  fixed:
    description: Keeps the user's labels out of both selectors.
    set: {"controllers[0].with.fixedSelectors": true}
    expect: holds
  proposed-fix:
    description: Recreates the StatefulSet. The Service moves first, and the orphaned pod keeps its old labels.
    set: {"controllers[0].with.recreate": true}
    expect: {violates: [service-selects-its-pods]}
