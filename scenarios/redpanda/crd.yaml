# Each pool stands for a NodePool in one of the member clusters.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: stretchclusters.cluster.redpanda.com
spec:
  group: cluster.redpanda.com
  scope: Namespaced
  names: {kind: StretchCluster, plural: stretchclusters}
  versions:
    - name: v1alpha2
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                pools:
                  type: array
                  items:
                    type: object
                    required: [name, replicas]
                    properties:
                      name: {type: string}
                      cluster: {type: string, default: main}
                      replicas: {type: integer, minimum: 0}
