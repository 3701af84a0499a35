package settle

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/selection"
	kubejson "k8s.io/apimachinery/pkg/util/json"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
)

// A modelCache is the manager's cache. It holds nothing: the settle program decides what each read sees.
type modelCache struct {
	owner    *instance
	options  cache.Options
	byObject map[*kind]cache.ByObject
	indexes  map[indexKey]client.IndexerFunc
	decoded  map[decodedKey]runtime.Object

	// added holds the handlers that the source being started has added; giveUp ends that source.
	added  []*watch
	giveUp context.CancelFunc
}

type indexKey struct {
	kind  *kind
	field string
}

type decodedKey struct {
	document int
	as       reflect.Type
}

// mostDecoded bounds the memory of decoded objects.
const mostDecoded = 5000

func newModelCache(owner *instance, options cache.Options) (*modelCache, error) {
	c := &modelCache{owner: owner, options: options, byObject: map[*kind]cache.ByObject{},
		indexes: map[indexKey]client.IndexerFunc{}, decoded: map[decodedKey]runtime.Object{}}
	for object, settings := range options.ByObject {
		k, _, err := c.kindOf(object)
		if err != nil {
			return nil, err
		}
		c.byObject[k] = settings
	}
	return c, nil
}

// kindOf takes a list for its items.
func (c *modelCache) kindOf(object runtime.Object) (*kind, schema.GroupVersionKind, error) {
	gvk, err := apiutil.GVKForObject(object, c.options.Scheme)
	if err != nil {
		return nil, gvk, err
	}
	if _, single := object.(client.Object); !single {
		gvk.Kind = gvk.Kind[:max(len(gvk.Kind)-len("List"), 0)]
	}
	k := c.owner.findKind(func(k *kind) bool {
		return k.Name == gvk.Kind && k.Group == gvk.Group && slices.Contains(k.Versions, gvk.Version)
	})
	if k == nil {
		err = fmt.Errorf("%w; if the cluster should have it, list its CRD under the scenario's objects",
			&meta.NoKindMatchError{GroupKind: gvk.GroupKind(), SearchedVersions: []string{gvk.Version}})
	}
	return k, gvk, err
}

// load decodes a document only once, since a copy costs far less.
func (c *modelCache) load(document int, into runtime.Object) error {
	key := decodedKey{document, reflect.TypeOf(into)}
	object, known := c.decoded[key]
	if !known {
		object = reflect.New(key.as.Elem()).Interface().(runtime.Object)
		if err := decodeObject(c.owner.session.documents[document], object); err != nil {
			return refuse("its Go type cannot hold a stored object: %w", err)
		}
		if len(c.decoded) == mostDecoded {
			clear(c.decoded)
		}
		c.decoded[key] = object
	}
	reflect.ValueOf(into).Elem().Set(reflect.ValueOf(object.DeepCopyObject()).Elem())
	return nil
}

func decodeObject(text []byte, into runtime.Object) error {
	loose, ok := into.(runtime.Unstructured)
	if !ok {
		return kubejson.Unmarshal(text, into)
	}
	var content map[string]any
	err := kubejson.Unmarshal(text, &content)
	loose.SetUnstructuredContent(content)
	return err
}

func (c *modelCache) Get(_ context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	k, gvk, err := c.kindOf(into)
	if err != nil {
		return err
	}
	if _, cached := c.settings(k, key.Namespace); !cached {
		return fmt.Errorf("unable to get: %v because of unknown namespace for the cache", key)
	}
	missing := apierrors.NewNotFound(schema.GroupResource{Group: gvk.Group, Resource: gvk.Kind}, key.Name)
	if key.Name == "" || (k.Namespaced && key.Namespace == "") {
		return missing
	}
	answer, err := ask(call{Type: "cached", Request: &request{Verb: "get", Kind: k.ID, Namespace: key.Namespace, Name: key.Name}})
	if err != nil {
		return err
	}
	if answer.Code == http.StatusNotFound {
		return missing
	}
	err = c.load(answer.Body, into)
	into.GetObjectKind().SetGroupVersionKind(gvk)
	return err
}

