package settle

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/events"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
)

// An instance is an operator after its Setup. It is also the manager that Setup gets: a real one that is never
// started, over a transport and a cache that ask the settle program.
type instance struct {
	manager.Manager
	session  *session
	operator Operator
	kinds    []kind
	with     json.RawMessage
	withRead bool

	cache       *modelCache
	webhooks    *webhookServer
	controllers []*controller
}

func newInstance(s *session, operator Operator, kinds []kind, with json.RawMessage) (made *instance, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, stackText(callers()))
		}
	}()
	running.Store(nil)
	made = &instance{session: s, operator: operator, kinds: kinds, with: with,
		webhooks: &webhookServer{Server: webhook.NewServer(webhook.Options{}), hooks: map[string]http.Handler{}}}
	if operator.Options.NewCache != nil || operator.Options.Cache.NewInformer != nil {
		if err := made.unmodelled("a cache of its own making (put its selectors into Options.Cache)", "NewCache"); err != nil {
			return nil, err
		}
	}
	config := &rest.Config{Host: "http://settle.invalid", Transport: transport{made}, QPS: -1,
		ContentConfig: rest.ContentConfig{ContentType: "application/json"}}
	if made.Manager, err = manager.New(config, made.managerOptions()); err != nil {
		return nil, err
	}
	if err := operator.Setup(made); err != nil {
		return nil, err
	}
	if len(with) > 0 && !made.withRead {
		return nil, errors.New("the scenario gives it options under `with`, but it does not call settle.With")
	}
	for _, c := range made.controllers {
		if err := c.startWatches(made); err != nil {
			return nil, fmt.Errorf("controller %s: %w", c.name, err)
		}
		c.fields = fieldsOf(c.reconciler)
	}
	return made, nil
}

func (i *instance) managerOptions() manager.Options {
	given := i.operator.Options
	options := manager.Options{Scheme: given.Scheme, Cache: given.Cache, Client: given.Client, NewClient: given.NewClient,
		Controller: given.Controller, Logger: logr.New(logSink{}), WebhookServer: i.webhooks,
		Metrics: metrics.Options{BindAddress: "0"}}
	if options.NewClient == nil {
		options.NewClient = newQuickClient
	}
	options.Controller.SkipNameValidation = new(true)
	options.Controller.Logger = options.Logger
	// The manager writes its cache into these options, which the next scenario must not inherit.
	if given.Client.Cache != nil {
		options.Client.Cache = new(*given.Client.Cache)
	}
	options.MapperProvider = func(*rest.Config, *http.Client) (meta.RESTMapper, error) { return i.mapper(), nil }
	options.NewCache = func(_ *rest.Config, options cache.Options) (cache.Cache, error) {
		var err error
		i.cache, err = newModelCache(i, options)
		return i.cache, err
	}
	return options
}

func (i *instance) mapper() meta.RESTMapper {
	mapper := meta.NewDefaultRESTMapper(i.groupVersions())
	for _, k := range i.kinds {
		scope := meta.RESTScopeRoot
		if k.Namespaced {
			scope = meta.RESTScopeNamespace
		}
		for _, version := range k.Versions {
			in := schema.GroupVersion{Group: k.Group, Version: version}
			mapper.AddSpecific(in.WithKind(k.Name), in.WithResource(k.Plural), in.WithResource(k.Singular), scope)
		}
	}
	return mapper
}

func (i *instance) groupVersions() []schema.GroupVersion {
	var all []schema.GroupVersion
	for _, k := range i.kinds {
		for _, version := range k.Versions {
			if one := (schema.GroupVersion{Group: k.Group, Version: version}); !slices.Contains(all, one) {
				all = append(all, one)
			}
		}
	}
	return all
}

// findKind gives nil if there is none.
func (i *instance) findKind(test func(*kind) bool) *kind {
	for index := range i.kinds {
		if test(&i.kinds[index]) {
			return &i.kinds[index]
		}
	}
	return nil
}

func (i *instance) describe(number int) (description, error) {
	folder, err := i.operator.configFolder()
	d := description{Operator: number, Config: folder, Webhooks: slices.Sorted(maps.Keys(i.webhooks.hooks)),
		Filtered: i.cache.filteredKinds(), Ignore: i.operator.Ignore}
	for _, c := range i.controllers {
		one := controllerDescription{Name: c.name, Workers: c.workers, NeedsLeader: c.needsLeader}
		for _, w := range c.watches {
			one.Watches = append(one.Watches, w.kind.ID)
		}
		d.Controllers = append(d.Controllers, one)
	}
	return d, err
}

func (i *instance) perform(ctx context.Context, what task, input int) ending {
	ctx = log.IntoContext(ctx, i.GetLogger())
	switch what.Type {
	case "reconcile":
		return i.controllers[what.Controller].reconcile(ctx, what.Namespace, what.Name)
	case "event":
		i.controllers[what.Controller].watches[what.Watch].deliver(i.session.documents[input])
		return ending{}
	}
	return i.webhooks.admit(ctx, what.Path, i.session.documents[input])
}

// unmodelled is an error unless Operator.Ignore has the name.
func (i *instance) unmodelled(what, name string) error {
	if slices.Contains(i.operator.Ignore, name) {
		return nil
	}
	return fmt.Errorf("%s cannot be modelled; to check the operator without it, add %q to Operator.Ignore", what, name)
}

func (i *instance) Add(runnable manager.Runnable) error {
	if !isController(runnable) {
		return i.unmodelled("a runnable that is no controller", fmt.Sprintf("%T", runnable))
	}
	c, err := adopt(runnable)
	if err == nil {
		i.controllers = append(i.controllers, c)
	}
	return err
}

func (i *instance) Start(context.Context) error {
	return errors.New("Setup must not start the manager")
}

func (i *instance) GetWebhookServer() webhook.Server { return i.webhooks }

func (i *instance) GetEventRecorderFor(string) record.EventRecorder { return coreRecorder{} }

func (i *instance) GetEventRecorder(string) events.EventRecorder { return eventsRecorder{} }
