description: A broker that is decommissioned and scaled away leaves its claim, its volume and its cloud disk behind.
source: https://github.com/redpanda-data/redpanda-operator/issues/1494
objects:
  - crd.yaml
  - brokers.yaml
  - {kind: StorageClass, metadata: {name: disks}, provisioner: disks.example.com, reclaimPolicy: Delete}
  - apiVersion: cluster.redpanda.com/v1alpha2
    kind: StretchCluster
    metadata: {name: redpanda}
    spec: {pools: [{name: rp, replicas: 1}]}
stores:
  redpanda:
    kinds: [Member]
    objects:
      # This one stands for the brokers of the other pools.
      - {kind: Member, metadata: {name: "0"}, pod: other-0, uuid: other, state: Active}
  cloud: {kinds: [Disk]}
# The multicluster operator's wiring.
controllers:
  - {use: redpanda, process: operator}
  - {use: redpanda-pvc-unbinder, name: pvc-unbinder, process: operator}
  - {use: redpanda-decommissioner, name: decommissioner, process: operator, enabled: false}
actors:
  - name: broker-joins
    forEach: Pod
    when: >-
      self.status.phase == 'Running' && !objects('Member').exists(m,
        m.uuid == object('PersistentVolumeClaim', 'datadir-' + self.metadata.name).metadata.uid)
    create:
      kind: Member
      metadata: {name: "${string(objects('Member').size())}"}
      pod: ${self.metadata.name}
      uuid: ${object('PersistentVolumeClaim', 'datadir-' + self.metadata.name).metadata.uid}
      state: Active
  - name: broker-drains
    forEach: Member
    when: self.state == 'Draining'
    patch: self
    merge: {state: Removed}
  - name: disk-is-made
    forEach: PersistentVolume
    when: self.status.phase == 'Bound' && !exists('Disk', self.metadata.name)
    create: {kind: Disk, metadata: {name: "${self.metadata.name}"}}
  # Only the provisioner deletes volumes here, and it deletes the disk too.
  - name: disk-is-reclaimed
    forEach: Disk
    when: "!exists('PersistentVolume', self.metadata.name)"
    delete: self
start: settled
edits:
  anyOf:
    - {patch: StretchCluster/redpanda, merge: {spec: {pools: [{name: rp, replicas: 0}]}}}
properties:
  - name: no-orphaned-volumes
    forEach: StretchCluster
    eventuallyAlways: >-
      [objects('PersistentVolumeClaim'), objects('PersistentVolume'), objects('Disk')].all(each,
        each.size() == self.spec.pools[0].replicas)
  - name: no-member-claim-deleted
    forEach: PersistentVolumeClaim
    verbs: [delete]
    transition: objects('Member').all(m, m.uuid != oldSelf.metadata.uid || m.state == 'Removed')
expect: {violates: [no-orphaned-volumes]}
variants:
  single-cluster:
    description: The single-cluster operator's wiring. It deletes the claim, but first sets the volume to Retain.
    set:
      "controllers[2].enabled": true
      "controllers[2].with.onlyPastReplicas": true
      "properties[2]": &claims-go
        name: no-orphaned-claims
        forEach: StretchCluster
        eventuallyAlways: objects('PersistentVolumeClaim').size() == self.spec.pools[0].replicas
  decommissioner:
    description: >-
      The controller that the report asks for retains the volume too. It takes any claim that no pod uses, so a pass
      that stalls for 30 seconds can delete that of a pod that is being made.
    set:
      "controllers[2].enabled": true
      "properties[2]": *claims-go
      time.longTimers: 30s
      faults: {crashes: 0, apiErrors: 0, cacheLag: 0}
    expect: {violates: [no-orphaned-volumes, no-member-claim-deleted, deletes-finish]}
  fixed:
    description: Deletes only claims past the replica count, and leaves the reclaim policy to the StorageClass.
    set:
      "controllers[2].enabled": true
      "controllers[2].with": &reclaiming {onlyPastReplicas: true, retainVolumes: false}
      "properties[2]":
        name: disk-outlives-its-broker
        reachable: object('Member', '1').state == 'Removed' && objects('Pod') == [] && objects('Disk') != []
    expect: holds
  retaining-class:
    description: The same, where the StorageClass says Retain. Volume and disk stay, as it asks.
    set:
      "controllers[2].enabled": true
      "controllers[2].with": *reclaiming
      "properties[2]": *claims-go
      "objects[2].reclaimPolicy": Retain
  ghost-broker:
    description: That controller's other job. It removes a dead broker whose pod has joined again on a new disk.
    set:
      "controllers[2].enabled": true
      "controllers[2].with": *reclaiming
      "stores.redpanda.objects[1]": {kind: Member, metadata: {name: "1"}, pod: rp-0, uuid: lost, state: Down}
      edits: null
      "properties[2]":
        name: only-the-ghost-leaves
        eventuallyAlways: objects('Member').map(m, m.state) == ['Active', 'Removed', 'Active']
    expect: holds
