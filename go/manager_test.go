package settle_test

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	applyv1 "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/client-go/kubernetes"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/source"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"settle"
)

const secretsAreCounted = `
  - {kind: Secret, metadata: {name: x, labels: {kept: 'yes'}}, type: '1'}
  - {kind: Secret, metadata: {name: other}, type: '2'}
start: settled
edits: {anyOf: [{delete: Secret/x}]}
properties:
  - {name: counted, eventuallyAlways: "object('ConfigMap', 'a').data.count == (exists('Secret', 'x') ? '1' : '0')"}
`

// counts keeps the number of Secrets whose type is the ConfigMap's size, by way of an index and a mapping that reads.
func counts(options ...builder.WatchesOption) func(ctrl.Manager) error {
	return func(mgr ctrl.Manager) error {
		toAll := func(ctx context.Context, _ client.Object) (keys []ctrl.Request) {
			var all corev1.ConfigMapList
			_ = mgr.GetClient().List(ctx, &all)
			for _, one := range all.Items {
				keys = append(keys, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(&one)})
			}
			return keys
		}
		byType := func(object client.Object) []string { return []string{string(object.(*corev1.Secret).Type)} }
		return errors.Join(mgr.GetFieldIndexer().IndexField(context.Background(), &corev1.Secret{}, "type", byType),
			watching(mgr).Watches(&corev1.Secret{}, handler.EnqueueRequestsFromMapFunc(toAll), options...).
				Complete(reconciler(mgr, func(s subject) (ctrl.Result, error) { return count(s, client.MatchingFields{"type": s.Data["size"]}) })))
	}
}

func count(s subject, options ...client.ListOption) (ctrl.Result, error) {
	var secrets corev1.SecretList
	if err := s.List(s.ctx, &secrets, options...); err != nil {
		return ctrl.Result{}, err
	}
	return s.set("count", strconv.Itoa(len(secrets.Items)))
}

func caching(secrets cache.ByObject) settle.Operator {
	return settle.Operator{Options: ctrl.Options{Cache: cache.Options{ByObject: map[client.Object]cache.ByObject{&corev1.Secret{}: secrets}}}}
}

func withWebhooks(mgr ctrl.Manager) error {
	mgr.GetWebhookServer().Register("/label", &admission.Webhook{Handler: admission.HandlerFunc(
		func(context.Context, admission.Request) admission.Response {
			return admission.Patched("", webhook.JSONPatchOp{Operation: "add", Path: "/metadata/labels",
				Value: map[string]string{"admitted": "yes"}})
		})})
	mgr.GetWebhookServer().Register("/in-use", &admission.Webhook{Handler: admission.HandlerFunc(
		func(ctx context.Context, request admission.Request) admission.Response {
			err := mgr.GetClient().Get(ctx, client.ObjectKey{Namespace: request.Namespace, Name: request.Name}, &corev1.ConfigMap{})
			return admission.ValidationResponse(err != nil, "a ConfigMap uses it")
		})})
	return watching(mgr).Complete(reconciler(mgr, func(s subject) (ctrl.Result, error) { return s.ensure("a", func(map[string][]byte) {}) }))
}

// holdsSecondPod refuses the kubelet's last delete of the pod that got the second generated name.
func holdsSecondPod(mgr ctrl.Manager) error {
	mgr.GetWebhookServer().Register("/by-name", &admission.Webhook{Handler: admission.HandlerFunc(
		func(_ context.Context, request admission.Request) admission.Response {
			terminating := strings.Contains(string(request.OldObject.Raw), "deletionTimestamp")
			return admission.ValidationResponse(!terminating || !strings.HasSuffix(request.Name, "c"), "it stays")
		})})
	return watching(mgr).Complete(reconciler(mgr, idle))
}

func withRunnable(mgr ctrl.Manager) error {
	return errors.Join(mgr.Add(manager.RunnableFunc(func(context.Context) error { return nil })), watching(mgr).Complete(reconciler(mgr, idle)))
}

func idle(subject) (ctrl.Result, error) { return ctrl.Result{}, nil }

