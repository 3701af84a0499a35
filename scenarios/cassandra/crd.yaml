apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: cassandradatacenters.cassandraoperator.instaclustr.com
spec:
  group: cassandraoperator.instaclustr.com
  scope: Namespaced
  names: {kind: CassandraDataCenter, plural: cassandradatacenters, singular: cassandradatacenter, shortNames: [cdc]}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              required: [nodes]
              properties:
                nodes: {type: integer, minimum: 1}
                deletePVCs: {type: boolean}
