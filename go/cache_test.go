package settle_test

import (
	"context"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"settle"
)

const threeSecrets = `
  - {kind: Secret, metadata: {name: s1}}
  - {kind: Secret, metadata: {name: s2}}
  - {kind: Secret, metadata: {name: s3}}
`

// seeing is an example that holds if look gives the text.
func seeing(name, objects, text string, look func(subject) (string, error)) example {
	return example{name: name, says: []string{holds},
		scenario: objects + fmt.Sprintf(`properties: [{name: seen, eventuallyAlways: "object('ConfigMap', 'a').data.seen == '%s'"}]`, text),
		reconcile: func(s subject) (ctrl.Result, error) {
			seen, err := look(s)
			if err != nil {
				return ctrl.Result{}, err
			}
			return s.set("seen", seen)
		}}
}

// pages gives the sizes of the pages of Secrets.
func pages(s subject, reader client.Reader) (string, error) {
	var sizes []string
	for token := ""; len(sizes) == 0 || token != ""; {
		var secrets corev1.SecretList
		if err := reader.List(s.ctx, &secrets, client.Limit(2), client.Continue(token)); err != nil {
			return "", err
		}
		sizes, token = append(sizes, fmt.Sprint(len(secrets.Items))), secrets.Continue
	}
	return strings.Join(sizes, "+"), nil
}

func watchingMetadata(mgr ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(mgr).For(&corev1.ConfigMap{}).Owns(&corev1.Secret{}, builder.OnlyMetadata).
		Complete(reconciler(mgr, func(s subject) (ctrl.Result, error) { return s.ensure("a", func(map[string][]byte) {}) }))
}

func labelsUncopied(s subject) (ctrl.Result, error) {
	var shared corev1.ConfigMap
	if err := s.Get(s.ctx, client.ObjectKeyFromObject(s.ConfigMap), &shared); err != nil {
		return ctrl.Result{}, err
	}
	shared.Labels = map[string]string{"own": "copy"}
	return ctrl.Result{}, nil
}

var uncopied = settle.Operator{Options: ctrl.Options{Cache: cache.Options{DefaultUnsafeDisableDeepCopy: new(true)}}}

