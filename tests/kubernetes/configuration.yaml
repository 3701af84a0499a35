description: A pod starts once the ConfigMaps and Secrets that its containers need are there.
objects:
  - {kind: ConfigMap, metadata: {name: settings}, data: {colour: red}}
  - {kind: Secret, metadata: {name: login}, stringData: {password: x}}
  - kind: Pod
    metadata: {name: web}
    spec:
      containers:
        - name: main
          image: web
          envFrom: [{configMapRef: {name: settings}}, {secretRef: {name: missing, optional: true}}]
          env: [{name: PASSWORD, valueFrom: {secretKeyRef: {name: login, key: password}}}]
          volumeMounts: [{name: login, mountPath: /login}, {name: both, mountPath: /both}]
      volumes:
        - {name: login, secret: {secretName: login}}
        - name: both
          projected:
            sources: [{configMap: {name: settings, items: [{key: colour, path: colour}]}}, {configMap: {name: kube-root-ca.crt}}]
        - {name: unused, configMap: {name: missing}}
properties:
  - {name: starts, eventuallyAlways: "object('Pod', 'web').status.phase == 'Running'"}
variants:
  no-source:
    set: {"objects[2].spec.containers[0].envFrom[0].configMapRef.name": missing}
    expect: &waits {violates: [starts]}
  no-key:
    set: {"objects[2].spec.containers[0].env[0].valueFrom.secretKeyRef.key": missing}
    expect: *waits
  no-volume:
    set: {"objects[2].spec.volumes[0].secret.secretName": missing}
    expect: *waits
  no-item:
    set: {"objects[2].spec.volumes[1].projected.sources[0].configMap.items[0].key": missing}
    expect: *waits
  made-later:
    set:
      "objects[2].spec.volumes[0].secret.secretName": late
      actors: [{name: issuer, forEach: Pod, when: "!exists('Secret', 'late')", create: {kind: Secret, metadata: {name: late}}}]
