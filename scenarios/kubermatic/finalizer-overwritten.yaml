description: Two controllers patch the list of finalizers without a lock. One erases the other's, whose cleanup is skipped.
source: https://github.com/kubermatic/kubermatic/issues/6759
kinds: [Cluster.kubermatic.k8c.io]
objects:
  - {kind: Cluster, metadata: {name: prod}}
stores:
  cloud: {kinds: [CloudResource]}
controllers:
  - {use: kubermatic, name: tags, process: seed, with: {duty: tags}}
  - {use: kubermatic, name: backups, process: seed, with: {duty: backups}}
edits:
  inOrder: [{delete: Cluster/prod}]
properties:
  - name: finalizer-is-removed-by-its-owner
    forEach: Cluster
    transition: >-
      oldSelf.metadata.?finalizers.orValue([]).all(f,
        f in self.metadata.?finalizers.orValue([]) || f == 'kubermatic.io/' + request.actor)
  - name: nothing-leaks
    eventuallyAlways: exists('Cluster', 'prod') || objects('CloudResource').size() == 0
expect: {violates: [finalizer-is-removed-by-its-owner, nothing-leaks]}
variants:
  one-controller:
    set: {"controllers[1].enabled": false}
    expect: holds
  fixed:
    description: Each patch carries the resourceVersion.
    set: {"controllers[0].with.optimisticLock": true, "controllers[1].with.optimisticLock": true}
    expect: holds
