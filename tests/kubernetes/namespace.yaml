description: Endpoints and budgets follow the pods, and a deleted namespace takes its pods first and then the rest.
objects:
  - {kind: Namespace, metadata: {name: shop}}
  - {kind: Pod, metadata: {name: web, namespace: shop, labels: {app: web}}, spec: {containers: [{name: main, image: web}]}}
  - {kind: Service, metadata: {name: web, namespace: shop}, spec: {selector: {app: web}, ports: [{port: 80}]}}
  - {kind: PodDisruptionBudget, metadata: {name: web, namespace: shop}, spec: {minAvailable: 0, selector: {}}}
kubernetes:
  details: [endpoints, service-accounts]
edits:
  anyOf:
    - {delete: Namespace/shop}
properties:
  - {name: pods-go-first, forEach: Service, verbs: [delete], transition: "objects('Pod').size() == 0"}
  - name: endpoints-follow
    forEach: Pod
    eventuallyAlways: >-
      objects('EndpointSlice').map(s, s.endpoints.map(e, [e.addresses[0], e.conditions.ready])) == [[[self.status.podIP, true]]]
  - {name: budget-follows, forEach: PodDisruptionBudget, eventuallyAlways: self.status.disruptionsAllowed == 1}
  - name: has-an-account
    forEach: Namespace
    eventuallyAlways: exists('ServiceAccount', self.metadata.name + '/default')
  - {name: nothing-outlives-it, always: "exists('Namespace', 'shop') || objects('Service').size() == 0"}
