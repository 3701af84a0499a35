description: A broker is decommissioned while its region is down, and comes back on a disk with the retired identity.
source: https://github.com/redpanda-data/redpanda-operator/issues/1494
objects:
  - crd.yaml
  - apiVersion: cluster.redpanda.com/v1alpha2
    kind: StretchCluster
    metadata: {name: redpanda}
    spec: {pools: [{name: rp, cluster: east, replicas: 1}]}
stores:
  east:
    cluster: true
    objects: [brokers.yaml]
  redpanda:
    kinds: [Member, Broker]
    objects:
      # This one stands for the brokers of the regions that stay up.
      - {kind: Member, metadata: {name: "0"}, pod: west-0, region: main, uuid: west, state: Active}
      - {kind: Broker, metadata: {name: rp-0}, pod: "", id: "", uuid: "", state: Stopped}
controllers:
  - {use: redpanda, process: operator}
  - {use: redpanda-pvc-unbinder, name: pvc-unbinder, process: operator, with: {cluster: east}}
  - {use: redpanda-decommissioner, name: decommissioner, process: operator, with: {cluster: east}, enabled: false}
actors:
  # A disk's identity is its claim's uid. An empty disk joins under the next node id.
  - name: broker-joins
    forEach: east:Pod
    when: >-
      self.status.phase == 'Running' && !objects('Member').exists(m,
        m.uuid == object('PersistentVolumeClaim', 'datadir-' + self.metadata.name).metadata.uid)
    create:
      kind: Member
      metadata: {name: "${string(objects('Member').size())}"}
      pod: ${self.metadata.name}
      region: east
      uuid: ${object('PersistentVolumeClaim', 'datadir-' + self.metadata.name).metadata.uid}
      state: Active
  # A broker asks the cluster only as it starts. One that runs on through its decommission thinks itself a member.
  - name: broker-starts
    forEach: Member
    store: east
    when: >-
      exists('Pod', self.pod) && object('Pod', self.pod).status.phase == 'Running' &&
      object('Pod', self.pod).metadata.uid != object('Broker', self.pod).pod &&
      object('PersistentVolumeClaim', 'datadir-' + self.pod).metadata.uid == self.uuid
    patch: Broker/${self.pod}
    merge:
      pod: ${object('Pod', self.pod).metadata.uid}
      id: ${self.metadata.name}
      uuid: ${self.uuid}
      state: "${self.state == 'Removed' ? 'BadRejoin' : 'Active'}"
  - name: health-monitor
    forEach: Member
    when: self.state in ['Active', 'Down']
    patch: self
    merge: {state: "${isDown(self.region) ? 'Down' : 'Active'}"}
  - name: autobalancer
    forEach: Member
    when: self.state == 'Down' && isDown(self.region)
    patch: self
    merge: {state: Removed}
kubernetes:
  ready: >-
    cel.bind(broker, object('Broker', self.metadata.name),
      broker.pod == self.metadata.uid && object('Member', broker.id).state != 'Removed')
start: settled
edits:
  anyOf:
    # As when a stopped cluster is started again, and its pods come back on new nodes.
    - delete: east:Pod/rp-0
      when: objects('east:Pod').exists(pod, condition(pod, 'Ready').status == 'True')
faults:
  outages: {limit: 1, stores: [east]}
properties:
  - name: brokers-rejoin
    forEach: east:Pod
    eventuallyAlways: condition(self, 'Ready').status == 'True'
  - name: no-member-disk-wiped
    forEach: east:PersistentVolumeClaim
    verbs: [delete]
    transition: objects('Member').all(m, m.uuid != oldSelf.metadata.uid || m.state == 'Removed')
  - name: unbinder-does-nothing
    forEach: east:PersistentVolumeClaim
    verbs: [delete]
    transition: request.actor != 'pvc-unbinder'
