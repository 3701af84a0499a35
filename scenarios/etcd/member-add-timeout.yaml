description: Adding the second member times out but takes effect. With two members and one pod, quorum is lost for good.
source: https://github.com/coreos/etcd-operator/issues/2148
kinds: [EtcdCluster.etcd.database.coreos.com]
objects:
  - {kind: EtcdCluster, metadata: {name: etcd}, spec: {size: 1}}
  - {kind: Pod, metadata: {name: etcd-0, labels: {app: etcd}}, spec: {containers: [{name: main, image: etcd}]}}
  - {kind: Member, metadata: {name: etcd-0}, started: true}
stores:
  members: {kinds: [Member]}
controllers: [{use: etcd}]
actors:
  - name: member-starts
    forEach: Pod
    when: self.status.phase == 'Running'
    patch: Member/${self.metadata.name}
    merge: {started: true}
start: settled
edits:
  inOrder:
    - {patch: EtcdCluster/etcd, merge: {spec: {size: 3}}}
faults:      # a crash, or a refused create of the pod, does the same harm
  crashes: 0
  apiErrors: {stores: [members]}
properties:
  - name: reaches-its-size
    forEach: EtcdCluster
    eventuallyAlways: objects('Member').filter(m, has(m.started)).size() == self.spec.size
expect: {violates: [reaches-its-size, reconciles-succeed]}
variants:
  no-timeout:
    set: {faults.apiErrors: 0}
    expect: holds
  fixed:
    description: No fix is published. This one starts the pod of a member that was added and never started.
    set: {"controllers[0].with.resumeAdd": true, faults: null}
    expect: holds
