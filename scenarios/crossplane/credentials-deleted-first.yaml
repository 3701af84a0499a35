description: Deleting a namespace takes the credentials away from the resource that needs them to finish its own deletion.
source: https://github.com/crossplane/crossplane/issues/7801
kinds: [Bucket.s3.crossplane.io, ProviderConfig.aws.crossplane.io]
objects:
  - {kind: Secret, metadata: {name: credentials, namespace: team}}
  - {kind: ProviderConfig, metadata: {name: aws, namespace: team}, spec: {secretName: credentials}}
  - {kind: Bucket, metadata: {name: logs, namespace: team}, spec: {providerConfig: aws}}
stores:
  cloud: {kinds: [CloudBucket]}
controllers: [{use: crossplane-credentials}]
start: settled
edits:
  inOrder: [{delete: Namespace/team}]
properties:
  - name: cloud-bucket-goes-too
    eventuallyAlways: objects('CloudBucket').size() == objects('Bucket').filter(b, !has(b.metadata.deletionTimestamp)).size()
expect: {violates: [cloud-bucket-goes-too, deletes-finish, reconciles-succeed]}
variants:
  bucket-first:
    description: The user waits for the Bucket to go before deleting its namespace.
    set:
      edits.inOrder: [{delete: Bucket/team/logs}, {delete: Namespace/team, when: "objects('Bucket').size() == 0"}]
    expect: holds
  fixed:
    description: A finalizer holds the Secret until its users are gone.
    set: {"controllers[0].with.protectSecret": true}
    expect: holds
  fixed-early-delete:
    description: The Bucket may go at any moment, so its finalizer must come before the cloud's bucket.
    set:
      "controllers[0].with.protectSecret": true
      start: immediately
      edits.inOrder: [{delete: Bucket/team/logs}]
    expect: holds
