description: A ReplicaSet that is deleted and made again waits for a pod that was expected for the old one.
source: https://github.com/kubernetes/kubernetes/issues/69376
objects:
  - &set
    kind: ReplicaSet
    metadata: {name: web}
    spec:
      selector: {matchLabels: {app: web}}
      template: {metadata: {labels: {app: web}}, spec: {containers: [{name: main, image: web}]}}
controllers: [{use: replicaset-expectations}]
kubernetes: {disable: [replicaset, scheduler, kubelet]}
edits:
  inOrder: [{delete: ReplicaSet/web}, {create: *set}]
properties:
  - name: gets-its-pod
    forEach: ReplicaSet
    eventuallyAlways: objects('Pod').exists_one(p, p.metadata.ownerReferences[0].uid == self.metadata.uid)
expect: {violates: [gets-its-pod]}
variants:
  another-name:
    set: {"edits.inOrder[1].create.metadata.name": other}
    expect: holds
  published-fix:
    description: Erases expectations on the delete event. A sync that has already read the old set records them again.
    set: {"controllers[0].with.forgetOnDelete": true}
  fixed:
    description: Also keeps expectations by uid.
    set: {"controllers[0].with": {forgetOnDelete: true, expectByUid: true}}
    expect: holds
