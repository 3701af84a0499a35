"""Fragments of pod specs, and the kinds that are made of pods."""

from __future__ import annotations

from typing import Any

from documents import nested
from kind import CONDITION, TIME, Kind, under

SELECTOR = {"matchLabels": {"app": "web"}}
CLAIM = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
TERM = {"labelSelector": SELECTOR, "topologyKey": "kubernetes.io/hostname"}
NODE_TERM = {"matchExpressions": [{"key": "zone", "operator": "In", "values": ["a"]}]}
FIELD = {"fieldRef": {"fieldPath": "metadata.name"}}
REQUIRED, PREFERRED = (f"{need}DuringSchedulingIgnoredDuringExecution" for need in ("required", "preferred"))

CONTAINER: list[Any] = [
    {"image": "registry.example:5000/web"},
    {"image": "web:latest", "command": ["run"], "args": ["-v", ""]},
    {"image": "web:2", "imagePullPolicy": "Never", "stdin": False, "tty": True, "workingDir": "/srv"},
    {"ports": [{"containerPort": 80, "name": "http"}, {"containerPort": 53, "protocol": "UDP"}]},
    {"ports": [{"containerPort": 53}, {"containerPort": 53, "protocol": "UDP", "hostPort": 53}]},
    {"env": [{"name": "A", "value": "1"}, {"name": "B", "valueFrom": FIELD}]},
    {"env": [{"name": "C", "valueFrom": {"secretKeyRef": {"name": "s", "key": "k"}}}, {"name": "A", "value": ""}]},
    {"env": [{"name": "D", "valueFrom": {"resourceFieldRef": {"resource": "limits.cpu"}}}]},
    {"env": [{"name": "A", "value": "1"}, {"name": "A", "value": "2"}]},
    {"envFrom": [{"configMapRef": {"name": "c"}, "prefix": "P_"}]},
    {"resources": {"limits": {"cpu": 0.5, "memory": "1.5Gi"}}},
    {"resources": {"requests": {"cpu": "1000m", "memory": "1073741824"}}},
    {"resources": {"requests": {"cpu": "0.0001", "memory": "1Gi"}, "limits": {"example.com/gpu": 1}}},
    {"readinessProbe": {"httpGet": {"port": "http"}, "periodSeconds": 5}},
    {"livenessProbe": {"tcpSocket": {"port": 80}}, "startupProbe": {"grpc": {"port": 90}}},
    {"lifecycle": {"preStop": {"exec": {"command": ["stop"]}}, "postStart": {"sleep": {"seconds": 1}}}},
    {"securityContext": {"runAsUser": 0, "capabilities": {"drop": ["ALL"]}, "allowPrivilegeEscalation": False}},
    {"securityContext": {"privileged": True, "seccompProfile": {"type": "RuntimeDefault"}}},
    {"volumeMounts": [{"name": "data", "mountPath": "/data", "subPath": "a", "readOnly": False}]},
]

VOLUMES: list[Any] = [
    {},
    {"emptyDir": {"medium": "Memory", "sizeLimit": "1024Mi"}},
    {"hostPath": {"path": "/var"}},
    {"secret": {"secretName": "s", "items": [{"key": "k", "path": "p"}]}},
    {"configMap": {"name": "c", "optional": True}},
    {"persistentVolumeClaim": {"claimName": "c"}},
    {"downwardAPI": {"items": [{"path": "name", **FIELD}]}},
    {"projected": {"sources": [{"serviceAccountToken": {"path": "t"}}, {"secret": {"name": "s"}}]}},
    {"ephemeral": {"volumeClaimTemplate": {"spec": CLAIM}}},
    {"csi": {"driver": "disk.example.com", "volumeAttributes": {"a": "b"}}},
    {"nfs": {"server": "nfs.example", "path": "/export"}},
]

