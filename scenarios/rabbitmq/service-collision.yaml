description: The headless Service of foo and the client Service of foo-nodes have one name, and are overwritten in turn.
source: https://github.com/anvil-verifier/anvil/issues/210
matrix:
  first: [foo]
  second: [foo-nodes]
objects:
  - crd.yaml
  - {apiVersion: anvil.dev/v1, kind: RabbitmqCluster, metadata: {name: "${matrix.first}"}, spec: {replicas: 1}}
controllers:
  - use: rabbitmq
    with: {checkOwner: true}
start: settled
edits:
  anyOf:
    - create:
        apiVersion: anvil.dev/v1
        kind: RabbitmqCluster
        metadata: {name: "${matrix.second}"}
        spec: {replicas: 1}
properties:
  - name: no-service-name-collision
    description: Each cluster keeps a headless and a client Service of its own.
    forEach: RabbitmqCluster
    eventuallyAlways: objects('Service').filter(s, s.metadata.ownerReferences[0].uid == self.metadata.uid).size() == 2
expect: {violates: [no-service-name-collision, settles]}
variants:
  fixed:
    description: Pull request 335, which names the client Service NAME-client, on each pair of names with its suffixes.
    set:
      "controllers[0].with.clientSuffix": -client
      matrix:
        first: &names
          - foo
          - foo-client
          - foo-default-user
          - foo-erlang-cookie
          - foo-nodes
          - foo-peer-discovery
          - foo-plugins-conf
          - foo-server
          - foo-server-conf
        second: *names
        where: matrix.first < matrix.second
    expect: holds
