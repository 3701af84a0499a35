// Package controller reconciles Databases. It is correct until one of its Bugs is switched on.
package controller

import (
	"context"
	"crypto/rand"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	examplev1 "settle/example/api/v1"
)

const finalizer = "example.com/volume"

// Cloud is the provider's API. Each call may be repeated, except CreateNew.
type Cloud interface {
	// Create does nothing if there is a volume of that name.
	Create(name, owner string, size int) error
	// CreateNew picks the name.
	CreateNew(owner string, size int) (string, error)
	Resize(name string, size int) error
	// Delete starts a deletion, which the provider finishes in its own time.
	Delete(name string) error
}

// Bugs are mistakes that pass any test in which nothing crashes, lags or races.
type Bugs struct {
	// CrashBetweenWrites resizes the volume only in the pass that changes the ConfigMap.
	CrashBetweenWrites bool
	// StaleCache trusts the cached status to say whether there is a volume yet.
	StaleCache bool
	// MissingWatch does not watch the ConfigMap.
	MissingWatch bool
	// FinalizerOrder lets the Database go before it deletes the volume.
	FinalizerOrder bool
	// DeleteRecreate names the volume after the Database's name, which a successor may have too.
	DeleteRecreate bool
	// Fighting gives all Databases of a namespace one ConfigMap.
	Fighting bool
}

// DatabaseReconciler reconciles a Database.
type DatabaseReconciler struct {
	client.Client
	Cloud Cloud
	Bugs  Bugs
}

// SetupWithManager adds the controller to the manager.
func (r *DatabaseReconciler) SetupWithManager(mgr ctrl.Manager) error {
	controller := ctrl.NewControllerManagedBy(mgr).For(&examplev1.Database{}).Owns(&corev1.Secret{})
	if !r.Bugs.MissingWatch {
		controller.Owns(&corev1.ConfigMap{}, builder.MatchEveryOwner)
	}
	return controller.Complete(r)
}

// Reconcile brings one Database to its spec.
func (r *DatabaseReconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	database := &examplev1.Database{}
	if err := r.Get(ctx, request.NamespacedName, database); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if !database.DeletionTimestamp.IsZero() {
		return ctrl.Result{}, r.finalize(ctx, database)
	}
	if controllerutil.AddFinalizer(database, finalizer) {
		return ctrl.Result{}, r.Update(ctx, database)
	}
	if database.Status.Volume == "" {
		return ctrl.Result{}, r.createVolume(ctx, database)
	}
	if err := r.ensurePassword(ctx, database); err != nil {
		return ctrl.Result{}, err
	}
	changed, err := r.ensureSettings(ctx, database)
	if err != nil || (r.Bugs.CrashBetweenWrites && !changed) {
		return ctrl.Result{}, err
	}
	return ctrl.Result{}, r.Cloud.Resize(database.Status.Volume, database.Spec.Size)
}

func (r *DatabaseReconciler) volumeName(database *examplev1.Database) string {
	if r.Bugs.DeleteRecreate {
		return database.Name
	}
	return string(database.UID)
}

func (r *DatabaseReconciler) createVolume(ctx context.Context, database *examplev1.Database) (err error) {
	patch := client.MergeFrom(database.DeepCopyObject().(client.Object))
	if r.Bugs.StaleCache {
		database.Status.Volume, err = r.Cloud.CreateNew(string(database.UID), database.Spec.Size)
	} else {
		database.Status.Volume = r.volumeName(database)
		err = r.Cloud.Create(database.Status.Volume, string(database.UID), database.Spec.Size)
	}
	if err != nil {
		return err
	}
	ctrl.LoggerFrom(ctx).Info("Created the volume", "size", database.Spec.Size)
	return r.Status().Patch(ctx, database, patch)
}

func (r *DatabaseReconciler) ensurePassword(ctx context.Context, database *examplev1.Database) error {
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: database.Namespace, Name: database.Name}}
	_, err := controllerutil.CreateOrUpdate(ctx, r.Client, secret, func() error {
		if secret.Data["password"] == nil {
			secret.Data = map[string][]byte{"password": []byte(rand.Text())}
		}
		return ctrl.SetControllerReference(database, secret, r.Scheme())
	})
	return err
}

func (r *DatabaseReconciler) ensureSettings(ctx context.Context, database *examplev1.Database) (bool, error) {
	settings := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: database.Namespace, Name: database.Name}}
	if r.Bugs.Fighting {
		settings.Name = "database"
	}
	result, err := controllerutil.CreateOrUpdate(ctx, r.Client, settings, func() error {
		settings.Data = map[string]string{"size": strconv.Itoa(database.Spec.Size)}
		return controllerutil.SetOwnerReference(database, settings, r.Scheme())
	})
	return result != controllerutil.OperationResultNone, err
}

func (r *DatabaseReconciler) finalize(ctx context.Context, database *examplev1.Database) error {
	if !controllerutil.RemoveFinalizer(database, finalizer) {
		return nil
	}
	if r.Bugs.FinalizerOrder {
		if err := r.Update(ctx, database); err != nil {
			return client.IgnoreNotFound(err)
		}
		return r.Cloud.Delete(r.volumeName(database))
	}
	if err := r.Cloud.Delete(r.volumeName(database)); err != nil {
		return err
	}
	return client.IgnoreNotFound(r.Update(ctx, database))
}
