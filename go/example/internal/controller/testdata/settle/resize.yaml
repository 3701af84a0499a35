description: A Database gets one volume, which grows with it.
objects:
  - {kind: Database, metadata: {name: orders}, spec: {}}
stores:
  cloud: {kinds: [Volume]}
controllers:
  - go: database
edits:
  anyOf:
    - {patch: Database/orders, merge: {spec: {size: 2}}}
properties:
  - name: one-volume
    always: objects('Volume').size() <= 1
  - name: volume-has-the-size
    forEach: Database
    eventuallyAlways: object('Volume', self.status.volume).size == self.spec.size
variants:
  crash-between-writes:
    set: {"controllers[0].with.crashBetweenWrites": true, faults: {apiErrors: 0, cacheLag: 0}}
    expect: {violates: [volume-has-the-size]}
  stale-cache:
    set: {"controllers[0].with.staleCache": true, faults: {apiErrors: 0, crashes: 0}}
    expect: {violates: [one-volume]}
