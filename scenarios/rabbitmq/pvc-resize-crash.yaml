description: A crash between deleting the StatefulSet and enlarging its claim leaves the claim small for ever.
source: https://github.com/rabbitmq/cluster-operator/issues/782
kinds: [RabbitmqCluster.rabbitmq.com]
objects:
  - kind: StorageClass
    metadata: {name: disks, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}
    provisioner: disks.example.com
    allowVolumeExpansion: true
  - {kind: RabbitmqCluster, metadata: {name: mq}, spec: {storage: 10Gi}}
controllers: [{use: rabbitmq-volumes}]
start: settled
edits:
  inOrder:
    - {patch: RabbitmqCluster/mq, merge: {spec: {storage: 15Gi}}}
faults: {apiErrors: 0}      # a refused write does the same harm as the reported crash
properties:
  - name: claim-gets-its-size
    forEach: RabbitmqCluster
    eventuallyAlways: object('PersistentVolumeClaim', 'data-mq-0').spec.resources.requests.storage == self.spec.storage
expect: {violates: [claim-gets-its-size]}
variants:
  no-crash:
    set: {faults.crashes: 0}
    expect: holds
  fixed:
    description: Reads the claim live, whether or not the StatefulSet exists.
    set: {"controllers[0].with.compareClaims": true, faults.apiErrors: any}
    expect: holds
