// Package v1 holds the admission webhooks of Database.
package v1

import (
	"context"
	"errors"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	examplev1 "settle/example/api/v1"
)

// SetupDatabaseWebhookWithManager registers the webhooks.
func SetupDatabaseWebhookWithManager(mgr ctrl.Manager) error {
	return ctrl.NewWebhookManagedBy(mgr, &examplev1.Database{}).WithDefaulter(rules{}).WithValidator(rules{}).Complete()
}

type rules struct{}

func (rules) Default(_ context.Context, database *examplev1.Database) error {
	database.Spec.Size = max(database.Spec.Size, 1)
	return nil
}

func (rules) ValidateUpdate(_ context.Context, old, database *examplev1.Database) (admission.Warnings, error) {
	if database.Spec.Size < old.Spec.Size {
		return nil, errors.New("a volume cannot shrink")
	}
	return nil, nil
}

func (rules) ValidateCreate(context.Context, *examplev1.Database) (admission.Warnings, error) {
	return nil, nil
}

func (rules) ValidateDelete(context.Context, *examplev1.Database) (admission.Warnings, error) {
	return nil, nil
}
