package controller

import (
	"errors"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"settle"
	examplev1 "settle/example/api/v1"
	webhookv1 "settle/example/internal/webhook/v1"
)

func TestSettle(t *testing.T) {
	scheme := runtime.NewScheme()
	if err := errors.Join(clientgoscheme.AddToScheme(scheme), examplev1.AddToScheme(scheme)); err != nil {
		t.Fatal(err)
	}
	settle.Test(t, "testdata/settle", settle.Operator{
		Name:    "database",
		Options: ctrl.Options{Scheme: scheme},
		Setup: func(mgr ctrl.Manager) error {
			reconciler := &DatabaseReconciler{Client: mgr.GetClient(), Cloud: cloudStub{}}
			return errors.Join(settle.With(mgr, &reconciler.Bugs), reconciler.SetupWithManager(mgr),
				webhookv1.SetupDatabaseWebhookWithManager(mgr))
		},
	})
}

const cloud = settle.Store("cloud")

type cloudStub struct{}

func (cloudStub) Create(name, owner string, size int) error {
	return client.IgnoreAlreadyExists(cloud.Create("Volume", name, volume(owner, size)))
}

func (cloudStub) CreateNew(owner string, size int) (string, error) {
	return cloud.CreateNew("Volume", "volume-", volume(owner, size))
}

func (cloudStub) Resize(name string, size int) error {
	return cloud.Patch("Volume", name, map[string]any{"size": size})
}

func (cloudStub) Delete(name string) error {
	return client.IgnoreNotFound(cloud.Patch("Volume", name, map[string]any{"deleting": true}))
}

func volume(owner string, size int) map[string]any {
	return map[string]any{"owner": owner, "size": size, "deleting": false}
}
