"""All the kinds that requests are made for, and the objects that they rely on."""

from __future__ import annotations

from typing import Any

import custom
import pods
from kind import CONDITION, TIME, Kind, under

MICRO_TIME = "2024-01-01T00:00:00.000001Z"
RBAC = "rbac.authorization.k8s.io/v1"
ADMISSION = "admissionregistration.k8s.io/v1"
RULE = {"apiGroups": [""], "resources": ["pods"], "verbs": ["get"]}
RULES: list[Any] = [{"rules": []}, {"rules": [RULE, {"nonResourceURLs": ["/x"], "verbs": ["get"]}]}, {"rules": [RULE]}]
BINDING = {"roleRef": {"kind": "ClusterRole", "name": "view"}}
SUBJECTS: list[Any] = [
    {"subjects": [{"kind": "ServiceAccount", "name": "a", "namespace": "b"}, {"kind": "User", "name": "u"}]},
    {"subjects": [{"kind": "ServiceAccount", "name": "a"}]},
    {"roleRef": {"kind": "Role", "name": "other"}},
]
BACKEND = {"service": {"name": "web", "port": {"number": 80}}}
BALANCER = {"loadBalancer": {"ingress": [{"ip": "192.0.2.1"}, {"hostname": "lb.example"}]}}
# It has no rules, so the real server never calls it.
WEBHOOK = {
    "name": "a.conformance.example",
    "clientConfig": {"service": {"namespace": "none", "name": "none"}},
    "sideEffects": "None",
    "admissionReviewVersions": ["v1"],
}
WEBHOOKS: list[Any] = [
    {"webhooks": [{**WEBHOOK, "failurePolicy": "Ignore", "timeoutSeconds": 5, "objectSelector": pods.SELECTOR}]},
    {"webhooks": [{**WEBHOOK, "name": "b.conformance.example"}, WEBHOOK]},
]
CPU = {"type": "Resource", "resource": {"name": "cpu", "target": {"type": "AverageValue", "averageValue": "0.5"}}}
SUBJECT = {"kind": "Pod", "name": "p", "namespace": "$ns"}

FIXTURES: list[tuple[str, Any]] = [
    *(("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", each) for each in custom.DEFINITIONS),
    ("/apis/scheduling.k8s.io/v1/priorityclasses", {"metadata": {"name": "urgent"}, "value": 1000}),
    ("/apis/storage.k8s.io/v1/storageclasses", {"metadata": {"name": "rigid"}, "provisioner": "example.com/disk"}),
    (
        "/apis/storage.k8s.io/v1/storageclasses",
        {
            "metadata": {"name": "standard", "annotations": {"storageclass.kubernetes.io/is-default-class": "true"}},
            "provisioner": "example.com/disk",
            "allowVolumeExpansion": True,
        },
    ),
]
ACCOUNTS: list[Any] = [
    {"metadata": {"name": "default"}},
    {"metadata": {"name": "builder"}, "imagePullSecrets": [{"name": "pull"}], "automountServiceAccountToken": False},
]

