description: A rolling update keeps the pods available, and Recreate never runs two templates at once.
objects:
  - kind: Deployment
    metadata: {name: web}
    spec:
      replicas: 2
      selector: {matchLabels: {app: web}}
      template: {metadata: {labels: {app: web}}, spec: {containers: [{name: main, image: old}]}}
start: settled
edits:
  anyOf:
    - {patch: Deployment/web, merge: {spec: {template: {spec: {containers: [{name: main, image: new}]}}}}}
properties:
  - name: stays-available
    forEach: Pod
    verbs: [delete]
    transition: >-
      has(oldSelf.metadata.deletionTimestamp) ||
      objects('Pod').filter(p, p.status.phase == 'Running' && !has(p.metadata.deletionTimestamp)).size() >= 2
  - name: one-template-at-a-time
    always: objects('Pod').all(a, objects('Pod').all(b, a.spec.containers == b.spec.containers))
  - name: completes
    forEach: Deployment
    eventuallyAlways: >-
      objects('Pod').size() == self.spec.replicas && self.status.availableReplicas == self.spec.replicas &&
      objects('Pod').all(p, p.spec.containers[0].image == self.spec.template.spec.containers[0].image) &&
      condition(self, 'Progressing').reason == 'NewReplicaSetAvailable' && objects('ReplicaSet').size() == 1
expect: {violates: [one-template-at-a-time]}
variants:
  recreate:
    set: {"objects[0].spec.strategy": {type: Recreate}}
    expect: {violates: [stays-available]}
  scaled-half-way:
    set: {"edits.anyOf[1]": {patch: Deployment/web, merge: {spec: {replicas: 1}}}}
    expect: {violates: [stays-available, one-template-at-a-time]}
  with-history:
    set: {kubernetes.details: [revision-history]}
    expect: {violates: [one-template-at-a-time, completes]}
