description: A change that arrives between two leaders is consumed by a standby, and winning the lease does not bring it back.
source: https://github.com/linkerd/linkerd2/pull/12021
kinds: [ExternalWorkload.workload.linkerd.io]
objects:
  - {kind: ExternalWorkload, metadata: {name: vm, labels: {app: web}}, spec: {ip: 192.0.2.1}}
  - {kind: EndpointSlice, metadata: {name: web}, addressType: IPv4, endpoints: [{addresses: [192.0.2.1], conditions: {ready: true}}]}
controllers: [{use: linkerd, replicas: 2}]
start: settled
edits:
  inOrder:
    - {patch: ExternalWorkload/vm, merge: {spec: {ip: 192.0.2.2}}}
properties:
  - name: slice-follows-workload
    forEach: ExternalWorkload
    eventuallyAlways: object('EndpointSlice', 'web').endpoints[0].addresses == [self.spec.ip]
expect: {violates: [slice-follows-workload, no-lost-wakeup]}
variants:
  leader-stays:
    set: {faults.crashes: 0}
    expect: holds
  fixed:
    description: Handles events only while leading, so a new leader revisits everything.
    set: {"controllers[0].with.handleOnlyWhileLeading": true, faults.leaseLosses: 1}
    expect: holds
