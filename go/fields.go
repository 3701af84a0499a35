package settle

import (
	"hash/fnv"
	"math"
	"reflect"
	"slices"
	"strings"
	"sync"
	"unsafe"
)

// A reconciler must be a function of its answers. One that remembers something in a field may look like one for a
// long time, so its fields are hashed after every step.

// stateless holds the packages whose values change without bearing on what an operator does.
var stateless = []string{"sigs.k8s.io/controller-runtime/", "k8s.io/client-go/rest", "k8s.io/client-go/kubernetes",
	"k8s.io/client-go/dynamic", "k8s.io/client-go/discovery", "k8s.io/client-go/metadata", "k8s.io/klog/",
	"k8s.io/apimachinery/pkg/runtime", "k8s.io/apimachinery/pkg/api/meta", "github.com/go-logr/", "go.uber.org/zap",
	"github.com/prometheus/", "go.opentelemetry.io/", "net/http", "log", "testing"}

// reconcilePackage is the exception: it has keys and results, and wrappers of the operator's own code.
const reconcilePackage = "sigs.k8s.io/controller-runtime/pkg/reconcile"

// changedFields names those that differ from what they were when last asked, like "WidgetReconciler.seen".
func (i *instance) changedFields() []string {
	var changed []string
	for _, c := range i.controllers {
		now := fieldsOf(c.reconciler)
		for index, field := range now {
			if field.hash != c.fields[index].hash {
				changed = append(changed, field.owner.Name()+"."+field.owner.Field(index).Name)
			}
		}
		c.fields = now
	}
	return changed
}

type fieldHash struct {
	owner reflect.Type
	hash  uint64
}

// fieldsOf gives a hash for each field, in their order.
func fieldsOf(reconciler any) []fieldHash {
	value := reflect.Indirect(reflect.ValueOf(reconciler))
	if value.Kind() != reflect.Struct {
		return nil
	}
	// reconcile.AsReconciler wraps the operator's own.
	if value.Type().PkgPath() == reconcilePackage && value.CanAddr() {
		if inner := value.FieldByName("objReconciler"); inner.IsValid() {
			return fieldsOf(reflect.NewAt(inner.Type(), unsafe.Pointer(inner.UnsafeAddr())).Elem().Interface())
		}
	}
	hashes, path := make([]fieldHash, value.NumField()), hasher{}
	for index := range hashes {
		hashes[index] = fieldHash{value.Type(), path.hash(value.Field(index))}
	}
	return hashes
}

// A hasher holds the pointers and maps that lead to the present value.
type hasher map[unsafe.Pointer]bool

func (h hasher) hash(value reflect.Value) uint64 {
	if !value.IsValid() || isStateless(value.Type()) {
		return 0
	}
	switch kind := value.Kind(); {
	case kind == reflect.Bool && value.Bool():
		return 1
	case value.CanInt():
		return uint64(value.Int())
	case value.CanUint():
		return value.Uint()
	case value.CanFloat():
		return math.Float64bits(value.Float())
	case kind == reflect.String:
		text := fnv.New64a()
		_, _ = text.Write([]byte(value.String()))
		return text.Sum64()
	case kind == reflect.Chan:
		return uint64(value.Len())
	case kind == reflect.UnsafePointer || kind == reflect.Func:
		return uint64(value.Pointer())
	case kind == reflect.Interface:
		return h.hash(value.Elem())
	}
	return h.hashParts(value)
}

func (h hasher) hashParts(value reflect.Value) (sum uint64) {
	if kind := value.Kind(); kind == reflect.Pointer || kind == reflect.Map {
		if value.IsNil() || h[value.UnsafePointer()] {
			return 0
		}
		h[value.UnsafePointer()] = true
		defer delete(h, value.UnsafePointer())
	}
	switch value.Kind() {
	case reflect.Pointer:
		sum = mix(1, h.hash(value.Elem()))
	case reflect.Slice, reflect.Array:
		for index := range value.Len() {
			sum = mix(sum, h.hash(value.Index(index)))
		}
	case reflect.Map:
		for key, content := range value.Seq2() {
			sum += mix(h.hash(key), h.hash(content))
		}
	case reflect.Struct:
		if value.Type() == reflect.TypeFor[sync.Map]() && value.CanAddr() {
			for key, content := range (*sync.Map)(unsafe.Pointer(value.UnsafeAddr())).Range {
				sum += mix(h.hash(reflect.ValueOf(key)), h.hash(reflect.ValueOf(content)))
			}
			break
		}
		for index := range value.NumField() {
			sum = mix(sum, h.hash(value.Field(index)))
		}
	}
	return sum
}

func mix(sum, next uint64) uint64 {
	sum = (sum+1)*0x9e3779b97f4a7c15 ^ next
	return sum ^ sum>>29
}

// A lock is no memory. One that a waiting run holds is found when it blocks another.
func isStateless(t reflect.Type) bool {
	path := t.PkgPath()
	switch path {
	case "", reconcilePackage:
		return false
	case "sync":
		return t.Name() != "Map"
	}
	return path == "settle" || slices.ContainsFunc(stateless, func(prefix string) bool {
		return strings.HasPrefix(path, prefix) && (path == prefix || strings.Contains(prefix, "/"))
	})
}