func (c *modelCache) List(_ context.Context, into client.ObjectList, given ...client.ListOption) error {
	k, gvk, err := c.kindOf(into)
	if err != nil {
		return err
	}
	options := (&client.ListOptions{}).ApplyOptions(given)
	if _, cached := c.settings(k, options.Namespace); !cached && options.Namespace != "" {
		return fmt.Errorf("unable to list: %v because of unknown namespace for the cache", options.Namespace)
	}
	matches, err := c.indexTest(k, options)
	if err != nil {
		return err
	}
	query := &request{Verb: "list", Kind: k.ID, Namespace: options.Namespace}
	selectable := true
	if options.LabelSelector != nil {
		_, selectable = options.LabelSelector.Requirements()
		query.LabelSelector = options.LabelSelector.String()
	}
	answer, err := ask(call{Type: "cached", Request: query})
	if err != nil {
		return err
	}
	all := into.DeepCopyObject()
	if err := c.load(answer.Body, all); err != nil {
		return err
	}
	var items []runtime.Object
	err = meta.EachListItem(all, func(item runtime.Object) error {
		item.GetObjectKind().SetGroupVersionKind(gvk)
		if selectable && matches(item.(client.Object)) && (options.Limit <= 0 || int64(len(items)) < options.Limit) {
			items = append(items, item)
		}
		return nil
	})
	return errors.Join(err, meta.SetList(into, items))
}

// indexTest applies a field selector as the real cache does: through the operator's own indexes, and no others.
func (c *modelCache) indexTest(k *kind, options *client.ListOptions) (func(client.Object) bool, error) {
	if options.Continue != "" {
		return nil, errors.New("continue list option is not supported by the cache")
	}
	if options.FieldSelector == nil {
		return func(client.Object) bool { return true }, nil
	}
	wanted := options.FieldSelector.Requirements()
	exact := len(wanted) > 0
	for _, one := range wanted {
		exact = exact && (one.Operator == selection.Equals || one.Operator == selection.DoubleEquals)
		if exact && c.indexes[indexKey{k, one.Field}] == nil {
			return nil, fmt.Errorf("Index with name field:%s does not exist", one.Field)
		}
	}
	if !exact {
		return nil, errors.New("non-exact field matches are not supported by the cache")
	}
	return func(object client.Object) bool {
		for _, one := range wanted {
			if !slices.Contains(c.indexes[indexKey{k, one.Field}](object), one.Value) {
				return false
			}
		}
		return true
	}, nil
}

func (c *modelCache) IndexField(_ context.Context, object client.Object, field string, extract client.IndexerFunc) error {
	k, _, err := c.kindOf(object)
	if err != nil {
		return err
	}
	if c.indexes[indexKey{k, field}] != nil {
		return fmt.Errorf("indexer conflict: field:%s", field)
	}
	c.indexes[indexKey{k, field}] = extract
	return nil
}

func (c *modelCache) GetInformer(_ context.Context, object client.Object, _ ...cache.InformerGetOption) (cache.Informer, error) {
	k, gvk, err := c.kindOf(object)
	if err != nil {
		if c.giveUp != nil {
			c.giveUp()
		}
		return nil, err
	}
	return &informer{cache: c, kind: k, gvk: gvk, as: reflect.TypeOf(object).Elem()}, nil
}

func (c *modelCache) GetInformerForKind(ctx context.Context, gvk schema.GroupVersionKind, _ ...cache.InformerGetOption) (cache.Informer, error) {
	object, err := c.options.Scheme.New(gvk)
	if err != nil {
		return nil, err
	}
	return c.GetInformer(ctx, object.(client.Object))
}

func (c *modelCache) RemoveInformer(context.Context, client.Object) error {
	return refuse("it removes an informer, which is not modelled")
}

func (c *modelCache) Start(context.Context) error           { return nil }
func (c *modelCache) WaitForCacheSync(context.Context) bool { return true }

// An informer is always in sync, and is also the registration of each of its handlers.
type informer struct {
	cache *modelCache
	kind  *kind
	gvk   schema.GroupVersionKind
	as    reflect.Type
}

// decode leaves the kind of a typed object empty, as it is in real events.
func (i *informer) decode(text json.RawMessage) runtime.Object {
	object := reflect.New(i.as).Interface().(runtime.Object)
	must(decodeObject(text, object))
	switch object.(type) {
	case runtime.Unstructured, *metav1.PartialObjectMetadata:
		object.GetObjectKind().SetGroupVersionKind(i.gvk)
	default:
		object.GetObjectKind().SetGroupVersionKind(schema.GroupVersionKind{})
	}
	return object
}

func (i *informer) AddEventHandler(handler toolscache.ResourceEventHandler) (toolscache.ResourceEventHandlerRegistration, error) {
	if running.Load() != nil {
		return nil, refuse("it adds a watch while it runs, which is not modelled")
	}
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
