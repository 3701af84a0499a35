description: The clusters foo and foo-nodes both need the Service foo-nodes. The later one fails for ever.
source: https://github.com/rabbitmq/cluster-operator/issues/1464
matrix:
  first: [foo, foo-nodes]
  second: [foo, foo-nodes]
  where: matrix.first != matrix.second
objects:
  - cluster-operator-crd.yaml
  - {apiVersion: rabbitmq.com/v1beta1, kind: RabbitmqCluster, metadata: {name: "${matrix.first}"}, spec: {}}
controllers:
  - use: rabbitmq-cluster-operator
    name: rabbitmq
    with: {allChildren: false, retryStatus: true}
start: settled
edits:
  anyOf:
    - create: {apiVersion: rabbitmq.com/v1beta1, kind: RabbitmqCluster, metadata: {name: "${matrix.second}"}, spec: {}}
expect: {violates: [reconciles-succeed]}
variants:
  all-children:
    description: With all ten children, and no fault.
    set: {"controllers[0].with.allChildren": true, faults: {crashes: 0, apiErrors: 0, cacheLag: 0}}
  status-error-logged:
    description: The operator only logs a failed write of its last condition, and nothing makes it try again.
    set: {"controllers[0].with.retryStatus": false}
    expect: {violates: [reconciles-succeed, no-lost-wakeup]}
  fixed:
    description: Names the client Service NAME-client, as Anvil does.
    set:
      "controllers[0].with.clientSuffix": -client
      properties:
        - name: each-gets-a-statefulset
          forEach: RabbitmqCluster
          eventuallyAlways: exists('StatefulSet', self.metadata.name + '-server')
    expect: holds
