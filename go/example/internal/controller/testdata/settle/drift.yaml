description: What a user deletes by mistake comes back.
objects:
  - {kind: Database, metadata: {name: orders}, spec: {size: 1}}
stores:
  cloud: {kinds: [Volume]}
controllers:
  - go: database
start: settled
edits:
  inOrder:
    - delete: ConfigMap/orders
    - delete: Secret/orders
variants:
  missing-watch:
    set: {"controllers[0].with.missingWatch": true}
    expect: {violates: [no-lost-wakeup]}
