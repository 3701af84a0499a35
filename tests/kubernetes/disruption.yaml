description: A budget with maxUnavailable needs the scale subresource of its pods' controller, wherever that keeps its count.
objects:
  - kind: CustomResourceDefinition
    metadata: {name: pools.example.com}
    spec:
      group: example.com
      scope: Namespaced
      names: {kind: Pool, plural: pools}
      versions:
        - name: v1
          served: true
          storage: true
          subresources: {scale: {specReplicasPath: .spec.size, statusReplicasPath: .status.size}}
          schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
  - {kind: Pool, metadata: {name: p}, spec: {size: 1, replicas: 5}}
  - kind: Pod
    metadata: {name: a, ownerReferences: [{kind: Pool, name: p, controller: true}]}
    spec: {containers: [{name: main, image: a}]}
  - {kind: PodDisruptionBudget, metadata: {name: b}, spec: {maxUnavailable: 1, selector: {}}}
properties:
  - {name: allows, forEach: PodDisruptionBudget, eventuallyAlways: self.status.expectedPods == 1 && self.status.disruptionsAllowed == 1}
variants:
  no-scale:
    set: {"objects[0].spec.versions[0].subresources": null, "objects[1].spec.replicas": 1}
    expect: {violates: [allows]}
