description: A pod is replaced while its claim is terminating. The claim goes, and nothing makes it again.
source: https://github.com/kubernetes/kubernetes/issues/74374
objects:
  - kind: StatefulSet
    metadata: {name: db}
    spec:
      selector: {matchLabels: {app: db}}
      template: {metadata: {labels: {app: db}}, spec: {containers: [{name: main, image: db}]}}
controllers: [{use: statefulset-claims}]
kubernetes: {disable: [statefulset], fullDetail: true}      # in full, the scheduler says why a pod waits
start: settled
edits:
  inOrder: [{delete: PersistentVolumeClaim/data-db-0}]
actors:      # as an edit, the user could stop before this, and the claim would rightly stay Terminating
  - name: user-deletes-the-pod
    forEach: Pod
    when: has(self.spec.nodeName) && objects('PersistentVolumeClaim').exists(c, has(c.metadata.deletionTimestamp))
    delete: self
properties:
  - name: pod-runs-with-a-claim
    eventuallyAlways: object('Pod', 'db-0').status.phase == 'Running' && exists('PersistentVolumeClaim', 'data-db-0')
expect: {violates: [pod-runs-with-a-claim]}
variants:
  claim-is-kept:
    set: {edits.inOrder: [{delete: Pod/db-0}]}
    expect: holds
  check-terminating:
    description: Makes no pod while the claim is terminating, which a lagging cache does not show.
    set: {"controllers[0].with.failIfTerminating": true}
  published-fix:
    description: Makes the claims of Pending pods too. If the cache of claims lags, nothing wakes it once that catches up.
    set: {"controllers[0].with": {failIfTerminating: true, claimsForPendingPods: true}}
    expect: {violates: [pod-runs-with-a-claim, no-lost-wakeup]}
  fixed:
    description: Also watches claims.
    set: {"controllers[0].with": {failIfTerminating: true, claimsForPendingPods: true, watchClaims: true}}
    expect: holds
