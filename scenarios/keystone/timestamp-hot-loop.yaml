description: Each pass stamps the Ready condition, and that write starts the next pass.
source: https://github.com/openstack-k8s-operators/keystone-operator/pull/452
kinds: [KeystoneAPI.keystone.openstack.org]
objects:
  - {kind: KeystoneAPI, metadata: {name: keystone}}
controllers: [{use: keystone}]
properties:
  - {name: becomes-ready, forEach: KeystoneAPI, eventuallyAlways: "condition(self, 'Ready').status == 'True'"}
expect: {violates: [settles]}
variants:
  status-unwatched:
    description: The report blames no fault, but the event that the status write causes.
    set: {"controllers[0].with.watchStatus": false}
    expect: holds
  fixed:
    description: An unchanged condition keeps its time.
    set: {"controllers[0].with.keepTransitionTime": true}
    expect: holds
