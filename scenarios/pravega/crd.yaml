apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: zookeeperclusters.zookeeper.pravega.io
spec:
  group: zookeeper.pravega.io
  scope: Namespaced
  names: {kind: ZookeeperCluster, plural: zookeeperclusters}
  versions:
    - name: v1beta1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                replicas: {type: integer, minimum: 1, default: 3}
            status:
              type: object
              properties:
                readyReplicas: {type: integer}
                metaRootCreated: {type: boolean}
