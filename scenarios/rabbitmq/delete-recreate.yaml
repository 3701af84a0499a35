description: A cluster that is deleted and made again smaller scales down the StatefulSet that is not yet collected.
source: https://github.com/anvil-verifier/anvil/issues/210
objects:
  - crd.yaml
  - {apiVersion: anvil.dev/v1, kind: RabbitmqCluster, metadata: {name: mq}, spec: {replicas: 2}}
controllers:
  - use: rabbitmq
    with: {allChildren: false, updateAll: false}
start: settled
edits:
  budget: 2
  anyOf:
    - {patch: RabbitmqCluster/mq, merge: {spec: {replicas: 3}}}
    - {patch: RabbitmqCluster/mq, merge: {spec: {replicas: 2}}}
    - {delete: RabbitmqCluster/mq}
    - create: {apiVersion: anvil.dev/v1, kind: RabbitmqCluster, metadata: {name: mq}, spec: {replicas: 1}}
properties:
  - name: no-downscale
    forEach: StatefulSet
    transition: self.spec.replicas >= oldSelf.spec.replicas
  - name: statefulset-follows-spec
    forEach: RabbitmqCluster
    eventuallyAlways: object('StatefulSet', self.metadata.name + '-server').spec.replicas == self.spec.replicas
expect: {violates: [no-downscale]}
variants:
  no-faults:
    description: The garbage collector's delay is enough.
    set: {faults: {crashes: 0, apiErrors: 0, cacheLag: 0}}
  plain-downscale:
    description: The CRD's rule refuses the way back from three replicas to two.
    set: {"edits.anyOf[2]": null, "edits.anyOf[3]": null}
    expect: holds
  no-rule:
    description: Without the rule, those edits do scale down.
    set:
      "edits.anyOf[2]": null
      "edits.anyOf[3]": null
      "objects[0].spec.versions[0].schema.openAPIV3Schema.properties.spec.properties.replicas": {type: integer}
  fixed:
    description: Pull request 211, which waits until the earlier cluster's StatefulSet has gone.
    set: {"controllers[0].with.checkOwner": true}
    expect: holds
