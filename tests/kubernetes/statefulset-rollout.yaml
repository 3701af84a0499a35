description: A rolling update goes from the highest ordinal down to the partition, and a pod that never starts stops it.
objects:
  - kind: StatefulSet
    metadata: {name: db}
    spec:
      replicas: 2
      selector: {matchLabels: {app: db}}
      template: {metadata: {labels: {app: db}}, spec: {containers: [{name: main, image: old}]}}
start: settled
edits:
  inOrder:
    - {patch: StatefulSet/db, merge: {spec: {template: {spec: {containers: [{name: main, image: new}]}}}}}
kubernetes:
  ready: self.spec.containers[0].image != 'bad'
properties:
  - name: highest-first
    always: "!exists('Pod', 'db-0') || object('Pod', 'db-0').spec.containers[0].image == 'old' ||
      object('Pod', 'db-1').spec.containers[0].image == 'new'"
  - name: all-pods-follow
    forEach: StatefulSet
    eventuallyAlways: >-
      objects('Pod').map(p, p.spec.containers[0].image) == [0, 1].map(i, self.spec.template.spec.containers[0].image) &&
      self.status.currentRevision == self.status.updateRevision && objects('ControllerRevision').size() == 1
variants:
  partition:
    description: A pod below the partition comes back with the old template.
    set:
      "edits.inOrder[0].merge.spec.updateStrategy": {rollingUpdate: {partition: 1}}
      "edits.inOrder[1]": {delete: Pod/db-0}
      "properties[0].always": "!exists('Pod', 'db-0') || object('Pod', 'db-0').spec.containers[0].image == 'old'"
    expect: {violates: [all-pods-follow]}
  stuck:
    description: Going back to the old template does not replace the pod that never became Ready.
    set:
      "edits.inOrder[0].merge.spec.template.spec.containers[0].image": bad
      "edits.inOrder[1]": {patch: StatefulSet/db, merge: {spec: {template: {spec: {containers: [{name: main, image: old}]}}}}}
    expect: {violates: [all-pods-follow]}
  on-delete:
    set: {"objects[0].spec.updateStrategy": {type: OnDelete}}
    expect: {violates: [all-pods-follow]}
  restarts:
    description: Templates that differ only in a copied resourceVersion have the same hash, and are still told apart.
    set:
      edits:
        inOrder:
          - &restart
            patch: StatefulSet/db
            merge: {spec: {template: {metadata: {annotations: {at: "${object('StatefulSet', 'db').metadata.resourceVersion}"}}}}}
          - {<<: *restart, name: restart again}
      "properties[2]":
        name: all-pods-restart
        forEach: Pod
        eventuallyAlways: self.metadata.?annotations == object('StatefulSet', 'db').spec.template.metadata.?annotations
