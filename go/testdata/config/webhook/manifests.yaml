kind: MutatingWebhookConfiguration
metadata: {name: example}
webhooks:
  - name: label.example.com
    clientConfig: {service: {path: /label}}
    objectSelector: {matchExpressions: [{key: exempt, operator: DoesNotExist}]}
    rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [secrets]}]
---
kind: ValidatingWebhookConfiguration
metadata: {name: example}
webhooks:
  - name: in-use.example.com
    clientConfig: {service: {path: /in-use}}
    rules: [{apiGroups: [""], apiVersions: [v1], operations: [DELETE], resources: [secrets]}]
  - name: by-name.example.com
    clientConfig: {service: {path: /by-name}}
    rules: [{apiGroups: [""], apiVersions: [v1], operations: [DELETE], resources: [pods]}]