var cacheExamples = []example{
	seeing("the server's lists have pages", threeSecrets, "2+1", func(s subject) (string, error) { return pages(s, s.mgr.GetAPIReader()) }),
	{name: "a cached list has no second page", fails: true, says: []string{"reconciles-succeed is violated", "continue list option"},
		reconcile: func(s subject) (ctrl.Result, error) {
			_, err := pages(s, s.Client)
			return ctrl.Result{}, err
		}},
	seeing("a namespace has no nodes", "  - {kind: Node, metadata: {name: node}}\n", "0", func(s subject) (string, error) {
		var nodes corev1.NodeList
		err := s.List(s.ctx, &nodes, client.InNamespace(s.Namespace))
		return fmt.Sprint(len(nodes.Items)), err
	}),
	seeing("a write's answer replaces the object", "", "Opaque true", func(s subject) (string, error) {
		secret := s.secret("x")
		secret.StringData = map[string]string{"key": "value"}
		err := s.Create(s.ctx, secret, client.DryRunAll)
		return fmt.Sprint(secret.Type, " ", secret.StringData == nil && secret.Kind == ""), err
	}),
	{name: "strict validation", fails: true, says: []string{"reconciles-succeed is violated", "unknown field"},
		reconcile: func(s subject) (ctrl.Result, error) {
			return ctrl.Result{}, s.Patch(s.ctx, s.ConfigMap, client.RawPatch(types.MergePatchType, []byte(`{"dta": {}}`)),
				client.FieldValidation(metav1.FieldValidationStrict))
		}},
	{name: "a body that is no JSON", fails: true, says: []string{"its patch of ConfigMap is no JSON"},
		reconcile: func(s subject) (ctrl.Result, error) {
			return ctrl.Result{}, s.Patch(s.ctx, s.ConfigMap, client.RawPatch(types.MergePatchType, []byte("{")))
		}},
	{name: "a read at a version", fails: true, says: []string{`add "reads at a resourceVersion" to Operator.Ignore`},
		reconcile: func(s subject) (ctrl.Result, error) {
			anyVersion := &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0"}}
			return ctrl.Result{}, s.mgr.GetAPIReader().List(s.ctx, &corev1.SecretList{}, anyVersion)
		}},
	{name: "a second cache", setup: watchingMetadata, fails: true, says: []string{`add "second cache of Secret" to Operator.Ignore`}},
	{name: "a violation counts in spite of a second cache", setup: watchingMetadata, says: []string{expected},
		scenario: "properties: [{name: never, always: \"!exists('Secret', 'a')\"}]\nexpect: {violates: [never]}"},
	{name: "an index belongs to one form", fails: true, says: []string{"reconciles-succeed is violated", "field:name does not exist"},
		setup: func(mgr ctrl.Manager) error {
			byName := func(object client.Object) []string { return []string{object.GetName()} }
			return errors.Join(mgr.GetFieldIndexer().IndexField(context.Background(), &corev1.Pod{}, "name", byName),
				watching(mgr).Complete(reconciler(mgr, func(s subject) (ctrl.Result, error) {
					pods := &metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "PodList"}}
					return ctrl.Result{}, s.List(s.ctx, pods, client.MatchingFields{"name": "a"})
				})))
		}},
	{name: "a missing informer", fails: true, says: []string{"reconciles-succeed is violated", "Kind=Pod is not cached"},
		operator: settle.Operator{Options: ctrl.Options{Cache: cache.Options{ReaderFailOnMissingInformer: true}}},
		reconcile: func(s subject) (ctrl.Result, error) {
			return ctrl.Result{}, errors.Join(s.List(s.ctx, &corev1.SecretList{}), s.List(s.ctx, &corev1.PodList{}))
		}},
	{name: "a transform gets the watched form", says: []string{holds}, scenario: threeSecrets +
		`properties: [{name: seen, eventuallyAlways: "object('ConfigMap', 'a').data.seen == 'transformed'"}]`,
		operator: settle.Operator{Options: ctrl.Options{Cache: cache.Options{DefaultTransform: func(object any) (any, error) {
			if loose, ok := object.(*unstructured.Unstructured); ok {
				loose.Object["type"] = "transformed"
			}
			return object, nil
		}}}},
		setup: func(mgr ctrl.Manager) error {
			secret := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "Secret"}}
			return ctrl.NewControllerManagedBy(mgr).For(&corev1.ConfigMap{}).Owns(secret).
				Complete(reconciler(mgr, func(s subject) (ctrl.Result, error) {
					found := secret.DeepCopy()
					if err := mgr.GetCache().Get(s.ctx, client.ObjectKeyFromObject(s.secret("s1")), found); err != nil {
						return ctrl.Result{}, err
					}
					return s.set("seen", fmt.Sprint(found.Object["type"]))
				}))
		}},
	{name: "an uncopied object is left alone", operator: uncopied, reconcile: labelsUncopied, says: []string{holds}},
	{name: "an uncopied object is changed", operator: uncopied, fails: true, says: []string{"changes a ConfigMap that it got without a copy"},
		reconcile: func(s subject) (ctrl.Result, error) { return s.set("seen", "yes") }},
	{name: "a predicate changes its object", fails: true, says: []string{"changes a ConfigMap that it got without a copy"},
		setup: func(mgr ctrl.Manager) error {
			return watching(mgr).WithEventFilter(predicate.NewPredicateFuncs(func(object client.Object) bool {
				object.SetResourceVersion("")
				return true
			})).Complete(reconciler(mgr, idle))
		}},
	{name: "a cache of its own", operator: settle.Operator{Options: ctrl.Options{NewCache: cache.New}}, reconcile: idle, fails: true,
		says: []string{`add "NewCache" to Operator.Ignore`}},
}
