package settle

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// With decodes the options that the scenario gives the operator under `with`, as encoding/json does. An option that
// into has no field for is an error. mgr is the manager that Setup got.
func With(mgr manager.Manager, into any) error {
	owner := mgr.(*instance)
	owner.withRead = true
	if len(owner.with) == 0 {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(owner.with))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		return fmt.Errorf("the options under `with`: %w", err)
	}
	return nil
}

// Choose gives any number below count: the search tries each. It is for stubs whose real counterpart may do several
// things.
func Choose(count int) int {
	answer, err := ask(question{Type: "choose", Count: count})
	must(err)
	choice, _ := strconv.Atoi(string(running.Load().instance.session.documents[answer.Body]))
	return choice
}

// A Store is one of the scenario's `stores`: an outside system, for the operator's stubs to call. Its calls can fail,
// and show in traces.
//
// A value is anything that encoding/json turns into an object; its fields lie beside kind and metadata. Errors are
// those of an API server, so apierrors.IsNotFound and IsAlreadyExists apply.
type Store string

// Get decodes the object of that name. into may be nil.
func (s Store) Get(kind, name string, into any) error {
	return s.send(request{Verb: "get", Kind: kind, Name: name}, into)
}

// List decodes all objects of a kind, in the order of their names, into a pointer to a slice.
func (s Store) List(kind string, into any) error {
	return s.send(request{Verb: "list", Kind: kind}, &struct{ Items any }{into})
}

// Create fails if there is an object of that name.
func (s Store) Create(kind, name string, value any) error {
	_, err := s.create(kind, "name", name, value)
	return err
}

// CreateNew makes an object whose name is the prefix and a suffix that the store picks, and gives that name.
func (s Store) CreateNew(kind, prefix string, value any) (string, error) {
	return s.create(kind, "generateName", prefix, value)
}

// Patch sets the fields that the value has, as a JSON merge patch does.
func (s Store) Patch(kind, name string, value any) error {
	body, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return s.send(request{Verb: "patch", PatchType: "merge", Kind: kind, Name: name, Body: jsonText(body)}, nil)
}

// Delete fails if there is no object of that name.
func (s Store) Delete(kind, name string) error {
	return s.send(request{Verb: "delete", Kind: kind, Name: name}, nil)
}

func (s Store) create(kind, key, name string, value any) (string, error) {
	text, err := json.Marshal(value)
	if err != nil {
		return "", err
	}
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(text, &fields); err != nil {
		return "", fmt.Errorf("the value of a %s must be a struct or a map: %w", kind, err)
	}
	object := map[string]any{}
	for field, content := range fields {
		object[field] = content
	}
	object["kind"], object["metadata"] = kind, map[string]string{key: name}
	if text, err = json.Marshal(object); err != nil {
		return "", err
	}
	var created struct{ Metadata struct{ Name string } }
	err = s.send(request{Verb: "create", Kind: kind, Body: jsonText(text)}, &created)
	return created.Metadata.Name, err
}

func (s Store) send(out request, into any) error {
	out.Store = string(s)
	answer, err := ask(question{Type: "api", Request: out, IgnoresBody: into == nil})
	if err != nil {
		return err
	}
	body := running.Load().instance.session.documents[answer.Body]
	if answer.Code >= http.StatusMultipleChoices {
		var status metav1.Status
		must(json.Unmarshal(body, &status))
		return &apierrors.StatusError{ErrStatus: status}
	}
	if into == nil {
		return nil
	}
	return json.Unmarshal(body, into)
}
