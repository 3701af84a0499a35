description: A sleep applies the whole Deployment, so a variable that the user then removes from the manifest stays.
source: https://github.com/kube-green/kube-green/issues/647
kinds: [SleepInfo.kube-green.com]
objects:
  - {kind: SleepInfo, metadata: {name: nights}, spec: {suspendDeployments: true}}
controllers: [{use: kube-green}]
kubernetes: {disable: [deployment]}      # its pods play no part
edits:
  inOrder:
    - manager: gitops
      apply:
        kind: Deployment
        metadata: {name: web}
        spec:
          selector: {matchLabels: &labels {app: web}}
          template: {metadata: {labels: *labels}, spec: {containers: [{name: web, image: web, env: [{name: DEBUG, value: "1"}]}]}}
    - manager: gitops
      apply:
        kind: Deployment
        metadata: {name: web}
        spec:
          selector: {matchLabels: *labels}
          template: {metadata: {labels: *labels}, spec: {containers: [{name: web, image: web}]}}
past:
  removed: {initial: false, on: Deployment, next: "past.removed || (request.actor == 'user' && request.verb == 'update')"}
properties:
  - name: removed-field-goes
    forEach: Deployment
    eventuallyAlways: "!past.removed || !has(self.spec.template.spec.containers[0].env)"
expect: {violates: [removed-field-goes]}
variants:
  no-sleep:
    set: {"objects[0].spec.suspendDeployments": false}
    expect: holds
  fixed:
    description: Applies only what it changes.
    set: {"controllers[0].with.applyOnlyChanges": true}
    expect: holds
