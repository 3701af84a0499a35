package settle

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/version"
	"sigs.k8s.io/yaml"
)

// A transport turns the HTTP requests of every client made from the manager's config into calls.
type transport struct{ owner *instance }

var (
	verbs = map[string][2]string{
		http.MethodGet:    {"list", "get"},
		http.MethodPost:   {"create", "create"},
		http.MethodPut:    {"update", "update"},
		http.MethodPatch:  {"patch", "patch"},
		http.MethodDelete: {"deletecollection", "delete"},
	}
	patchTypes = map[types.PatchType]string{types.MergePatchType: "merge", types.JSONPatchType: "json",
		types.StrategicMergePatchType: "strategic", types.ApplyPatchType: "apply"}
	subresources = []string{"", "status", "scale", "eviction", "binding", "finalize"}
)

func (t transport) RoundTrip(in *http.Request) (*http.Response, error) {
	var body []byte
	if in.Body != nil {
		defer in.Body.Close()
		var err error
		if body, err = io.ReadAll(in.Body); err != nil {
			return nil, err
		}
	}
	if err := in.Context().Err(); err != nil {
		return nil, err
	}
	groupVersion, rest := splitPath(in.URL.Path)
	if len(rest) == 0 {
		return t.discover(in, groupVersion)
	}
	out := t.target(groupVersion, rest)
	if out == nil {
		return respond(in, http.StatusNotFound, noSuchResource())
	}
	if err := complete(out, in, body); err != nil {
		return nil, err
	}
	return t.send(in, *out)
}

func (t transport) send(in *http.Request, out request) (*http.Response, error) {
	s := t.owner.session
	var start position
	var limit int
	if out.Verb == "list" {
		query := in.URL.Query()
		limit, _ = strconv.Atoi(query.Get("limit"))
		if token := query.Get("continue"); token != "" {
			if _, err := fmt.Sscanf(token, tokenFormat, &start.document, &start.index); err != nil {
				return nil, refuse("it continues a list with a token that it was not given")
			}
			return respond(in, http.StatusOK, s.page(start, limit))
		}
	}
	answer, err := ask(question{Type: "api", Request: out})
	switch succeeded := answer.Code < http.StatusMultipleChoices; {
	case err != nil:
		return nil, err
	case succeeded && limit > 0:
		return respond(in, answer.Code, s.page(position{document: answer.Body}, limit))
	case succeeded && s.takeShortCut(in.Context(), answer.Body):
		return respond(in, answer.Code, json.RawMessage("{}"))
	}
	return respond(in, answer.Code, s.documents[answer.Body])
}

// A position is where a list goes on. All pages show the moment of the first, so only that one is a call.
type position struct{ document, index int }

const tokenFormat = "page-%d-%d"

func (s *session) page(start position, limit int) any {
	var list struct {
		metav1.TypeMeta
		Metadata metav1.ListMeta   `json:"metadata"`
		Items    []json.RawMessage `json:"items"`
	}
	must(json.Unmarshal(s.documents[start.document], &list))
	list.Items = list.Items[start.index:]
	if limit > 0 && len(list.Items) > limit {
		list.Items, list.Metadata.Continue = list.Items[:limit], fmt.Sprintf(tokenFormat, start.document, start.index+limit)
	}
	return list
}

// splitPath gives the parts after /api/VERSION or /apis/GROUP/VERSION.
func splitPath(path string) (schema.GroupVersion, []string) {
	parts := strings.Split(strings.Trim(path, "/"), "/")
	switch {
	case parts[0] == "api" && len(parts) >= 2:
		return schema.GroupVersion{Version: parts[1]}, parts[2:]
	case parts[0] == "apis" && len(parts) >= 3:
		return schema.GroupVersion{Group: parts[1], Version: parts[2]}, parts[3:]
	}
	return schema.GroupVersion{}, nil
}

// target gives nil if the cluster has no such resource.
func (t transport) target(in schema.GroupVersion, parts []string) *request {
	out := &request{Version: in.Version}
	if parts[0] == "namespaces" && len(parts) > 2 && !slices.Contains(subresources, parts[2]) {
		out.Namespace, parts = parts[1], parts[2:]
	}
	k := t.owner.findKind(func(k *kind) bool {
		return k.Plural == parts[0] && k.Group == in.Group && slices.Contains(k.Versions, in.Version)
	})
	if k == nil {
		return nil
	}
	out.Kind = k.ID
	if len(parts) > 1 {
		out.Name, out.Subresource = parts[1], strings.Join(parts[2:], "/")
	}
	return out
}

