description: The kinds that an add-on's chart brings are stored, and those that act on pods do.
kinds: [ServiceMonitor.monitoring.coreos.com, HTTPRoute.gateway.networking.k8s.io]
objects:
  - {apiVersion: v1, kind: LimitRange, metadata: {name: bounds}, spec: {limits: [{type: Container, max: {memory: 1Gi}}]}}
  - kind: Pod
    metadata: {name: probe}
    spec:
      serviceAccountName: later
      priorityClassName: later
      runtimeClassName: later
      containers: [{name: main, image: probe}]
  - {apiVersion: v1, kind: ServiceAccount, metadata: {name: later}}
  - {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: later}, value: 7}
  - {apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: later}, handler: runsc}
  - {apiVersion: monitoring.coreos.com/v1, kind: ServiceMonitor, metadata: {name: a}, spec: {endpoints: []}}
  - {apiVersion: gateway.networking.k8s.io/v1beta1, kind: HTTPRoute, metadata: {name: a}, spec: {rules: []}}
  - {apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: a}, spec: {controller: example.com/proxy}}
  - {apiVersion: storage.k8s.io/v1, kind: CSIDriver, metadata: {name: disks.example.com}, spec: {}}
  - {apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: a}, spec: {selectors: [{cel: {expression: "true"}}]}}
  - {apiVersion: v1, kind: PodTemplate, metadata: {name: a}, template: {spec: {containers: [{name: a, image: a}]}}}
  - {apiVersion: v1, kind: ResourceQuota, metadata: {name: a}, spec: {hard: {pods: 100}}}
  - apiVersion: apiregistration.k8s.io/v1
    kind: APIService
    metadata: {name: v1.load.example.com}
    spec: {group: load.example.com, version: v1, service: {namespace: default, name: a}, groupPriorityMinimum: 100, versionPriority: 10}
  - apiVersion: flowcontrol.apiserver.k8s.io/v1
    kind: PriorityLevelConfiguration
    metadata: {name: a}
    spec: {type: Limited, limited: {limitResponse: {type: Queue, queuing: {}}}}
  - {apiVersion: flowcontrol.apiserver.k8s.io/v1, kind: FlowSchema, metadata: {name: a}, spec: {priorityLevelConfiguration: {name: a}}}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: a}
    spec:
      matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]}
      validations: [{expression: "false"}]
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: a}
    spec: {policyName: a, validationActions: [Warn]}
kubernetes: {disable: [resource-quota]}
properties:
  - {name: limited, forEach: Pod, always: "self.spec.containers[0].resources.limits.memory == '1Gi' && self.spec.priority == 7"}
  - name: defaulted
    always: >-
      object('APIService', 'v1.load.example.com').spec.service.port == 443 &&
      object('CSIDriver', 'disks.example.com').spec.attachRequired &&
      object('FlowSchema', 'a').spec.matchingPrecedence == 1000 &&
      object('PriorityLevelConfiguration', 'a').spec.limited.limitResponse.queuing.queues == 64 &&
      object('ValidatingAdmissionPolicy', 'a').spec.failurePolicy == 'Fail' && exists('HTTPRoute', 'a')