CORE = [
    Kind(
        "v1",
        "ConfigMap",
        "configmaps",
        {"data": {"a": "1"}},
        [{"data": {"a": "2"}}, {"data": {"b": ""}}, {"data": None}, {"binaryData": {"c": "AAE="}}, {"immutable": True}],
    ),
    Kind(
        "v1",
        "Secret",
        "secrets",
        {},
        [
            {"data": {"a": "YQ=="}},
            {"stringData": {"a": "plain", "b": ""}},
            {"type": "kubernetes.io/tls", "stringData": {"tls.crt": "c", "tls.key": "k"}},
            {"type": "kubernetes.io/basic-auth"},
            {"immutable": True},
        ],
        fields=["type=Opaque"],
    ),
    Kind(
        "v1",
        "Service",
        "services",
        {"spec": {"ports": [{"name": "http", "port": 80}]}},
        under(
            "spec",
            [
                {"selector": {"app": "web"}},
                {"clusterIP": "None", "publishNotReadyAddresses": True},
                {"type": "NodePort"},
                {"type": "ClusterIP"},
                {"type": "LoadBalancer"},
                {"type": "LoadBalancer", "externalTrafficPolicy": "Local", "loadBalancerSourceRanges": ["10.0.0.0/8"]},
                {"type": "LoadBalancer", "allocateLoadBalancerNodePorts": False, "loadBalancerClass": "example.com/lb"},
                {"type": "ExternalName", "externalName": "db.example."},
                {"ports": [{"name": "http", "port": 81, "targetPort": "web", "appProtocol": "http"}]},
                {"ports": [{"name": "tcp", "port": 53}, {"name": "udp", "port": 53, "protocol": "UDP"}]},
                {"ports": [{"name": "http", "port": 80, "nodePort": 30001}]},
                {"sessionAffinity": "ClientIP"},
                {"ipFamilyPolicy": "PreferDualStack", "internalTrafficPolicy": "Local"},
                {"externalIPs": ["192.0.2.9"], "trafficDistribution": "PreferClose"},
            ],
        ),
        [BALANCER, {"conditions": [CONDITION]}],
        fields=["spec.type=NodePort", "spec.clusterIP!=None"],
        weight=6,
    ),
    Kind(
        "v1",
        "PersistentVolumeClaim",
        "persistentvolumeclaims",
        {"spec": pods.CLAIM},
        under(
            "spec",
            [
                *({"resources": {"requests": {"storage": size}}} for size in ("2Gi", "1024Mi", "1073741824", "512Mi")),
                *({"storageClassName": name} for name in ("rigid", "standard", "")),
                {"volumeName": "v"},
                {"volumeMode": "Block", "selector": pods.SELECTOR},
                {"dataSource": {"kind": "PersistentVolumeClaim", "name": "other"}},
                {"dataSourceRef": {"apiGroup": "example.com", "kind": "Backup", "name": "b"}},
            ],
        ),
        [{"phase": "Bound", "capacity": {"storage": "1Gi"}}, {"phase": "Bound"}, {"conditions": [CONDITION]}],
    ),
    Kind(
        "v1",
        "PersistentVolume",
        "persistentvolumes",
        {"spec": {"capacity": {"storage": "1Gi"}, "accessModes": ["ReadWriteOnce"], "hostPath": {"path": "/data"}}},
        under(
            "spec",
            [
                {"claimRef": {"namespace": "a", "name": "b"}, "storageClassName": "rigid"},
                {"persistentVolumeReclaimPolicy": "Delete", "capacity": {"storage": "2048Mi"}},
                {"hostPath": None, "csi": {"driver": "disk.example.com", "volumeHandle": "h"}},
                {"hostPath": None, "local": {"path": "/mnt"}},
                {"nodeAffinity": {"required": {"nodeSelectorTerms": [pods.NODE_TERM]}}},
            ],
        ),
        [{"phase": "Available"}, {"phase": "Bound", "message": "m"}],
        namespaced=False,
    ),
    Kind(
        "v1",
        "Node",
        "nodes",
        {},
        [
            *under("spec", [{"unschedulable": True}, {"podCIDR": "10.1.0.0/24"}, {"providerID": "cloud://a"}]),
            {"spec": {"taints": [{"key": "dedicated", "effect": "NoSchedule"}]}},
        ],
        [
            {"capacity": {"cpu": "4000m"}, "conditions": [{"type": "Ready", "status": "True"}]},
            {"addresses": [{"type": "InternalIP", "address": "192.0.2.1"}], "nodeInfo": {"architecture": "arm64"}},
        ],
        fields=["spec.unschedulable=false"],
        namespaced=False,
    ),
    Kind(
        "v1",
        "Namespace",
        "namespaces",
        {},
        [{"spec": {"finalizers": ["example.com/hold"]}}, {"spec": {"finalizers": []}}],
        [{"phase": "Terminating"}, {"conditions": [CONDITION]}],
        fields=["status.phase=Active"],
        namespaced=False,
    ),
    Kind(
        "v1",
        "Endpoints",
        "endpoints",
        {},
        [
            {"subsets": [{"addresses": [{"ip": "192.0.2.2"}, {"ip": "192.0.2.1"}], "ports": [{"port": 80}]}]},
            {"subsets": [{"notReadyAddresses": [{"ip": "192.0.2.3", "hostname": "h"}]}]},
        ],
        weight=1,
    ),
    Kind("v1", "ServiceAccount", "serviceaccounts", {}, [{"secrets": [{"name": "s"}]}, *ACCOUNTS[1:]], weight=1),
    Kind(
        "v1",
        "Event",
        "events",
        {"involvedObject": SUBJECT},
        [{"reason": "Made", "message": "m", "count": 2, "lastTimestamp": TIME}, {"source": {"component": "c"}}],
        fields=["reason=Made", "source=c", "involvedObject.name=p"],
        weight=1,
    ),
]

