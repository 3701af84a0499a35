apiVersion: apps/v1
kind: StatefulSet
metadata: {name: rp}
spec:
  replicas: 1
  selector: {matchLabels: {app: rp}}
  template:
    metadata: {labels: {app: rp}}
    spec:
      containers: [{name: redpanda, image: "redpanda:26.1"}]
  volumeClaimTemplates:
    - metadata: {name: datadir}
      spec: {storageClassName: disks, accessModes: [ReadWriteOnce], resources: {requests: {storage: 20Gi}}}
