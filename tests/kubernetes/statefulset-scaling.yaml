description: A StatefulSet makes claims before pods, scales in order, and follows its retention policy.
objects:
  - kind: StatefulSet
    metadata: {name: db}
    spec:
      replicas: 2
      serviceName: db
      selector: {matchLabels: {app: db}}
      template: {metadata: {labels: {app: db}}, spec: {containers: [{name: main, image: "db:1"}]}}
      volumeClaimTemplates:
        - {metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
edits:
  budget: 2
  anyOf:
    - {patch: StatefulSet/db, merge: {spec: {replicas: 1}}}
    - {patch: StatefulSet/db, merge: {spec: {replicas: 3}}}
properties:
  - name: claim-comes-first
    forEach: Pod
    verbs: [create]
    transition: exists('PersistentVolumeClaim', 'data-' + self.metadata.name)
  - name: waits-for-earlier-pods
    forEach: Pod
    verbs: [create]
    transition: >-
      objects('Pod').all(p, p.metadata.name >= self.metadata.name || (has(p.status.podIP) && !has(p.metadata.deletionTimestamp)))
  - name: one-pod-terminates-at-a-time
    always: objects('Pod').filter(p, has(p.metadata.deletionTimestamp)).size() <= 1
  - name: claims-stay
    forEach: PersistentVolumeClaim
    verbs: [delete]
    transition: "false"
  - name: status-catches-up
    forEach: StatefulSet
    eventuallyAlways: >-
      objects('Pod').size() == self.spec.replicas && self.status.readyReplicas == self.spec.replicas &&
      self.status.observedGeneration == self.metadata.generation
  - name: no-claim-is-left-over
    eventuallyAlways: objects('PersistentVolumeClaim').size() == objects('Pod').size()
expect: {violates: [no-claim-is-left-over]}
variants:
  parallel:
    set: {"objects[0].spec.podManagementPolicy": Parallel}
    expect: {violates: [waits-for-earlier-pods, one-pod-terminates-at-a-time, no-claim-is-left-over]}
  claims-go-with-their-pods:
    set: {"objects[0].spec.persistentVolumeClaimRetentionPolicy": {whenScaled: Delete}, start: settled, edits.budget: 1}
    expect: {violates: [claims-stay]}
  full-detail:
    set: {kubernetes.fullDetail: true}