expect: {violates: [brokers-rejoin]}
variants:
  bad-rejoin:
    description: One symptom. A broker that starts on the old disk is refused for ever.
    set:
      "properties[3]": {name: no-bad-rejoin-loop, forEach: Broker, eventuallyAlways: self.state != 'BadRejoin'}
    expect: {violates: [brokers-rejoin, no-bad-rejoin-loop]}
  quiet-split:
    description: The other. A broker that ran on takes itself for a member, and the cluster does not.
    set:
      "properties[3]":
        name: views-agree
        forEach: Broker
        eventuallyAlways: self.state != 'Active' || object('Member', self.id).state == 'Active'
    expect: {violates: [brokers-rejoin, views-agree]}
  no-outage:
    description: A broker that only restarts is still a member.
    set: {faults.outages: 0}
    expect: holds
  workaround:
    description: The report's two commands, from an administrator who always gets round to them.
    set:
      "actors[4]":
        name: admin-deletes-claim
        forEach: east:PersistentVolumeClaim
        when: objects('Member').exists(m, m.uuid == self.metadata.uid && m.state == 'Removed')
        delete: self
      "actors[5]":
        name: admin-deletes-pod
        forEach: east:Pod
        when: objects('PersistentVolumeClaim').exists(c, has(c.metadata.deletionTimestamp))
        delete: self
        gracePeriodSeconds: 0
    expect: holds
  fixed:
    description: The stale-disk wipe, as released.
    set:
      "controllers[0].with.wipeStaleDisks": true
      "properties[3]": {name: joins-under-a-new-id, reachable: "object('Broker', 'rp-0').id == '2'"}
    expect: holds
  # The variants below leave out the idle unbinder, whose cache multiplies their states.
  decommissioner:
    description: >-
      The fix that the report asks for: the controller that the single-cluster operator ran. It deletes only claims that
      no pod uses, and the stuck pod uses its own.
    set:
      "controllers[1].enabled": false
      "controllers[2].enabled": true
      "controllers[2].with.onlyPastReplicas": true
      edits.budget: 0
  newer-decommissioner:
    description: >-
      Its successor, which takes an unused claim of any ordinal, leaves the retired claim too. And a pass that stalls
      for 30 seconds can delete the claim of a pod that is being made.
    set:
      "controllers[1].enabled": false
      "controllers[2].enabled": true
      edits.budget: 0
      faults: {crashes: 0, apiErrors: 0, cacheLag: 0}
      time.longTimers: 30s
      "properties[3]":
        name: retired-claim-is-deleted
        forEach: east:PersistentVolumeClaim
        eventuallyAlways: >-
          has(self.metadata.deletionTimestamp) ||
          !objects('Member').exists(m, m.uuid == self.metadata.uid && m.state == 'Removed')
    expect: {violates: [brokers-rejoin, retired-claim-is-deleted, no-member-disk-wiped, deletes-finish]}
  uuid-map:
    description: The wipe's first version. It takes the members from a map that keeps decommissioned brokers.
    set:
      "controllers[0].with": {wipeStaleDisks: true, membersFromUuidMap: true}
      "controllers[1].enabled": false
  wipe-last:
    description: The wipe comes after the decommission step, which ends each pass while a pod is not Ready.
    set:
      "controllers[0].with": {wipeStaleDisks: true, wipeLast: true}
      "controllers[1].enabled": false
  pod-deleted-during-wipe:
    description: The released wipe deletes by name, which goes wrong if someone deletes the stuck pod at that moment.
    set:
      "controllers[0].with.wipeStaleDisks": true
      "controllers[1].enabled": false
      "edits.anyOf[0].when": null
    expect: {violates: [brokers-rejoin, no-member-disk-wiped, deletes-finish]}
  guarded-wipe:
    description: A wipe that stands up to that. It deletes the claim by uid, and any pod that holds a deleted claim.
    set:
      "controllers[0].with": {wipeStaleDisks: true, guardWipe: true}
      "controllers[1].enabled": false
      "edits.anyOf[0].when": null
    expect: holds
