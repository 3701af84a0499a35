description: Deleting a claim and then its pod gives a new pod on a new claim. The other order pins the old claim.
objects:
  - kind: StatefulSet
    metadata: {name: db}
    spec: &spec
      replicas: 1
      selector: {matchLabels: {app: db}}
      template: {metadata: {labels: {app: db}}, spec: {containers: [{name: main, image: "db:1"}]}}
      volumeClaimTemplates:
        - {metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
start: settled
edits:
  inOrder:
    - {delete: PersistentVolumeClaim/data-db-0}
    - {delete: Pod/db-0}
properties:
  - name: runs-on-a-claim
    eventuallyAlways: object('Pod', 'db-0').status.phase == 'Running' && exists('PersistentVolumeClaim', 'data-db-0')
  - name: a-running-pod-has-its-claim
    forEach: Pod
    always: self.status.phase != 'Running' || exists('PersistentVolumeClaim', 'data-db-0')
# Users may stop after the first edit, which leaves the claim Terminating under its pod.
expect: {violates: [deletes-finish]}
variants:
  claim-then-pod:
    set:
      "edits.inOrder[1]": null
      actors: [{name: replace, delete: Pod/db-0, when: "objects('PersistentVolumeClaim').exists(c, has(c.metadata.deletionTimestamp))"}]
    expect: holds
  pod-then-claim:
    set: {edits.inOrder: [{delete: Pod/db-0}, {delete: PersistentVolumeClaim/data-db-0}]}
    expect: {violates: [deletes-finish, runs-on-a-claim]}
  orphan-and-adopt:
    set:
      edits.inOrder:
        - {delete: StatefulSet/db, propagation: Orphan}
        - {create: {kind: StatefulSet, metadata: {name: db}, spec: *spec}}
      "properties[1]": {name: the-pod-stays, forEach: Pod, verbs: [delete], transition: "false"}
      "properties[2]": {name: adopts, forEach: StatefulSet, eventuallyAlways: self.status.readyReplicas == 1}
    expect: holds
