package settle

import (
	"context"
	"reflect"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// A quickClient is controller-runtime's own client, which makes every request as usual. Only the object that a write
// gets back takes a short cut: it is copied from the decoded documents, past the client's slow decoder.
type quickClient struct{ client.Client }

func newQuickClient(config *rest.Config, options client.Options) (client.Client, error) {
	inner, err := client.New(config, options)
	return quickClient{inner}, err
}

// A shortCut travels in a request's context. The transport fills in the answer, and gives the client an empty object.
type shortCut struct{ into, answer runtime.Object }

type shortCutKey struct{}

// takeShortCut says false if the client has to decode the document itself.
func (s *session) takeShortCut(ctx context.Context, document int) bool {
	cut, wanted := ctx.Value(shortCutKey{}).(*shortCut)
	if !wanted {
		return false
	}
	var err error
	cut.answer, err = s.decoded(s.documents[document], reflect.TypeOf(cut.into).Elem())
	return err == nil
}

func write(ctx context.Context, object client.Object, send func(context.Context) error) error {
	switch object.(type) {
	case runtime.Unstructured, *metav1.PartialObjectMetadata:
		return send(ctx)
	}
	cut := &shortCut{into: object}
	err := send(context.WithValue(ctx, shortCutKey{}, cut))
	if err == nil && cut.answer != nil {
		kind := object.GetObjectKind().GroupVersionKind()
		assign(object, cut.answer.DeepCopyObject())
		object.GetObjectKind().SetGroupVersionKind(kind)
	}
	return err
}

// mergePatches holds the patch from one text to another.
var mergePatches memo[[2]string, string]

// remembering spares a patch from client.MergeFrom the comparison of two texts that have been compared before, which
// is the dearest part of a write. The library keeps that pure function in a field.
func remembering(patch client.Patch) client.Patch {
	type creator = func(original, modified []byte, example any) ([]byte, error)
	if reflect.TypeOf(patch) != reflect.TypeOf(client.MergeFrom(nil)) || patch.Type() != types.MergePatchType {
		return patch
	}
	copied := reflect.New(reflect.TypeOf(patch).Elem())
	copied.Elem().Set(reflect.ValueOf(patch).Elem())
	field := copied.Elem().FieldByName("createPatch")
	if !field.IsValid() || field.Type() != reflect.TypeFor[creator]() {
		return patch
	}
	slot := (*creator)(field.Addr().UnsafePointer())
	create := *slot
	*slot = func(original, modified []byte, example any) ([]byte, error) {
		text, err := mergePatches.get([2]string{string(original), string(modified)}, func() (string, error) {
			made, err := create(original, modified, example)
			return string(made), err
		})
		return []byte(text), err
	}
	return copied.Interface().(client.Patch)
}

func (c quickClient) Create(ctx context.Context, object client.Object, options ...client.CreateOption) error {
	return write(ctx, object, func(ctx context.Context) error { return c.Client.Create(ctx, object, options...) })
}

func (c quickClient) Update(ctx context.Context, object client.Object, options ...client.UpdateOption) error {
	return write(ctx, object, func(ctx context.Context) error { return c.Client.Update(ctx, object, options...) })
}

func (c quickClient) Patch(ctx context.Context, object client.Object, patch client.Patch, options ...client.PatchOption) error {
	return write(ctx, object, func(ctx context.Context) error { return c.Client.Patch(ctx, object, remembering(patch), options...) })
}

func (c quickClient) Status() client.SubResourceWriter { return quickStatus{c.Client.Status()} }

// A quickStatus takes the long way if there are options, since one of them names another object for the answer.
type quickStatus struct{ client.SubResourceWriter }

func (s quickStatus) Update(ctx context.Context, object client.Object, options ...client.SubResourceUpdateOption) error {
	if len(options) > 0 {
		return s.SubResourceWriter.Update(ctx, object, options...)
	}
	return write(ctx, object, func(ctx context.Context) error { return s.SubResourceWriter.Update(ctx, object) })
}

func (s quickStatus) Patch(ctx context.Context, object client.Object, patch client.Patch, options ...client.SubResourcePatchOption) error {
	if len(options) > 0 {
		return s.SubResourceWriter.Patch(ctx, object, patch, options...)
	}
	return write(ctx, object, func(ctx context.Context) error { return s.SubResourceWriter.Patch(ctx, object, remembering(patch)) })
}
