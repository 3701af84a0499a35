package settle

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/selection"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
)

// A modelCache is the manager's cache. It holds nothing: the settle program decides what each read sees.
type modelCache struct {
	owner    *instance
	options  cache.Options
	byObject map[*kind]cache.ByObject
	// informers holds those that Setup has asked for.
	informers []*informer

	// added holds the handlers that the source being started has added; giveUp ends that source.
	added  []*watch
	giveUp context.CancelFunc
}

func newModelCache(owner *instance, options cache.Options) (*modelCache, error) {
	c := &modelCache{owner: owner, options: options, byObject: map[*kind]cache.ByObject{}}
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

// informerFor takes a list for its items. It says whether Setup has asked for that informer.
func (c *modelCache) informerFor(object runtime.Object) (*informer, bool, error) {
	k, gvk, err := c.kindOf(object)
	if err != nil {
		return nil, false, err
	}
	as := reflect.TypeOf(object).Elem()
	if _, single := object.(client.Object); !single {
		items, err := meta.GetItemsPtr(object)
		if err != nil {
			return nil, false, err
		}
		if as = reflect.TypeOf(items).Elem().Elem(); as.Kind() == reflect.Pointer {
			as = as.Elem()
		}
	}
	for _, one := range c.informers {
		if one.gvk == gvk && one.as == as {
			return one, true, nil
		}
	}
	return &informer{cache: c, kind: k, gvk: gvk, as: as}, false, nil
}

// readerFor gives the informer that a read would go to.
func (c *modelCache) readerFor(object runtime.Object) (*informer, error) {
	reader, exists, err := c.informerFor(object)
	if err != nil {
		return nil, err
	}
	if !exists && c.options.ReaderFailOnMissingInformer {
		return nil, &cache.ErrResourceNotCached{GVK: reader.gvk}
	}
	// The search has one cache for each kind, so it would never try a read that is older than the event that led to it.
	if slices.ContainsFunc(c.informers, func(one *informer) bool { return one.watched && one.kind == reader.kind && one != reader }) {
		doubt(fmt.Sprintf("it reads %s in another form or version than it watches, and so from a second cache that can "+
			"lag behind the events", reader.kind.ID), "second cache of "+reader.kind.ID)
	}
	return reader, nil
}

// read gives a copy of the answer, or nil if there is no such object.
func (c *modelCache) read(query request, example runtime.Object) (runtime.Object, error) {
	answer, err := ask(question{Type: "cached", Request: query})
	if err != nil || answer.Code == http.StatusNotFound {
		return nil, err
	}
	s := c.owner.session
	object, err := s.decoded(s.documents[answer.Body], reflect.TypeOf(example).Elem())
	if err != nil {
		return nil, refuse("its Go type cannot hold a stored object: %w", err)
	}
	return object.DeepCopyObject(), nil
}

// handOut readies a stored object for the caller, who may have asked to get it without a copy.
func (c *modelCache) handOut(from *informer, object client.Object, uncopied *bool) {
	settings, _ := c.settings(from.kind, object.GetNamespace())
	if isSet := func(flag *bool) bool { return flag != nil && *flag }; isSet(uncopied) || isSet(settings.UnsafeDisableDeepCopy) {
		lend(from.kind, object)
	} else {
		object.GetObjectKind().SetGroupVersionKind(from.gvk)
	}
}

func (c *modelCache) Get(_ context.Context, key client.ObjectKey, into client.Object, given ...client.GetOption) error {
	reader, err := c.readerFor(into)
	if err != nil {
		return err
	}
	k := reader.kind
	if _, cached := c.settings(k, key.Namespace); !cached {
		return fmt.Errorf("unable to get: %v because of unknown namespace for the cache", key)
	}
	var object runtime.Object
	if key.Name != "" && (!k.Namespaced || key.Namespace != "") {
		if object, err = c.read(request{Verb: "get", Kind: k.ID, Namespace: key.Namespace, Name: key.Name}, into); err != nil {
			return err
		}
	}
	if object == nil {
		return apierrors.NewNotFound(schema.GroupResource{Group: k.Group, Resource: k.Name}, key.Name)
	}
	reader.asStored(object)
	c.handOut(reader, object.(client.Object), (&client.GetOptions{}).ApplyOptions(given).UnsafeDisableDeepCopy)
	assign(into, object)
	return nil
}

// List keeps the order in which the settle program gives the items, also when it cuts them off at a limit.
func (c *modelCache) List(_ context.Context, into client.ObjectList, given ...client.ListOption) error {
	reader, err := c.readerFor(into)
	if err != nil {
		return err
	}
	options := (&client.ListOptions{}).ApplyOptions(given)
	if _, cached := c.settings(reader.kind, options.Namespace); !cached && options.Namespace != "" {
		return fmt.Errorf("unable to list: %v because of unknown namespace for the cache", options.Namespace)
	}
	matches, err := listFilter(reader, options)
	if err != nil {
		return err
	}
	query := request{Verb: "list", Kind: reader.kind.ID, Namespace: options.Namespace}
	if options.LabelSelector != nil {
		query.LabelSelector = options.LabelSelector.String()
	}
	all, err := c.read(query, into)
	if err != nil {
		return err
	}
	var items []runtime.Object
	err = meta.EachListItem(all, func(item runtime.Object) error {
		reader.asStored(item)
		if object := item.(client.Object); matches(object) && (options.Limit <= 0 || int64(len(items)) < options.Limit) {
			c.handOut(reader, object, options.UnsafeDisableDeepCopy)
			items = append(items, item)
		}
		return nil
	})
	// The real cache sets this token on every list, and refuses it when it comes back.
	into.SetContinue("continue-not-supported")
	return errors.Join(err, meta.SetList(into, items))
}

// listFilter selects as the real cache does: fields through the operator's own indexes and no others, and nothing
// that has no namespace if the list names one.
func listFilter(from *informer, options *client.ListOptions) (func(client.Object) bool, error) {
	if options.Continue != "" {
		return nil, errors.New("continue list option is not supported by the cache")
	}
	var wanted fields.Requirements
	if options.FieldSelector != nil {
		wanted = options.FieldSelector.Requirements()
		if len(wanted) == 0 || slices.ContainsFunc(wanted, func(one fields.Requirement) bool {
			return one.Operator != selection.Equals && one.Operator != selection.DoubleEquals
		}) {
			return nil, errors.New("non-exact field matches are not supported by the cache")
		}
	}
	for _, one := range wanted {
		if from.indexes[one.Field] == nil {
			return nil, fmt.Errorf("Index with name field:%s does not exist", one.Field)
		}
	}
	return func(object client.Object) bool {
		misses := func(one fields.Requirement) bool { return !slices.Contains(from.indexes[one.Field](object), one.Value) }
		return (options.Namespace == "" || options.Namespace == object.GetNamespace()) && !slices.ContainsFunc(wanted, misses) &&
			(options.LabelSelector == nil || options.LabelSelector.Matches(labels.Set(object.GetLabels())))
	}, nil
}

func (c *modelCache) IndexField(ctx context.Context, object client.Object, field string, extract client.IndexerFunc) error {
	found, err := c.GetInformer(ctx, object)
	if err != nil {
		return err
	}
	if running.Load() != nil {
		return refuse("it adds an index while it runs, which is not modelled")
	}
	indexes := found.(*informer).indexes
	if indexes[field] != nil {
		return fmt.Errorf("indexer conflict: field:%s", field)
	}
	indexes[field] = extract
	return nil
}

func (c *modelCache) GetInformer(_ context.Context, object client.Object, _ ...cache.InformerGetOption) (cache.Informer, error) {
	found, exists, err := c.informerFor(object)
	switch {
	case err != nil:
		if c.giveUp != nil {
			c.giveUp()
		}
		return nil, err
	case !exists && running.Load() == nil:
		found.indexes = map[string]client.IndexerFunc{}
		c.informers = append(c.informers, found)
	case !exists && c.options.ReaderFailOnMissingInformer:
		return nil, refuse("it starts an informer while it runs, which is not modelled")
	}
	return found, nil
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
