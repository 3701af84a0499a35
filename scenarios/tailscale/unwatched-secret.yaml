description: A Tailnet that is created before its Secret never becomes Ready.
source: https://github.com/tailscale/tailscale/issues/20717
kinds: [Tailnet.tailscale.com]
controllers: [{use: tailscale}]
edits:
  inOrder:
    - &tailnet {create: {kind: Tailnet, metadata: {name: corp}, spec: {secretName: oauth}}}
    - &secret {create: {kind: Secret, metadata: {name: oauth}}}
properties:
  - name: becomes-ready
    forEach: Tailnet
    eventuallyAlways: "!exists('Secret', self.spec.secretName) || condition(self, 'Ready').status == 'True'"
expect: {violates: [becomes-ready, no-lost-wakeup]}
variants:
  secret-first:
    description: The Secret is in the operator's cache before the Tailnet is made.
    set: {edits.inOrder: [*secret, *tailnet], faults.cacheLag: 0}
    expect: holds
  fixed:
    description: Watches the Secret.
    set: {"controllers[0].with.watchSecret": true}
    expect: holds
  requeue:
    description: The report's other proposal.
    set: {"controllers[0].with.requeue": true}
    expect: holds