POD_SPEC: list[Any] = [
    *({"containers": [{"name": "web", **each}]} for each in CONTAINER),
    *({"volumes": [{"name": "data", **each}]} for each in VOLUMES),
    {"containers": [{"name": "side", "image": "side:1"}]},
    {"initContainers": [{"name": "init", "image": "init", "resources": {"limits": {"cpu": 1}}}]},
    {"initContainers": [{"name": "proxy", "image": "proxy:1", "restartPolicy": "Always"}]},
    {"nodeSelector": {"disk": "ssd"}, "terminationGracePeriodSeconds": 0},
    {"terminationGracePeriodSeconds": 600, "hostname": "h", "subdomain": "s", "enableServiceLinks": False},
    {"serviceAccountName": "builder"},
    {"serviceAccount": "default", "automountServiceAccountToken": False},
    {"priorityClassName": "urgent"},
    {"hostNetwork": True, "dnsPolicy": "ClusterFirstWithHostNet"},
    {"dnsPolicy": "None", "dnsConfig": {"nameservers": ["192.0.2.1"], "options": [{"name": "ndots", "value": "2"}]}},
    {"tolerations": [{"key": "dedicated", "value": "db", "effect": "NoSchedule"}]},
    {"tolerations": [{"operator": "Exists"}]},
    {"imagePullSecrets": [{"name": "pull"}], "hostAliases": [{"ip": "192.0.2.2", "hostnames": ["db"]}]},
    {"securityContext": {"fsGroup": 1000, "runAsNonRoot": True, "sysctls": [{"name": "net.core.a", "value": "1"}]}},
    {"affinity": {"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": [NODE_TERM]}}}},
    {"affinity": {"podAntiAffinity": {PREFERRED: [{"weight": 1, "podAffinityTerm": TERM}]}}},
    {"affinity": {"podAffinity": {REQUIRED: [{**TERM, "matchLabelKeys": ["tier"]}]}}},
    {"topologySpreadConstraints": [{"maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule", **TERM}]},
    {"schedulingGates": [{"name": "example.com/wait"}]},
    {"readinessGates": [{"conditionType": "example.com/ready"}]},
    {"activeDeadlineSeconds": 60},
    {"restartPolicy": "OnFailure"},
]

CONTAINERS = {"containers": [{"name": "web", "image": "web:1"}]}
TEMPLATE = {"metadata": {"labels": {"app": "web"}}, "spec": CONTAINERS}
WORKLOAD = {"spec": {"selector": SELECTOR, "template": TEMPLATE}}
JOB = {"template": {"spec": {**CONTAINERS, "restartPolicy": "Never"}}}
TEMPLATE_CHANGES = [
    *under("template.spec", POD_SPEC),
    {"template": {"metadata": {"annotations": {"restarted": "1"}, "creationTimestamp": None}}},
    {"template": {"metadata": {"labels": {"tier": "front"}}}},
]
WORKLOAD_CHANGES: list[Any] = [
    {"minReadySeconds": 5},
    {"selector": {"matchLabels": {"tier": "front"}}, "template": {"metadata": {"labels": {"tier": "front"}}}},
    {"selector": {"matchExpressions": [{"key": "app", "operator": "In", "values": ["web", "db"]}]}},
    {"template": {"metadata": {"labels": {"app": "other"}}}},
]
REPLICAS: list[Any] = [{"replicas": 0}, {"replicas": 3}, {"replicas": 1}]
COUNTS: list[Any] = [
    {"replicas": 3, "readyReplicas": 2, "observedGeneration": 1},
    {"replicas": 1, "availableReplicas": 1, "readyReplicas": 1},
    {"readyReplicas": 9},
    {"conditions": [CONDITION]},
]
JOB_CHANGES: list[Any] = [
    {"parallelism": 2},
    {"completions": 3, "parallelism": 3, "completionMode": "Indexed"},
    {"completions": 2, "backoffLimit": 0},
    {"suspend": True},
    {"suspend": False, "ttlSecondsAfterFinished": 10, "activeDeadlineSeconds": 100},
    {"manualSelector": True, "selector": SELECTOR, "template": {"metadata": {"labels": {"app": "web"}}}},
    {"podFailurePolicy": {"rules": [{"action": "Ignore", "onPodConditions": [{"type": "DisruptionTarget"}]}]}},
]
STARTED = {"name": "web", "image": "web:1", "ready": True, "state": {"running": {"startedAt": TIME}}}


