description: A Database is deleted, and another of the same name takes its place.
objects:
  - &orders {kind: Database, metadata: {name: orders}, spec: {size: 1}}
stores:
  cloud: {kinds: [Volume]}
controllers:
  - go: database
actors:
  - {name: finish-deleting, forEach: Volume, when: self.deleting, delete: self}
edits:
  inOrder:
    - delete: Database/orders
    - create: *orders
properties:
  - name: no-volume-leaks
    forEach: Volume
    eventuallyAlways: objects('Database').exists(d, d.metadata.uid == self.owner)
  - name: volume-is-its-own
    forEach: Database
    always: >-
      !has(self.status) || has(self.metadata.deletionTimestamp) ||
      objects('Volume').exists(v, v.metadata.name == self.status.volume && v.owner == self.metadata.uid)
variants:
  finalizer-order:
    set: {"controllers[0].with.finalizerOrder": true}
    expect: {violates: [no-volume-leaks]}
  delete-recreate:
    set: {"controllers[0].with.deleteRecreate": true}
    expect: {violates: [volume-is-its-own, reconciles-succeed]}
