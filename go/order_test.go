package settle

import (
	"context"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// This test takes the settle program's part, since no scenario can ask for one order.
func TestCachedListsKeepTheirOrder(t *testing.T) {
	var seen string
	setup := func(mgr ctrl.Manager) error {
		return ctrl.NewControllerManagedBy(mgr).For(&corev1.Pod{}).Complete(reconcile.Func(
			func(ctx context.Context, _ ctrl.Request) (ctrl.Result, error) {
				for _, limit := range []client.Limit{0, 2} {
					var pods corev1.PodList
					must(mgr.GetClient().List(ctx, &pods, limit))
					for _, pod := range pods.Items {
						seen += pod.Name
					}
					seen += ";"
				}
				return ctrl.Result{}, nil
			}))
	}
	s := newSession(t, []Operator{{Name: "lister", Setup: setup}}, false)
	s.isolate()
	defer s.dropAll()
	commands := `{"op": "setup", "name": "lister", "kinds": [{"id": "Pod", "name": "Pod", "versions": ["v1"], "plural": "pods"}]}
		{"op": "run", "run": 1, "task": {"type": "reconcile"}, "steps": [{}, {"code": 200, "body": 1}, {"code": 200, "body": 1}],
		 "documents": [{"items": [{"metadata": {"name": "c"}}, {"metadata": {"name": "a"}}, {"metadata": {"name": "b"}}]}]}`
	var replies strings.Builder
	if err := s.serve(strings.NewReader(commands), &replies); err != nil || seen != "cab;ca;" {
		t.Errorf("the operator saw %q (%v)\n%s", seen, err, &replies)
	}
}