func complete(out *request, in *http.Request, body []byte) error {
	query := in.URL.Query()
	if query.Get("watch") == "true" || !slices.Contains(subresources, out.Subresource) {
		return refuse("%s %s is not modelled; give the operator a stub for it", in.Method, in.URL.RequestURI())
	}
	out.Verb = verbs[in.Method][min(len(out.Name), 1)]
	out.LabelSelector, out.FieldSelector = query.Get("labelSelector"), query.Get("fieldSelector")
	out.FieldManager, out.Force, out.DryRun = query.Get("fieldManager"), query.Get("force") == "true", query.Has("dryRun")
	if in.Method == http.MethodPatch {
		out.PatchType = patchTypes[types.PatchType(in.Header.Get("Content-Type"))]
	}
	out.Strict = query.Get("fieldValidation") == metav1.FieldValidationStrict
	if in.Method == http.MethodGet && query.Get("resourceVersion") != "" {
		doubt("it reads "+out.Kind+" at a resourceVersion, and so may get an old state from the API server", "reads at a resourceVersion")
	}
	if out.PatchType == "apply" && !json.Valid(body) {
		if converted, err := yaml.YAMLToJSON(body); err == nil {
			body = converted
		}
	}
	out.Body = jsonText(body)
	return nil
}

// discover answers without a call, since the kinds never change.
func (t transport) discover(in *http.Request, wanted schema.GroupVersion) (*http.Response, error) {
	switch strings.Trim(in.URL.Path, "/") {
	case "version":
		return respond(in, http.StatusOK, version.Info{Major: "1", Minor: "34", GitVersion: "v1.34.3"})
	case "api":
		return respond(in, http.StatusOK, metav1.APIVersions{Versions: []string{"v1"}})
	case "apis":
		return respond(in, http.StatusOK, t.groups())
	}
	list := metav1.APIResourceList{GroupVersion: wanted.String()}
	for _, k := range t.owner.kinds {
		if k.Group == wanted.Group && slices.Contains(k.Versions, wanted.Version) {
			list.APIResources = append(list.APIResources, metav1.APIResource{Name: k.Plural, SingularName: k.Singular,
				Kind: k.Name, Namespaced: k.Namespaced,
				Verbs: []string{"create", "delete", "deletecollection", "get", "list", "patch", "update", "watch"}})
		}
	}
	if len(list.APIResources) == 0 {
		return respond(in, http.StatusNotFound, noSuchResource())
	}
	return respond(in, http.StatusOK, list)
}

func (t transport) groups() metav1.APIGroupList {
	var list metav1.APIGroupList
	for _, one := range t.owner.groupVersions() {
		if one.Group == "" {
			continue
		}
		served := metav1.GroupVersionForDiscovery{GroupVersion: one.String(), Version: one.Version}
		index := slices.IndexFunc(list.Groups, func(group metav1.APIGroup) bool { return group.Name == one.Group })
		if index < 0 {
			index, list.Groups = len(list.Groups), append(list.Groups, metav1.APIGroup{Name: one.Group, PreferredVersion: served})
		}
		list.Groups[index].Versions = append(list.Groups[index].Versions, served)
	}
	return list
}

func noSuchResource() metav1.Status {
	status := apierrors.NewGenericServerResponse(http.StatusNotFound, "", schema.GroupResource{}, "", "", 0, false).ErrStatus
	status.APIVersion, status.Kind = "v1", "Status"
	return status
}

func respond(to *http.Request, code int, body any) (*http.Response, error) {
	text, encoded := body.(json.RawMessage)
	if !encoded {
		var err error
		if text, err = json.Marshal(body); err != nil {
			return nil, err
		}
	}
	return &http.Response{StatusCode: code, Request: to, Header: http.Header{"Content-Type": {"application/json"}},
		Body: io.NopCloser(bytes.NewReader(text)), ContentLength: int64(len(text))}, nil
}
