// Package console shows the registry in a browser, and lets people open, review and land proposals there.
// It is rendered on the server and has no script, so every view is a URL, and only a POST changes
// anything. It calls the same use cases as gRPC does, with the same grants.
package console

import (
	"bytes"
	"embed"
	"html/template"
	"net/http"
	"strings"

	"github.com/streamschema/registry/client"
	"github.com/streamschema/registry/internal/api"
	"github.com/streamschema/registry/internal/auth"
	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/registry/fault"
	"github.com/streamschema/registry/internal/registry/state"
)

const contentSecurityPolicy = "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

//go:embed templates static
var assets embed.FS

// A site has the pages that show the registry, and what all pages share.
type site struct {
	api.Backend
	templates *template.Template
}

// A request is that of a caller who has signed in, or need not.
type request struct {
	*http.Request
	caller *auth.Caller
}

// A view answers a request, or returns the error to show.
type view func(http.ResponseWriter, request) error

// New returns the console's handler.
func New(backend api.Backend) http.Handler {
	c := &site{backend, template.Must(template.New("").Funcs(helpers()).ParseFS(assets, "templates/*.html"))}
	session := sessions{c}
	mux := http.NewServeMux()
	mux.Handle("GET /ui/{$}", session.guard(c.streams))
	mux.Handle("GET /ui/streams/{stream}", session.guard(c.section("", c.overview)))
	mux.Handle("GET /ui/streams/{stream}/consumers", session.guard(c.section("consumers", c.consumers)))
	mux.Handle("GET /ui/streams/{stream}/proposals", session.guard(c.section("proposals", c.branchProposals)))
	mux.Handle("GET /ui/streams/{stream}/history", session.guard(c.section("history", c.history)))
	mux.Handle("GET /ui/streams/{stream}/branches", session.guard(c.section("branches", c.branches)))
	mux.Handle("GET /ui/streams/{stream}/settings", session.guard(c.section("settings", c.settings)))
	mux.Handle("GET /ui/version", session.guard(c.version))
	mux.Handle("GET /ui/download", session.guard(c.download))
	mux.Handle("GET /ui/warnings", session.guard(c.warnings))
	mux.Handle("GET /ui/compare", session.guard(c.compare))
	mux.Handle("GET /ui/proposals", session.guard(c.proposals))
	mux.Handle("GET /ui/proposals/{id}", session.guard(c.proposal))
	mux.Handle(reviewRoute, session.guard(c.review))
	mux.Handle("GET /ui/proposals/{id}/schema", session.guard(c.downloadProposed))
	mux.Handle("GET /ui/proposals/{id}/edit", session.guard(editor{c}.editProposed))
	mux.Handle(tryPath, session.guard(editor{c}.try))
	mux.HandleFunc("GET /ui/sign-in", session.signInPage)
	mux.HandleFunc("POST /ui/sign-in", session.signIn)
	mux.HandleFunc("POST /ui/sign-out", session.signOut)
	if backend.Authenticator.SignIn() != nil {
		mux.HandleFunc("GET "+startPath, session.goToIssuer)
		mux.HandleFunc("GET "+auth.CallbackPath, session.returnFromIssuer)
	}
	mux.Handle("GET /ui/static/{file}", http.StripPrefix(Root, http.FileServerFS(assets)))
	mux.Handle(Root, session.guard(func(http.ResponseWriter, request) error {
		return &fault.Error{Code: fault.NotFound, Message: "there is no such page"}
	}))
	protected := backend.Limit(http.NewCrossOriginProtection().Handler(mux))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", contentSecurityPolicy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "same-origin")
		protected.ServeHTTP(w, r)
	})
}

// A problem is an error page.
type problem struct{ Title, Message, Advice string }

func (c *site) explain(r *http.Request, err error) (int, problem) {
	e := c.Explain(r, err)
	status := api.StatusOf(e.Code).HTTP
	switch status {
	case http.StatusServiceUnavailable:
		return status, problem{"Not available just now", e.Message, "The registry recovers by itself, so reload in a moment."}
	case http.StatusInternalServerError:
		return status, problem{"Something has failed", "the page could not be made", "The server's log has the cause."}
	case http.StatusNotFound:
		return status, problem{"Not found", e.Message, "Check the address, or search for the stream."}
	case http.StatusForbidden:
		return status, problem{"No access", e.Message, "Ask for a grant, or sign in with another token."}
	}
	return status, problem{"That will not work", e.Message, "Go back, correct it, and try again."}
}

// A frame is what every page has around its own data.
type frame struct {
	Title string
	// User is empty unless someone has signed in.
	User string
	Page any
}

func (c *site) show(w http.ResponseWriter, r request, status int, name, title string, page any) {
	f := frame{Title: title, Page: page}
	if c.Authenticator.Required() && r.caller != nil {
		f.User = r.caller.Name
	}
	var html bytes.Buffer
	if err := c.templates.ExecuteTemplate(&html, name+".html", f); err != nil {
		c.Log.ErrorContext(r.Context(), "a template failed", "error", err)
		http.Error(w, "the page could not be made", http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_, _ = html.WriteTo(w) // it fails only if the browser has gone
}

func (r request) query(name string) string { return strings.TrimSpace(r.URL.Query().Get(name)) }

// find returns the version that a query parameter names.
func (c *site) find(r request, parameter string) (state.Version, error) {
	ref, err := client.ParseRef(r.query(parameter))
	if err != nil {
		return state.Version{}, &fault.Error{Code: fault.InvalidArgument, Message: err.Error()}
	}
	return c.Registry.Version(r.Context(), r.caller, model.Ref(ref), false)
}
