description: After an upgrade changes the selector, each event about the terminating StatefulSet updates and deletes it again.
source: https://github.com/prometheus-operator/prometheus-operator/issues/4519
kinds: [Prometheus.monitoring.coreos.com]
objects:
  - {kind: Prometheus, metadata: {name: main}, spec: {replicas: 1, operatorVersion: old}}
controllers: [{use: prometheus}]
start: settled
edits:
  inOrder:
    - {name: upgrade the operator, patch: Prometheus/main, merge: {spec: {operatorVersion: new}}}
properties:
  # A delete follows only an update of the present version, so the operator has seen what it deletes.
  - name: terminating-set-is-left-alone
    forEach: StatefulSet
    verbs: [delete, attempt]
    transition: request.actor != 'prometheus' || request.verb != 'delete' || !has(oldSelf.metadata.deletionTimestamp)
  - name: pod-follows-spec
    forEach: Prometheus
    eventuallyAlways: object('Pod', 'main-0').metadata.labels.version == self.spec.operatorVersion
expect: {violates: [terminating-set-is-left-alone]}
variants:
  same-selector:
    set: {edits.inOrder: [{patch: Prometheus/main, merge: {spec: {retention: 30d}}}]}
    expect: holds
  fixed:
    description: Ends the pass when the StatefulSet is terminating.
    set: {"controllers[0].with.skipTerminating": true}
    expect: holds
