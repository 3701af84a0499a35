description: A replica that has lost the lease, and knows it, goes on writing the webhook configuration.
source: https://github.com/kyverno/kyverno/issues/5984
kinds: [Policy.kyverno.io]
objects:
  - {kind: Policy, metadata: {name: require-labels}, spec: {resource: pods}}
controllers: [{use: kyverno, replicas: 2}]
start: settled
edits:
  inOrder:
    - {patch: Policy/require-labels, merge: {spec: {resource: services}}}
faults: {leaseLosses: 1}
properties:
  - name: only-the-leader-writes
    forEach: ValidatingWebhookConfiguration
    verbs: [create, update]
    transition: request.leading
  - name: webhook-follows-policy
    forEach: Policy
    eventuallyAlways: object('ValidatingWebhookConfiguration', 'kyverno').webhooks[0].rules[0].resources == [self.spec.resource]
expect: {violates: [only-the-leader-writes]}
variants:
  lease-is-kept:
    set: {faults.leaseLosses: 0}
    expect: holds
  fixed:
    description: The controllers end with the term.
    set: {"controllers[0].with.stopWithTerm": true}
    expect: holds