GROUPED = [
    Kind(
        "events.k8s.io/v1",
        "Event",
        "events",
        {"regarding": SUBJECT, "eventTime": MICRO_TIME, "type": "Normal", "action": "Make", "reason": "Made"}
        | {"reportingController": "example.com/c", "reportingInstance": "i"},
        [{"note": "n"}, {"series": {"count": 2, "lastObservedTime": MICRO_TIME}}],
        weight=1,
    ),
    Kind(
        "apps/v1",
        "ControllerRevision",
        "controllerrevisions",
        {"data": {"a": {"b": 1}}, "revision": 1},
        [{"revision": 2}, {"data": {"c": 1}}],
        weight=1,
    ),
    Kind(
        "coordination.k8s.io/v1",
        "Lease",
        "leases",
        {},
        under("spec", [{"holderIdentity": "a", "leaseDurationSeconds": 15}, {"renewTime": MICRO_TIME}]),
    ),
    Kind(
        "discovery.k8s.io/v1",
        "EndpointSlice",
        "endpointslices",
        {"addressType": "IPv4"},
        [
            {"endpoints": [{"addresses": ["192.0.2.1"], "conditions": {"ready": False}, "nodeName": "n"}]},
            {"ports": [{"port": 80}]},
            {"ports": [], "endpoints": []},
            {"addressType": "IPv6"},
        ],
    ),
    Kind(
        "networking.k8s.io/v1",
        "Ingress",
        "ingresses",
        {"spec": {"defaultBackend": BACKEND}},
        under(
            "spec",
            [
                {
                    "rules": [
                        {
                            "host": "*.example",
                            "http": {"paths": [{"path": "/", "pathType": "Prefix", "backend": BACKEND}]},
                        }
                    ]
                },
                {"tls": [{"hosts": ["a.example"], "secretName": "s"}], "ingressClassName": "edge"},
            ],
        ),
        [BALANCER],
    ),
    Kind(
        "networking.k8s.io/v1",
        "NetworkPolicy",
        "networkpolicies",
        {},
        under(
            "spec",
            [
                {"podSelector": pods.SELECTOR, "ingress": [{"from": [{"podSelector": {}}], "ports": [{"port": 80}]}]},
                {"egress": [{"to": [{"ipBlock": {"cidr": "10.0.0.0/8"}}]}]},
            ],
        ),
        weight=1,
    ),
    Kind(
        "policy/v1",
        "PodDisruptionBudget",
        "poddisruptionbudgets",
        {"spec": {"selector": {}}},
        under("spec", [{"minAvailable": 1}, {"maxUnavailable": "50%"}, {"selector": pods.SELECTOR}]),
        [{"observedGeneration": 1, "disruptionsAllowed": 1, "currentHealthy": 2, "desiredHealthy": 1}],
    ),
    Kind(
        "autoscaling/v2",
        "HorizontalPodAutoscaler",
        "horizontalpodautoscalers",
        {"spec": {"scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "d"}, "maxReplicas": 3}},
        under("spec", [{"minReplicas": 2}, {"metrics": [CPU]}, {"behavior": {"scaleUp": {"selectPolicy": "Min"}}}]),
        [{"desiredReplicas": 2, "currentReplicas": 1}],
        weight=1,
    ),
    Kind(RBAC, "Role", "roles", {}, RULES, weight=1),
    Kind(RBAC, "ClusterRole", "clusterroles", {}, RULES, namespaced=False, weight=1),
    Kind(RBAC, "RoleBinding", "rolebindings", BINDING, SUBJECTS, weight=1),
    Kind(RBAC, "ClusterRoleBinding", "clusterrolebindings", BINDING, SUBJECTS, namespaced=False, weight=1),
    Kind(
        "storage.k8s.io/v1",
        "StorageClass",
        "storageclasses",
        {"provisioner": "example.com/disk"},
        [{"parameters": {"a": "b"}}, {"volumeBindingMode": "WaitForFirstConsumer"}, {"allowVolumeExpansion": True}],
        namespaced=False,
        weight=1,
    ),
    Kind(
        "scheduling.k8s.io/v1",
        "PriorityClass",
        "priorityclasses",
        {"value": 10},
        [{"value": 20}, {"description": "d"}, {"preemptionPolicy": "Never"}],
        namespaced=False,
        weight=1,
    ),
    *(
        Kind(ADMISSION, name, name.lower() + "s", {"webhooks": [WEBHOOK]}, WEBHOOKS, namespaced=False, weight=1)
        for name in ("MutatingWebhookConfiguration", "ValidatingWebhookConfiguration")
    ),
]

KINDS = [*pods.KINDS, *CORE, *GROUPED, *custom.KINDS]
