package settle

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/cache"
)

// settings gives what the cache's options say of a kind in a namespace, and whether it is cached there at all.
// The order of the layers is that of the documentation of cache.Options.
func (c *modelCache) settings(k *kind, namespace string) (cache.Config, bool) {
	own := c.byObject[k]
	layers := []cache.Config{{LabelSelector: own.Label, FieldSelector: own.Field, Transform: own.Transform,
		UnsafeDisableDeepCopy: own.UnsafeDisableDeepCopy}}
	namespaces := own.Namespaces
	if namespaces == nil {
		namespaces = c.options.DefaultNamespaces
	}
	if k.Namespaced && len(namespaces) > 0 {
		if _, named := namespaces[namespace]; !named {
			namespace = cache.AllNamespaces
		}
		first, cached := namespaces[namespace]
		if !cached {
			return cache.Config{}, false
		}
		layers = []cache.Config{first, layers[0], c.options.DefaultNamespaces[namespace]}
	}
	result := cache.Config{LabelSelector: c.options.DefaultLabelSelector, FieldSelector: c.options.DefaultFieldSelector,
		Transform: c.options.DefaultTransform, UnsafeDisableDeepCopy: c.options.DefaultUnsafeDisableDeepCopy}
	for index := len(layers) - 1; index >= 0; index-- {
		if layers[index].LabelSelector != nil {
			result.LabelSelector = layers[index].LabelSelector
		}
		if layers[index].FieldSelector != nil {
			result.FieldSelector = layers[index].FieldSelector
		}
		if layers[index].Transform != nil {
			result.Transform = layers[index].Transform
		}
		result.UnsafeDisableDeepCopy = cmp.Or(layers[index].UnsafeDisableDeepCopy, result.UnsafeDisableDeepCopy)
	}
	return result, true
}

func (c *modelCache) filteredKinds() []string {
	options := c.options
	all := len(options.DefaultNamespaces) > 0 || options.DefaultLabelSelector != nil ||
		options.DefaultFieldSelector != nil || options.DefaultTransform != nil
	var ids []string
	for index, k := range c.owner.kinds {
		if _, own := c.byObject[&c.owner.kinds[index]]; own || all {
			ids = append(ids, k.ID)
		}
	}
	return ids
}

// A view says what the cache keeps of an object. The settle program applies the selectors.
type view struct {
	Cached        bool   `json:"cached"`
	LabelSelector string `json:"labelSelector,omitempty"`
	FieldSelector string `json:"fieldSelector,omitempty"`
	Transformed   any    `json:"transformed,omitempty"`
}

func (c *modelCache) view(id string, document int) (result view, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the cache's transform of a %s panics: %v\n%s", id, cause, stackText(callers()))
		}
	}()
	k := c.owner.findKind(func(k *kind) bool { return k.ID == id })
	text := c.owner.session.documents[document]
	var head struct{ Metadata struct{ Namespace string } }
	must(json.Unmarshal(text, &head))
	settings, cached := c.settings(k, head.Metadata.Namespace)
	if settings.LabelSelector != nil {
		_, selectable := settings.LabelSelector.Requirements()
		cached = cached && selectable
		result.LabelSelector = settings.LabelSelector.String()
	}
	if settings.FieldSelector != nil {
		result.FieldSelector = settings.FieldSelector.String()
	}
	if result.Cached = cached; !cached || settings.Transform == nil {
		return result, nil
	}
	object, err := decodeObject(text, c.transformedAs(k))
	if err != nil {
		return result, err
	}
	result.Transformed, err = settings.Transform(object)
	return result, err
}

// transformedAs gives the type that a transform expects. Metadata alone would not do for those who read the rest.
func (c *modelCache) transformedAs(k *kind) reflect.Type {
	for _, one := range c.informers {
		if one.kind == k && one.as != reflect.TypeFor[metav1.PartialObjectMetadata]() {
			return one.as
		}
	}
	for _, version := range k.Versions {
		if as, known := c.options.Scheme.AllKnownTypes()[schema.GroupVersionKind{Group: k.Group, Version: version, Kind: k.Name}]; known {
			return as
		}
	}
	return reflect.TypeFor[unstructured.Unstructured]()
}
