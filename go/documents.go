package settle

import (
	"encoding/json"
	"reflect"
	"sync"
	"unsafe"

	"k8s.io/apimachinery/pkg/runtime"
	kubejson "k8s.io/apimachinery/pkg/util/json"
)

// A memo keeps what is costly to make, up to a bound on its memory.
type memo[Key comparable, Value any] struct {
	mu     sync.Mutex
	values map[Key]Value
}

func (m *memo[Key, Value]) get(key Key, produce func() (Value, error)) (value Value, err error) {
	const mostValues = 5000
	m.mu.Lock()
	defer m.mu.Unlock()
	value, known := m.values[key]
	if known {
		return value, nil
	}
	if value, err = produce(); err != nil {
		return value, err
	}
	if m.values == nil || len(m.values) == mostValues {
		m.values = map[Key]Value{}
	}
	m.values[key] = value
	return value, nil
}

type decodedKey struct {
	text string
	as   reflect.Type
}

// decoded gives an object that is shared, so the caller must copy it.
func (s *session) decoded(text []byte, as reflect.Type) (runtime.Object, error) {
	// The text is never written to again.
	key := decodedKey{unsafe.String(unsafe.SliceData(text), len(text)), as}
	return s.objects.get(key, func() (runtime.Object, error) { return decodeObject(text, as) })
}

func decodeObject(text []byte, as reflect.Type) (runtime.Object, error) {
	object := reflect.New(as).Interface().(runtime.Object)
	var err error
	if loose, ok := object.(runtime.Unstructured); ok {
		var content map[string]any
		err = kubejson.Unmarshal(text, &content)
		loose.SetUnstructuredContent(content)
	} else {
		err = kubejson.Unmarshal(text, object)
	}
	if err != nil {
		return nil, err
	}
	return object, nil
}

// assign makes a shallow copy.
func assign(into, from runtime.Object) {
	reflect.ValueOf(into).Elem().Set(reflect.ValueOf(from).Elem())
}

// encoded fails if the request's body is no JSON.
func (s *session) encoded(q question) (string, error) {
	return s.questions.get(q, func() (string, error) {
		text, err := json.Marshal(q)
		return string(text), err
	})
}
