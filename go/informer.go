package settle

import (
	"encoding/json"
	"errors"
	"reflect"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// An informer is always in sync, and is also the registration of each of its handlers. As in the real cache, a kind
// has one for each version and form: typed, unstructured, or metadata only.
type informer struct {
	cache *modelCache
	kind  *kind
	gvk   schema.GroupVersionKind
	as    reflect.Type

	indexes map[string]client.IndexerFunc
	watched bool
}

// asStored leaves the kind of a typed object empty, as it is in a real informer.
func (i *informer) asStored(object runtime.Object) {
	switch object.(type) {
	case runtime.Unstructured, *metav1.PartialObjectMetadata:
		object.GetObjectKind().SetGroupVersionKind(i.gvk)
	default:
		object.GetObjectKind().SetGroupVersionKind(schema.GroupVersionKind{})
	}
}

// decode gives an object for an event.
func (i *informer) decode(text json.RawMessage) runtime.Object {
	shared, err := i.cache.owner.session.decoded(text, i.as)
	must(err)
	object := shared.DeepCopyObject()
	i.asStored(object)
	lend(i.kind, object)
	return object
}

// A loan is an object that a real cache hands out without copying it. Whoever changes it, changes the cache.
type loan struct {
	kind           *kind
	object, before runtime.Object
}

func lend(k *kind, object runtime.Object) {
	r, one := running.Load(), loan{k, object, object.DeepCopyObject()}
	r.locked(func() { r.lent = append(r.lent, one) })
}

func (r *run) checkLoans() {
	var lent []loan
	r.locked(func() { lent = r.lent })
	for _, one := range lent {
		if !reflect.DeepEqual(one.object.DeepCopyObject(), one.before) {
			doubt("it changes a "+one.kind.ID+" that it got without a copy, and so corrupts its cache", "changes to cached objects")
		}
	}
}

func (i *informer) AddEventHandler(handler toolscache.ResourceEventHandler) (toolscache.ResourceEventHandlerRegistration, error) {
	if running.Load() != nil {
		return nil, refuse("it adds a watch while it runs, which is not modelled")
	}
	i.watched = true
	i.cache.added = append(i.cache.added, &watch{i, handler})
	return i, nil
}

func (i *informer) AddEventHandlerWithResyncPeriod(handler toolscache.ResourceEventHandler, _ time.Duration) (toolscache.ResourceEventHandlerRegistration, error) {
	return i.AddEventHandler(handler)
}

func (i *informer) AddEventHandlerWithOptions(handler toolscache.ResourceEventHandler, _ toolscache.HandlerOptions) (toolscache.ResourceEventHandlerRegistration, error) {
	return i.AddEventHandler(handler)
}

func (i *informer) RemoveEventHandler(toolscache.ResourceEventHandlerRegistration) error {
	return refuse("it removes a watch, which is not modelled")
}

func (i *informer) AddIndexers(toolscache.Indexers) error {
	return errors.New("settle models only the indexes that IndexField adds")
}

func (i *informer) HasSynced() bool                          { return true }
func (i *informer) HasSyncedChecker() toolscache.DoneChecker { return i }
func (i *informer) IsStopped() bool                          { return false }
func (i *informer) Name() string                             { return i.kind.ID }

func (i *informer) Done() <-chan struct{} {
	done := make(chan struct{})
	close(done)
	return done
}