def workload(name: str, plural: str, changes: list[Any], statuses: list[Any], scales: bool = True) -> Kind:
    own = under("spec", [*changes, *WORKLOAD_CHANGES, *(REPLICAS if scales else [])])
    return Kind("apps/v1", name, plural, WORKLOAD, own, statuses, rare=under("spec", TEMPLATE_CHANGES), scales=scales)


KINDS = [
    Kind(
        "v1",
        "Pod",
        "pods",
        {"spec": CONTAINERS},
        under(
            "spec", [{"nodeName": "node"}, {"nodeName": "node"}, {"containers": [{"name": "web", "image": "web:2"}]}]
        ),
        [
            {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}], "podIP": "192.0.2.7"},
            {"phase": "Running", "containerStatuses": [STARTED], "startTime": "2024-01-01T02:00:00.5+02:00"},
            {"phase": "Succeeded", "containerStatuses": [{**STARTED, "state": {"terminated": {"exitCode": 0}}}]},
            {"podIPs": [{"ip": "192.0.2.8"}], "hostIP": "192.0.2.1", "conditions": [CONDITION]},
        ],
        rare=under("spec", POD_SPEC),
        fields=["spec.nodeName=node", "status.phase!=Pending", "spec.hostNetwork=false", "spec.nodeName="],
        weight=6,
    ),
    workload(
        "StatefulSet",
        "statefulsets",
        [
            {"serviceName": "web"},
            {"podManagementPolicy": "Parallel"},
            {"updateStrategy": {"type": "OnDelete", "rollingUpdate": None}},
            {"updateStrategy": {"type": "RollingUpdate"}},
            {"updateStrategy": {"rollingUpdate": {"partition": 1}}},
            {"volumeClaimTemplates": [{"metadata": {"name": "data"}, "spec": CLAIM}]},
            {"volumeClaimTemplates": [{"metadata": {"name": "data", "labels": {"a": "b"}}, "spec": CLAIM}]},
            {"persistentVolumeClaimRetentionPolicy": {"whenScaled": "Delete"}, "ordinals": {"start": 1}},
            {"revisionHistoryLimit": 2},
        ],
        [*COUNTS, {"currentRevision": "r1", "collisionCount": 1}],
    ),
    workload(
        "Deployment",
        "deployments",
        [
            {"strategy": {"type": "Recreate", "rollingUpdate": None}},
            {"strategy": {"rollingUpdate": {"maxSurge": 0, "maxUnavailable": "50%"}}},
            {"paused": True, "progressDeadlineSeconds": 30},
        ],
        [*COUNTS, {"unavailableReplicas": 1, "collisionCount": 0}],
    ),
    workload("ReplicaSet", "replicasets", [], COUNTS),
    workload(
        "DaemonSet",
        "daemonsets",
        [{"updateStrategy": {"type": "OnDelete"}}, nested("updateStrategy.rollingUpdate.maxSurge", 1)],
        [{"numberReady": 1, "desiredNumberScheduled": 2}],
        scales=False,
    ),
    Kind(
        "batch/v1",
        "Job",
        "jobs",
        {"spec": JOB},
        under("spec", JOB_CHANGES),
        [
            {"active": 1, "ready": 1, "startTime": TIME},
            {"failed": 1, "uncountedTerminatedPods": {"failed": ["u"]}},
            {"succeeded": 1, "conditions": [{"type": "Complete", "status": "True"}]},
            {
                "conditions": [{"type": each, "status": "True"} for each in ("SuccessCriteriaMet", "Complete")],
                "startTime": TIME,
                "completionTime": TIME,
            },
        ],
        rare=under("spec", TEMPLATE_CHANGES),
        fields=["status.successful=0"],
    ),
    Kind(
        "batch/v1",
        "CronJob",
        "cronjobs",
        {"spec": {"schedule": "*/5 * * * *", "jobTemplate": {"spec": JOB}}},
        under("spec", [{"schedule": "@daily", "suspend": True}, {"concurrencyPolicy": "Forbid"}]),
        [{"lastScheduleTime": TIME}],
        rare=under("spec.jobTemplate.spec", JOB_CHANGES),
        weight=1,
    ),
]
