description: A pod whose local volume was on a deleted node stays Pending. With a network disk it moves.
objects:
  - {kind: Node, metadata: {name: a}}
  - {kind: Node, metadata: {name: b}}
  - {kind: Node, metadata: {name: cordoned}, spec: {unschedulable: true}}
  - {kind: Node, metadata: {name: tainted}, spec: {taints: [{key: gpu, effect: NoSchedule}]}}
  - {kind: StorageClass, metadata: {name: disks}, provisioner: example.com/local, volumeBindingMode: WaitForFirstConsumer}
  - kind: StatefulSet
    metadata: {name: db}
    spec:
      replicas: 1
      selector: {matchLabels: {app: db}}
      template: {metadata: {labels: {app: db}}, spec: {containers: [{name: main, image: "db:1"}]}}
      volumeClaimTemplates:
        - metadata: {name: data}
          spec: {storageClassName: disks, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
edits:
  anyOf:
    - {delete: Node/a}
properties:
  - {name: only-where-allowed, forEach: Pod, always: "self.spec.?nodeName.orValue('a') in ['a', 'b']"}
  - {name: may-go-to-b, reachable: "object('Pod', 'db-0').spec.nodeName == 'b'"}
  - {name: one-volume, always: "objects('PersistentVolume').size() <= 1"}
  - name: runs
    eventuallyAlways: object('Pod', 'db-0').status.phase == 'Running' && exists('Node', object('Pod', 'db-0').spec.nodeName)
  - name: runs-or-says-why
    forEach: Pod
    eventuallyAlways: >-
      self.status.phase == 'Running' || condition(self, 'PodScheduled').message.startsWith(
      "0/3 nodes are available: 1 node(s) didn't match PersistentVolume's node affinity")
expect: {violates: [runs]}
variants:
  network-disk:
    set: {"objects[4].provisioner": disks.example.com}
    expect: holds
  does-not-fit:
    set: {"objects[4].provisioner": disks.example.com, kubernetes.fits: "node.metadata.name != 'b'"}
    expect: {violates: [may-go-to-b, runs, runs-or-says-why]}
  anti-affinity:
    set:
      edits: null
      "objects[5].spec.replicas": 2
      "objects[5].spec.template.spec.affinity":
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: db}}}
      "properties[2]": {name: apart, eventuallyAlways: "object('Pod', 'db-0').spec.nodeName != object('Pod', 'db-1').spec.nodeName"}
    expect: holds
