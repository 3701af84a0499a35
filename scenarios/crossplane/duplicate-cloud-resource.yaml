description: A pass that reads the object from before its external name was saved creates a second cloud resource.
source: https://github.com/crossplane/crossplane-runtime/pull/283
kinds: [Instance.ec2.crossplane.io]
objects:
  - {kind: Instance, metadata: {name: vm}}
stores:
  cloud: {kinds: [CloudInstance]}
controllers: [{use: crossplane-create}]
actors:
  - {name: index, forEach: CloudInstance, patch: self, merge: {indexed: true}}
faults: {crashes: 0, apiErrors: 0}      # each of these loses the name too
properties:
  - {name: one-cloud-resource, always: "objects('CloudInstance').size() <= 1"}
  - {name: is-created, reachable: "has(object('Instance', 'vm').metadata.annotations.`external-name`)"}
expect: {violates: [one-cloud-resource]}
variants:
  no-lag:
    set: {faults.cacheLag: 0}
    expect: holds
  slow-cloud:
    description: The report's other cause. The cloud does not yet show what it has made.
    set: {faults.cacheLag: 0, "controllers[0].with.eventualLookup": true}
  fixed:
    description: Marks the object before the create. A mark without an outcome waits for a person.
    set: {"controllers[0].with.markPending": true, faults: {crashes: any, apiErrors: any}}
    expect: holds
  published-fix-slow-cloud:
    description: The cloud takes longer than the grace period to show the resource.
    set: {"controllers[0].with": {markPending: true, eventualLookup: true}}
