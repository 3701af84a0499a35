description: Two Databases in one namespace leave each other alone.
objects:
  - {kind: Database, metadata: {name: orders}, spec: {size: 1}}
  - {kind: Database, metadata: {name: users}, spec: {size: 2}}
stores:
  cloud: {kinds: [Volume]}
controllers:
  - go: database
variants:
  fighting:
    set: {"controllers[0].with.fighting": true}
    expect: {violates: [settles]}
