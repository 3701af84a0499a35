description: A claim gets a volume, which grows with it and is reclaimed after it.
objects:
  - {kind: StorageClass, metadata: {name: disks}, provisioner: disks.example.com, allowVolumeExpansion: true}
  - kind: PersistentVolumeClaim
    metadata: {name: data}
    spec: {storageClassName: disks, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
edits:
  anyOf:
    - {patch: PersistentVolumeClaim/data, merge: {spec: {resources: {requests: {storage: 2Gi}}}}}
    - {delete: PersistentVolumeClaim/data}
properties:
  - name: gets-its-size
    forEach: PersistentVolumeClaim
    eventuallyAlways: self.status.phase == 'Bound' && self.status.capacity == self.spec.resources.requests
  - name: no-volume-is-left-over
    eventuallyAlways: objects('PersistentVolume').size() == objects('PersistentVolumeClaim').size()
variants:
  retained:
    set: {"objects[0].reclaimPolicy": Retain}
    expect: {violates: [no-volume-is-left-over]}
  smallest-that-suits:
    set:
      edits: null
      "objects[0].provisioner": kubernetes.io/no-provisioner
      "objects[2]": &volume
        kind: PersistentVolume
        metadata: {name: large}
        spec: {storageClassName: disks, accessModes: [ReadWriteOnce], capacity: {storage: 5Gi}, hostPath: {path: /a}}
        status: {phase: Available}
      "objects[3]":
        <<: *volume
        metadata: {name: right}
        spec: {storageClassName: disks, accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, hostPath: {path: /b}}
    expect: {violates: [no-volume-is-left-over]}
