package settle

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
)

// A webhookServer notes what is registered with it. The real one inside is never started.
type webhookServer struct {
	webhook.Server
	hooks map[string]http.Handler
}

func (w *webhookServer) Register(path string, hook http.Handler) {
	w.Server.Register(path, hook)
	w.hooks[path] = hook
}

func (w *webhookServer) admit(ctx context.Context, path string, question json.RawMessage) ending {
	post := httptest.NewRequestWithContext(ctx, http.MethodPost, path, bytes.NewReader(question))
	post.Header.Set("Content-Type", "application/json")
	recorder := httptest.NewRecorder()
	w.hooks[path].ServeHTTP(recorder, post)

	var exchange struct {
		Request  struct{ Object json.RawMessage }
		Response struct {
			review
			Patch []byte
		}
	}
	if json.Unmarshal(recorder.Body.Bytes(), &exchange) != nil {
		return ending{Error: fmt.Sprintf("it answers %d %s", recorder.Code, recorder.Body)}
	}
	must(json.Unmarshal(question, &exchange))
	verdict := exchange.Response.review
	if len(exchange.Response.Patch) > 0 {
		patch, err := jsonpatch.DecodePatch(exchange.Response.Patch)
		if err == nil {
			verdict.Object, err = patch.Apply(exchange.Request.Object)
		}
		if err != nil {
			return ending{Error: fmt.Sprintf("its patch does not apply: %v", err)}
		}
	}
	return ending{Review: &verdict}
}
