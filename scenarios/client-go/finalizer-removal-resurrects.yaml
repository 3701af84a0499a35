description: Removing a finalizer by apply, a second time from a stale copy, creates the deleted object again.
source: https://github.com/kubernetes/client-go/issues/1346
kinds: [Widget]
objects:
  - {kind: Widget, metadata: {name: a}}
controllers: [{use: apply-finalizer}]
start: settled
edits:
  inOrder: [{delete: Widget/a}]
properties:
  - {name: deleted-object-stays-deleted, forEach: Widget, verbs: [create], transition: request.actor == 'user'}
expect: {violates: [deleted-object-stays-deleted]}
variants:
  no-lag:
    set: {faults.cacheLag: 0}
    expect: holds
  fixed:
    description: The apply carries the uid, so the server refuses to create.
    set: {"controllers[0].with.applyUid": true}
    expect: holds