var managerExamples = []example{
	{name: "an index and a mapping", setup: counts(), scenario: secretsAreCounted, says: []string{holds}},
	{name: "a watch of metadata", setup: counts(builder.OnlyMetadata), scenario: secretsAreCounted, says: []string{holds},
		operator: settle.Operator{Ignore: []string{"second cache of Secret"}}},
	{name: "a predicate drops deletions", says: []string{expected},
		setup:    counts(builder.WithPredicates(predicate.Funcs{DeleteFunc: func(event.DeleteEvent) bool { return false }})),
		scenario: secretsAreCounted + "expect: {violates: [counted, no-lost-wakeup]}"},
	{name: "a predicate drops missed deletions", says: []string{expected},
		setup:    counts(builder.WithPredicates(predicate.Funcs{DeleteFunc: func(e event.DeleteEvent) bool { return !e.DeleteStateUnknown }})),
		scenario: secretsAreCounted + "faults: {staleRelists: 1}\nexpect: {violates: [counted, no-lost-wakeup]}"},
	{name: "the first item of a cached list", says: []string{expected}, scenario: `
  - {kind: Secret, metadata: {name: one}}
  - {kind: Secret, metadata: {name: two}}
properties: [{name: by-name, always: "object('ConfigMap', 'a').data.?first.orValue('one') == 'one'"}]
expect: {violates: [by-name]}`,
		reconcile: func(s subject) (ctrl.Result, error) {
			var secrets corev1.SecretList
			if err := s.List(s.ctx, &secrets); err != nil || s.Data["first"] != "" {
				return ctrl.Result{}, err
			}
			return s.set("first", secrets.Items[0].Name)
		}},
	{name: "a missing index", fails: true, says: []string{"reconciles-succeed is violated", "field:type does not exist"},
		reconcile: func(s subject) (ctrl.Result, error) { return count(s, client.MatchingFields{"type": "1"}) }},
	{name: "a cache with a selector", operator: caching(cache.ByObject{Label: labels.SelectorFromSet(labels.Set{"kept": "yes"})}),
		scenario: "expect: {violates: [reconciles-succeed]}", says: []string{expected},
		reconcile: func(s subject) (ctrl.Result, error) { return s.ensure("a", func(map[string][]byte) {}) }},
	{name: "a cache with a transform", setup: counts(), says: []string{holds}, scenario: `
  - {kind: Secret, metadata: {name: x}, type: '2'}
properties: [{name: counted, eventuallyAlways: "object('ConfigMap', 'a').data.count == '1'"}]`,
		operator: caching(cache.ByObject{Transform: func(object any) (any, error) {
			object.(*corev1.Secret).Type = "1"
			return object, nil
		}})},
	{name: "a cache of one namespace", setup: counts(), says: []string{holds},
		operator: caching(cache.ByObject{Namespaces: map[string]cache.Config{"default": {}}}), scenario: `
  - {kind: Secret, metadata: {name: x}, type: '1'}
  - {kind: Secret, metadata: {name: x, namespace: elsewhere}, type: '1'}
properties: [{name: counted, eventuallyAlways: "object('ConfigMap', 'a').data.count == '1'"}]`},
	{name: "every kind of client", says: []string{holds}, scenario: `
properties: [{name: seen, eventuallyAlways: "object('ConfigMap', 'a').data.seen == 'v1.34 applied applied 1'"}]`,
		reconcile: func(s subject) (ctrl.Result, error) {
			if err := s.Apply(s.ctx, applyv1.Secret("x", s.Namespace).WithType("applied"), client.FieldOwner("example")); err != nil {
				return ctrl.Result{}, err
			}
			clientset := kubernetes.NewForConfigOrDie(s.mgr.GetConfig())
			version, err := clientset.Discovery().ServerVersion()
			typed, typedErr := clientset.CoreV1().Secrets(s.Namespace).Get(s.ctx, "x", metav1.GetOptions{})
			loose := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "Secret"}}
			var all corev1.SecretList
			err = errors.Join(err, typedErr, s.Get(s.ctx, client.ObjectKey{Namespace: s.Namespace, Name: "x"}, loose),
				s.mgr.GetAPIReader().List(s.ctx, &all))
			if err != nil {
				return ctrl.Result{}, err
			}
			return s.set("seen", fmt.Sprintf("%.5s %s %s %d", version.GitVersion, typed.Type, loose.Object["type"], len(all.Items)))
		}},
	{name: "a store", says: []string{holds}, scenario: `
  - {kind: Member, metadata: {name: first}, load: 3}
stores: {ring: {kinds: [Member]}}
properties:
  - {name: summed, eventuallyAlways: "object('ConfigMap', 'a').data.load == '7'"}`,
		reconcile: func(s subject) (ctrl.Result, error) {
			const ring = settle.Store("ring")
			var nodes []struct{ Load int }
			err := errors.Join(client.IgnoreAlreadyExists(ring.Create("Member", "second", map[string]int{"load": 4})), ring.List("Member", &nodes))
			if err != nil {
				return ctrl.Result{}, err
			}
			return s.set("load", strconv.Itoa(nodes[0].Load+nodes[1].Load))
		}},
	{name: "webhooks", setup: withWebhooks, operator: settle.Operator{Config: "testdata/config"}, says: []string{holds}, scenario: `
  - {kind: Secret, metadata: {name: x}}
  - {kind: Secret, metadata: {name: free, labels: {exempt: 'yes'}}}
edits: {anyOf: [{delete: "Secret/${exists('Secret', 'x') ? 'x' : 'a'}"}], budget: 2}
properties:
  - {name: labelled, forEach: Secret, always: "('admitted' in self.metadata.labels) == (self.metadata.name != 'free')"}
  - {name: kept, forEach: Secret, verbs: [delete], transition: "oldSelf.metadata.name != 'a'"}`},
	{name: "a webhook that tells pods apart", setup: holdsSecondPod, operator: settle.Operator{Config: "testdata/config"}, says: []string{expected}, scenario: `
  - kind: ReplicaSet
    metadata: {name: web}
    spec:
      replicas: 2
      selector: {matchLabels: {app: web}}
      template: {metadata: {labels: {app: web}}, spec: {containers: [{name: c, image: a}]}}
edits: {anyOf: [{patch: ReplicaSet/web, merge: {spec: {replicas: 1}}}]}
expect: {violates: [deletes-finish]}`},
	{name: "a webhook without rules", setup: withWebhooks, fails: true, says: []string{"it serves a webhook at /in-use, but"}},
	{name: "a calm start", reconcile: twoWrites, says: []string{holds, expected}, scenario: `
start: calm
properties: [{name: both, eventuallyAlways: "exists('Secret', 'a')"}]
variants:
  again:
    set: {edits: {anyOf: [{create: {kind: ConfigMap, metadata: {name: b}, data: {size: '1'}}}]}, "properties[0].eventuallyAlways": "objects('Secret').size() == objects('ConfigMap').size()"}
    expect: {violates: [both]}`},
	// bench/wide.py times this one on larger scenarios.
	{name: "ten children", says: []string{holds}, scenario: `
faults: {crashes: 0, apiErrors: 0, cacheLag: 0}
properties: [{name: all, eventuallyAlways: "objects('Secret').size() == 10"}]`,
		reconcile: func(s subject) (result ctrl.Result, err error) {
			for child := 0; child < 10 && err == nil; child++ {
				result, err = s.ensure(fmt.Sprint(s.Name, "-", child), func(data map[string][]byte) { data["size"] = []byte(s.Data["size"]) })
			}
			return result, err
		}},
	{name: "a runnable", setup: withRunnable, fails: true, says: []string{`add "manager.RunnableFunc" to Operator.Ignore`}},
	{name: "an ignored runnable", setup: withRunnable, operator: settle.Operator{Ignore: []string{"manager.RunnableFunc"}},
		says: []string{holds}},
	{name: "a channel", fails: true, says: []string{`add "\*source.channel" to Operator.Ignore`}, setup: func(mgr ctrl.Manager) error {
		return watching(mgr).WatchesRawSource(source.Channel(make(chan event.GenericEvent), &handler.EnqueueRequestForObject{})).
			Complete(reconciler(mgr, idle))
	}},
	{name: "a kind without a CRD", fails: true, says: []string{`no matches for kind "Widget".* list its CRD`},
		setup: func(mgr ctrl.Manager) error {
			widget := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "example.com/v1", "kind": "Widget"}}
			return watching(mgr).Owns(widget).Complete(reconciler(mgr, idle))
		}},
	{name: "no controller", setup: func(ctrl.Manager) error { return nil }, fails: true, says: []string{"adds no controller"}},
	{name: "options that nobody reads", reconcile: idle, fails: true, says: []string{"does not call settle.With", "PASS: .*scenario/base"},
		scenario: `variants: {fast: {set: {"controllers[0].with.fast": true}}}`},
	{name: "another name", reconcile: idle, fails: true, says: []string{`the test has no operator "other", only example`},
		scenario: `variants: {other: {set: {"controllers[0].go": other}}}`},
}
