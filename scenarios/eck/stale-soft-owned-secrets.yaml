description: After a restart on a lagging API server, the operator collects the Secret of a cluster that was made again.
source: https://github.com/elastic/cloud-on-k8s/issues/5249
kinds: [Elasticsearch.elasticsearch.k8s.elastic.co]
objects:
  - &cluster {kind: Elasticsearch, metadata: {name: es}}
controllers: [{use: eck}]
start: settled
edits:
  inOrder: [{delete: Elasticsearch/es}, {create: *cluster}]
faults: {staleRestarts: 1}
properties:
  - name: live-secret-is-kept
    forEach: Secret
    verbs: [delete]
    transition: objects('Elasticsearch').all(es, es.metadata.uid != oldSelf.metadata.annotations.`made-for`)
  - name: secret-follows-cluster
    eventuallyAlways: objects('Secret').size() == objects('Elasticsearch').size()
expect: {violates: [live-secret-is-kept]}
variants:
  no-stale-restart:
    set: {faults.staleRestarts: 0}
    expect: holds
  stale-relist:
    description: The same happens without a restart, when the running operator lists again from such a server.
    set: {faults: {staleRestarts: 0, staleRelists: 1}}
  published-fix:
    description: A uid precondition. The cache of Secrets can catch up first, and then lists the new Secret's uid.
    set: {"controllers[0].with.deleteByUid": true}
  fixed:
    description: Also asks the API server whether the owner is gone.
    set: {"controllers[0].with": {deleteByUid: true, confirmOwnerGone: true}, faults.staleRelists: 1}
    expect: holds
