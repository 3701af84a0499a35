description: A pod's affinity looks only into the namespaces that it selects, and for one pod that meets all its terms.
objects:
  - {kind: Node, metadata: {name: a}}
  - {kind: Namespace, metadata: {name: shop, labels: {team: red}}}
  - {kind: Pod, metadata: {name: db, namespace: shop, labels: {app: db}}, spec: &there {nodeName: a, containers: &c [{name: a, image: a}]}}
  - {kind: Pod, metadata: {name: cache, namespace: shop, labels: {app: cache}}, spec: *there}
  - kind: Pod
    metadata: {name: web}
    spec:
      containers: *c
      affinity:
        podAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - &term {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: db}}, namespaceSelector: {matchLabels: {team: red}}}
properties:
  - {name: runs, eventuallyAlways: "object('Pod', 'web').status.phase == 'Running'"}
variants:
  other-team:
    set: {"objects[1].metadata.labels.team": blue}
    expect: {violates: [runs]}
  two-terms:
    set:
      "objects[4].spec.affinity.podAffinity.requiredDuringSchedulingIgnoredDuringExecution[1]":
        {<<: *term, labelSelector: {matchLabels: {app: cache}}}
    expect: {violates: [runs]}
