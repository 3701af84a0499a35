package settle

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func TestRememberedPatchesAreTheLibrarys(t *testing.T) {
	from := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{ResourceVersion: "7"}, Data: map[string]string{"a": "1"}}
	patches := []client.Patch{client.MergeFrom(from), client.StrategicMergeFrom(from),
		client.MergeFromWithOptions(from, client.MergeFromWithOptimisticLock{}), client.Merge}
	for _, patch := range patches {
		for _, key := range []string{"a", "b", "a"} {
			to := from.DeepCopy()
			to.Data = map[string]string{key: "2"}
			want, _ := patch.Data(to)
			if got, err := remembering(patch).Data(to); err != nil || string(got) != string(want) {
				t.Errorf("got %s and %v, want %s", got, err, want)
			}
		}
	}
	if count := len(mergePatches.values); count != 4 {
		t.Errorf("%d patches are remembered, not 4; has the library renamed its field?", count)
	}
}
