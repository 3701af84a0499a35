description: A broker whose local volume was on a deleted Node stays Pending.
source: https://github.com/redpanda-data/redpanda-operator/issues/1494
objects:
  - brokers.yaml
  - kind: StorageClass
    metadata: {name: disks}
    provisioner: kubernetes.io/no-provisioner
    volumeBindingMode: WaitForFirstConsumer
  - {kind: Node, metadata: {name: a}}
  - {kind: Node, metadata: {name: b}}
  - kind: PersistentVolume
    metadata: {name: disk-of-a}
    spec: &local
      storageClassName: disks
      accessModes: [ReadWriteOnce]
      capacity: {storage: 20Gi}
      persistentVolumeReclaimPolicy: Delete
      local: {path: /mnt/redpanda}
      nodeAffinity:
        required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [a]}]}]}
    status: {phase: Available}
  - kind: PersistentVolume
    metadata: {name: disk-of-b}
    spec:
      <<: *local
      nodeAffinity:
        required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [b]}]}]}
    status: {phase: Available}
controllers:
  - {use: redpanda-pvc-unbinder, name: pvc-unbinder, enabled: false}
start: settled
edits:
  anyOf:
    - {delete: Node/a}
properties:
  - name: pods-get-scheduled
    eventuallyAlways: >-
      cel.bind(pod, object('Pod', 'rp-0'),
        pod.status.phase == 'Running' && exists('Node', pod.spec.nodeName))
  - name: data-is-retained
    forEach: PersistentVolume
    always: self.status.phase != 'Released' || self.spec.persistentVolumeReclaimPolicy == 'Retain'
expect: {violates: [pods-get-scheduled]}
variants:
  published-unbinder:
    description: >-
      The unbinder as it was. If the scheduler touches the pod between the two deletes, the retry takes the new, good
      claim for the old one.
    set: {"controllers[0].enabled": true}
    expect: {violates: [pods-get-scheduled, deletes-finish]}
  fixed:
    description: The unbinder retains the volume and deletes the claim and the pod, but only where the node is gone.
    set:
      "controllers[0].enabled": true
      "controllers[0].with.onlyLostNodes": true
      "properties[2]":
        name: volume-is-unbound
        reachable: object('PersistentVolume', 'disk-of-a').status.phase == 'Released'
    expect: holds
